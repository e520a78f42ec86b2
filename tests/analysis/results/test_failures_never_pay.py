"""Three properties, over random mixtures of real graded answers and real failures."""

import dataclasses
import itertools
import random
import shutil
import statistics
from pathlib import Path

import pytest
from inspect_ai.model import ModelOutput
from inspect_ai.solver import solver

from clinical_analysis.results.comparison import compare_pairs
from clinical_analysis.results.gate import gate
from clinical_analysis.results.shared_questions import share_questions
from clinical_analysis.runs.reading import read_run
from clinical_evals import cite
from clinical_evals.limits import ANSWER_CHARACTERS
from clinical_evals.problems import Cause
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from stand_ins.providers import verdicts
from tests.analysis.small_runs import by_words, edited, paper
from tests.running import JURY, ROLES, run, write_rubric

OWN_FAILURES = {"empty": Cause.EMPTY, "crash": Cause.CRASH, "too long": Cause.OVER_LIMIT}
OUTAGES = {"outage": Cause.OUTAGE, "no reply": Cause.NO_REPLY}
MIXTURES = 120


@solver
def acting_out(scripts):
    async def solve(state, generate):
        script = scripts[int(state.sample_id) - 1]
        if script == "crash":
            raise RuntimeError("It broke.")
        if script == "no reply":
            state.metadata["no_reply"] = "503"
        text = "" if script in ("empty", *OUTAGES) else script
        state.output = ModelOutput.from_content("", text)
        if script == "too long":
            state.output = ModelOutput.from_content("", "a " * ANSWER_CHARACTERS)
        cite(state, [{"pmid": "1"}])
        return state

    return solve


def on_rubric(providers, registries, count):
    """An answer meets the items that it names, and the judge fails on the one after "fail"."""

    def reply(request):
        met, _, failed = request.block("answer").splitlines()[0].partition("fail")
        return "Hm." if request.ids[0] in failed else verdicts(request.ids[0] in met, request.ids)

    providers.reply = reply
    return pancanbench_task(write_rubric(*[[8, 2, -3]] * count), check_judges=False)


def before_jury(providers, registries, count):
    """The jurors named after "fail" give no votes, and with "s" the statement judge no finding."""

    def reply(request):
        failed = request.text.partition(" fail ")[2].partition(" ")[0]
        return (
            "Hm." if ("s" if request.statements else request.model) in failed else by_words(request)
        )

    providers.reply = reply
    registries.add(paper(1))
    shutil.copy(SAMPLE / "rubric.json", ".")
    rows = [f"{number},Question {number}?\n" for number in range(1, count + 1)]
    Path("mine.csv").write_text("".join(["question_id,question\n", *rows]))
    return precision_evidence_task("mine.csv", check_judges=False)


class Menu:
    """One real run, whose results are dealt out into other runs."""

    def __init__(self, providers, registries, task, answers, judge_failures):
        self.answers = [f"{answer} [1]." for answer in answers]
        self.with_failed_judge = {
            f"{answer} [1].": [f"{answer} fail {failure} [1]." for failure in judge_failures]
            for answer in answers
        }
        failed = itertools.chain(*self.with_failed_judge.values())
        scripts = [*self.answers, *failed, *OWN_FAILURES, *OUTAGES]

        def mark_outage(log):
            sample = next(s for s in log.samples if int(s.id) == scripts.index("outage") + 1)
            for score in sample.scores.values():
                score.metadata["answer"]["problem"] = {"kind": "outage", "detail": "503"}

        task = task(providers, registries, len(scripts))
        log = run(task, solver=acting_out(scripts), model_roles=ROLES | {"jurors": JURY})
        self.run = read_run(edited(log.location, mark_outage))
        self.results = {scripts[int(result.id) - 1]: result for result in self.run.results}

    def dealt(self, scripts, system):
        results = [
            dataclasses.replace(self.results[s], id=str(n), question="")
            for n, s in enumerate(scripts)
        ]
        asked = {result.id: {} for result in results}
        return dataclasses.replace(
            self.run, results=results, asked=asked, system=system, first_task_id=system
        )

    def mishap(self, chance, script):
        """The same answer, lost to an outage or before a judge that fails."""
        return chance.choice([*self.with_failed_judge.get(script, []), *OUTAGES])


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    [
        (on_rubric, ["12", "Only 2", "12 3"], ["1", "2", "3"]),
        (before_jury, ["It matches", "It matches and invents", "It misses"], ["a", "bc", "s"]),
    ],
    ids=["rubric", "jury"],
)
def test_no_failure_pays_or_makes_runs_alike(providers, registries, impatient, kind):
    menu, chance, outcomes = Menu(providers, registries, *kind), random.Random(0), set()
    for script, cause in (OWN_FAILURES | OUTAGES).items():
        assert menu.results[script].main.cause is cause

    def gate_gaps(new, old):
        found = gate(share_questions(menu.dealt(new, "new"), menu.dealt(old, "old")), margin=2)
        return [gap.difference for gap in found.scores]

    def worst_case(scripts):
        return statistics.fmean(menu.dealt(scripts, "new").worst_cases.values())

    def spoiled(scripts, rate, failure):
        return [failure(script) if chance.random() < rate else script for script in scripts]

    def own_failure(script):
        return chance.choice(list(OWN_FAILURES))

    def mishap(script):
        return menu.mishap(chance, script)

    def lack(script):
        return chance.choice([mishap(script), mishap(script), "crash", "too long"])

    for _ in range(MIXTURES):
        size, rate = chance.randint(6, 16), chance.choice([0.05, 0.2, 0.5])
        choices = [*menu.answers, "empty"]
        true_new, true_old = (
            chance.choices(choices, [chance.random() ** 3 for _ in choices], k=size) for _ in "ab"
        )
        new, old = spoiled(true_new, rate, lack), spoiled(true_old, rate, lack)
        before = gate_gaps(new, old)

        failing = spoiled(new, rate, own_failure)
        assert worst_case(failing) <= worst_case(new)
        assert all(x <= y + 1e-9 for x, y in zip(gate_gaps(failing, old), before, strict=True))

        unharmed = gate_gaps(new, true_old)
        harmed = gate_gaps(new, spoiled(true_old, rate, mishap))
        assert all(x <= y + 1e-9 for x, y in zip(harmed, unharmed, strict=True))

        seen = menu.dealt(new, "new"), menu.dealt(old, "old")
        called = [pair.outcome for pair in compare_pairs(seen)]
        (truth,) = compare_pairs([menu.dealt(true_new, "new"), menu.dealt(true_old, "old")]) or [
            None
        ]
        if truth and "not told apart" in called:
            assert truth.outcome == "not told apart", (new, old)
        outcomes.update(called)
    assert outcomes == {"ahead", "behind", "not told apart", "cannot be compared"}
