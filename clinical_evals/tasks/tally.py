"""A run's last word: what its means leave out, and what to do about it."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from inspect_ai.scorer import Score

from clinical_evals.answers.answer import Answer
from clinical_evals.scoring.description import Caution
from clinical_evals.scoring.solver_failures import CRASHED, STOPPED_BY_LIMIT
from clinical_evals.scoring.stored import grading_in

Silence = Literal["outage", "outage_until_limit", "crash", "empty"]
_Gap = Silence | Literal["ungraded"]

_OUTAGE = "unanswered through an outage of the model's provider"
_TOLD: dict[_Gap, tuple[str, str]] = {
    "outage": (_OUTAGE, "Once it is back, `inspect eval-retry {log}` asks only those again."),
    # To Inspect, a sample that met its limit is done. Regrading marks it to be asked again.
    "outage_until_limit": (
        f"{_OUTAGE} that outlasted the time limit",
        "Once it is back, run `clinical-evals regrade {log}`, and then `inspect eval-retry` on the "
        "log that it writes.",
    ),
    "crash": (
        "unanswered through an error in the solver",
        "Once that is mended, `inspect eval-retry {log}` asks only those again.",
    ),
    "empty": ("unanswered", "They are left out of the means."),
    "ungraded": (
        "ungraded",
        "What is not known is left out of the means, which can bias them. "
        "`clinical-evals regrade {log}` asks for what is missing.",
    ),
}


def silence_of(answer: Answer) -> Silence:
    """Why a question has no answer."""
    problem = answer.problem or ""
    if answer.outage:
        return "outage_until_limit" if problem.startswith(STOPPED_BY_LIMIT) else "outage"
    return "crash" if problem.startswith(CRASHED) else "empty"


class Tally:
    def __init__(self, cautions: Sequence[Caution], log: str = "LOG") -> None:
        self._cautions = dict.fromkeys(cautions, 0)
        self._log = shlex.quote(log)
        self._gaps: dict[tuple[str, _Gap], list[str]] = {}
        self._scored = 0

    def count(self, scores: Mapping[str, Score]) -> None:
        self._scored += 1
        for position, (scorer, score) in enumerate(scores.items()):
            if not (grading := grading_in(score)):
                continue
            values, is_main = score.as_dict(), position == 0
            for caution in self._cautions if is_main else ():
                self._cautions[caution] += caution.applies(grading)
            if values["graded"] != 1 and (values["answered"] or is_main):
                gap: _Gap = "ungraded" if values["answered"] else silence_of(grading.answer)
                self._gaps.setdefault((scorer, gap), []).append(grading.why_ungraded())

    def warnings(self) -> Iterator[str]:
        for (scorer, gap), reasons in self._gaps.items():
            reason, _ = Counter(reasons).most_common(1)[0]
            what, advice = _TOLD[gap]
            yield (
                f"{scorer}: {len(reasons)} of {self._scored} {what}. Most often: "
                f"{reason.rstrip('.')}. {advice.format(log=self._log)}"
            )
        yield from filter(None, (c.told(n, self._scored) for c, n in self._cautions.items()))
