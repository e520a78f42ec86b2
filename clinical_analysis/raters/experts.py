"""How a judge agrees with the study's experts, through the real task and prompt."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path

from inspect_ai.model import ModelUsage

from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.raters.expert_ratings import RatedAnswer, read_expert_ratings
from clinical_analysis.raters.grading import grade_file, judge_model
from clinical_analysis.render.files import writing
from clinical_analysis.results.statistics.agreement import RaterPair, Ratings, rater_pair
from clinical_analysis.runs.results import Run
from clinical_analysis.runs.runs import Location, read_run
from clinical_evals import InputError
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.lookup.cache import cache_folder, write_whole
from clinical_evals.records import Record, fingerprint
from pancanbench_task import pancanbench_task

_EXPERTS = ("expert 1", "expert 2")


class ExpertDisagreement(Record):
    question_id: str
    item_id: str
    criterion: str
    met: bool
    reason: str


class CheckedJudge(Record):
    judge: str
    log: str
    undecided: int
    input_tokens: int
    output_tokens: int
    against_both_experts: list[ExpertDisagreement]


class JudgeCheck(Record):
    grading: GradingMode
    items: int
    pairs: list[RaterPair]
    judges: list[CheckedJudge]
    failures: list[str]
    """Judges that could not be asked at all, and why."""

    @property
    def is_complete(self) -> bool:
        return not self.failures and not any(judge.undecided for judge in self.judges)


def check_against_experts(
    judges: Sequence[str], grading: GradingMode | None, folder: Location | None, log_dir: Location
) -> JudgeCheck:
    """Have each judge grade the expert-rated answers, and compare every pair of raters."""
    if not judges:
        raise InputError("Name the judge to check, with --judge PROVIDER/MODEL.")
    grading = grading or "item"
    answers, raters = read_expert_ratings(folder)
    file = _as_one_file(answers)
    configs = judge_configs(judges)
    models = [judge_model(config) for config in configs]  # a missing key stops us before we spend
    names = [config.model for config in configs]
    checked, failures, pairs = [], [], list(itertools.combinations(raters, 2))
    for position, model in enumerate(models):
        name = names[position] + (f" ({position + 1})" if names.count(names[position]) > 1 else "")
        task = pancanbench_task(data=str(file), grading=grading)
        log = grade_file(task, file, "expert-rated answers", [model], log_dir)
        if log.status != "success":
            failures.append(log.error.message if log.error else f"{name} was interrupted.")
            continue
        run = read_run(log.location)
        raters[name] = {(r.id, v.id): v.met for r in run.results for v in r.main.grading.verdicts}
        pairs += [(name, expert) for expert in _EXPERTS]
        checked.append(_checked(name, run, raters))
    if not checked:
        raise InputError(" ".join(failures))
    penalties = frozenset(
        (a.id, str(n)) for a in answers for n, (_, lowest, _) in enumerate(a.items, 1) if lowest < 0
    )
    return JudgeCheck(
        grading=grading,
        items=sum(len(answer.items) for answer in answers),
        pairs=[rater_pair((a, raters[a]), (b, raters[b]), penalties) for a, b in pairs],
        judges=checked,
        failures=failures,
    )


def _as_one_file(answers: Sequence[RatedAnswer]) -> Path:
    """A file that is both a rubric file and a file of saved answers."""
    questions = [
        {
            "question_number": answer.id,
            "question_text": answer.question,
            "answer": answer.answer,
            "rubric_items": [
                {"item_number": n, "description": text, "min_points": low, "max_points": high}
                for n, (text, low, high) in enumerate(answer.items, 1)
            ],
        }
        for answer in answers
    ]
    with writing(cache_folder() / "expert-ratings" / f"{fingerprint(questions)[:16]}.json") as file:
        write_whole(file, json.dumps(questions).encode())
    return file


def _checked(name: str, run: Run, raters: dict[str, Ratings]) -> CheckedJudge:
    usage = sum(run.header.stats.model_usage.values(), ModelUsage())
    cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    return CheckedJudge(
        judge=name,
        log=run.header.location,
        undecided=list(raters[name].values()).count(None),
        input_tokens=usage.input_tokens + cached,
        output_tokens=usage.output_tokens,
        against_both_experts=[
            ExpertDisagreement(
                question_id=result.id,
                item_id=v.id,
                criterion=v.text,
                met=v.met,
                reason=v.main_reason(),
            )
            for result in run.results
            for v in result.main.grading.verdicts
            if v.met is not None and all(raters[e][result.id, v.id] != v.met for e in _EXPERTS)
        ],
    )
