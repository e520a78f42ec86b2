"""A run's last word: what its means leave out, and what to do about it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from inspect_ai.scorer import Score

from clinical_scorers.scorers.description import Caution
from clinical_scorers.stored import grading_in

_CONSEQUENCES = {
    "unanswered": "They are left out of the means.",
    "ungraded": "What is not known is left out of the means, which can bias them. "
    "`clinical-evals regrade LOG` asks for what is missing.",
}


class Tally:
    def __init__(self, cautions: Sequence[Caution]) -> None:
        self._cautions = dict.fromkeys(cautions, 0)
        self._gaps: dict[tuple[str, str], list[str]] = {}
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
                kind = "ungraded" if values["answered"] else "unanswered"
                self._gaps.setdefault((scorer, kind), []).append(grading.why_ungraded())

    def warnings(self) -> Iterator[str]:
        for (scorer, kind), reasons in self._gaps.items():
            reason, _ = Counter(reasons).most_common(1)[0]
            yield (
                f"{scorer}: {len(reasons)} of {self._scored} {kind}. Most often: "
                f"{reason.rstrip('.')}. {_CONSEQUENCES[kind]}"
            )
        yield from filter(None, (c.told(n, self._scored) for c, n in self._cautions.items()))
