"""Which answers go to clinicians."""

import dataclasses
import random
from collections.abc import Iterable, Sequence

from clinical_analysis.runs.names import with_distinct_names
from clinical_analysis.runs.results import Result, Run, differing_settings
from clinical_analysis.runs.runs import Location, read_runs
from clinical_evals.errors import InputError


def runs_to_review(logs: Location | Iterable[Location]) -> list[Run]:
    """Runs can share a sheet only if one rubric and one set of judges graded them alike."""
    first, *others = runs = read_runs(logs)
    for other in others:
        if differing := differing_settings(first, other):
            raise InputError(
                f"{first.header.location} and {other.header.location} differ in "
                f"{', '.join(differing)}, so they cannot be reviewed together. Give only "
                "comparable logs, or one at a time."
            )
    return with_distinct_names(prefer_corrected(runs))


def prefer_corrected(runs: Sequence[Run]) -> list[Run]:
    """A corrected run replaces its original, under that one's name. It has the same votes."""
    by_task: dict[str, Run] = {}
    for run in sorted(runs, key=lambda run: bool(run.corrections)):
        task = run.first_task_id
        by_task[task] = dataclasses.replace(run, system=by_task.get(task, run).system)
    return list(by_task.values())


def draw(runs: Sequence[Run], questions: int, seed: int) -> list[tuple[Run, Result]]:
    """An answer of each run to each of some random questions, in a random order."""
    chance = random.Random(seed)
    # Ungraded answers can be drawn too, so that the draw does not depend on the judge.
    answered = [(run, result) for run in runs for result in run.answered]
    chance.shuffle(answered)
    one_epoch = list({(id(run), result.id): (run, result) for run, result in answered}.values())
    order = list(dict.fromkeys(result.id for _, result in one_epoch))
    if runs[1:]:
        chance.shuffle(order)  # or questions that more runs answered would tend to come first
    drawn = set(order[:questions])
    return [(run, result) for run, result in one_epoch if result.id in drawn]
