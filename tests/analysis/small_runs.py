"""Logs whose results are spelled out by their answers."""

import shutil
from pathlib import Path

from inspect_ai.log import read_eval_log, write_eval_log

from clinical_evals import saved_answers
from clinical_scorers.arithmetic import PICO_ITEMS
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from stand_ins.providers import by_answer, verdicts
from tests.running import grade, run, saved_rows, write_lines

_ANSWERS = {"+": "12", "8": "1", "2": "2", "0": "Wrong.", ".": "", "?": "?"}
_RATED = {
    "+": ("Matches [1].", [{"title": "A trial"}]),
    "0": ("Misses [1].", [{"title": "A trial"}]),
    "u": ("Twists [1].", [{"title": "A trial"}]),
    "s": "Misses.",
    ".": "",
}


def scored(providers, marks, system="mine", **options):
    """A question for each mark: + is 100, 8 is 80, 2 is 20, . is unanswered, ? is ungraded."""
    providers.reply = by_answer
    options.setdefault("task", {"grading": "question"})
    answers = [_ANSWERS[mark] for mark in marks]
    return grade(*[[8, 2]] * len(marks), answers=answers, system=system, **options).location


def rated(providers, marks, system="mine", **options):
    """For Precision: + is the top rating, 0 no match, u unfaithful and s without a source."""

    def reply(request):
        answer = request.block("answer")
        met = dict.fromkeys(PICO_ITEMS, answer.startswith("Matches"))
        met[PICO_ITEMS[0]] = not answer.startswith("Twists")
        return verdicts({id: met[id] for id in request.ids})

    providers.reply = reply
    shutil.copy(SAMPLE / "rubric.json", ".")
    rows = [f"{n},Question {n}?,{'Odd' if n % 2 else 'Even'}\n" for n in range(1, len(marks) + 1)]
    Path("mine.csv").write_text("".join(["question_id,question,Ward Name\n", *rows]))
    answers = write_lines("answers.jsonl", saved_rows(_RATED[mark] for mark in marks))
    return run(
        precision_evidence_task("mine.csv", evidence="as_cited", check_judges=False),
        solver=saved_answers(answers, system),
        model_roles={"jurors": "openai/a"},
        **options,
    ).location


def edited(location, change):
    log = read_eval_log(location)
    change(log)
    write_eval_log(log, location)
    return location


def stopped_after(count, location):
    def stop(log):
        log.samples, log.status = log.samples[:count], "cancelled"

    return edited(location, stop)


def with_outages(location):
    """Mark the unanswered questions as lost to the system's provider."""

    def mark(log):
        for score in (score for sample in log.samples for score in sample.scores.values()):
            score.metadata["answer"]["outage"] = not score.metadata["answer"]["text"]

    return edited(location, mark)
