"""What limits a leaderboard's finding."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from clinical_analysis.render.notes import WORST_CASE
from clinical_analysis.render.page.finding import in_brackets
from clinical_analysis.render.terminal import number
from clinical_analysis.results.comparison.differences import with_equal_length
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.runs.results import Run
from clinical_evals.scoring.run_warnings import CAUTIONS

_NOTABLY_LONGER = 1.1
_SENTENCE_END = re.compile(r"(?<=[\w)]{2}\.)(?<!\bDr\.)(?<!\bProf\.) ")
_MARKS = {
    " ungraded": "ungraded",
    " have no rating": "ungraded",
    " partly graded": "partly-graded",
    " unanswered": "unanswered",
    " is unfinished": "missing",
    " rest on the other judges": "missing-vote",
    " by the fallback model": "fallback-vote",
    " were corrected": "corrected",
    " model-written drafts": "draft",
    **{c.message.partition(". ")[0]: f"caution-{number}" for number, c in enumerate(CAUTIONS)},
}
"""By words of a note, the mark of the answers that it is about."""


class Limit(NamedTuple):
    text: str
    advice: str = ""
    """For whoever makes the runs."""
    choices: Mapping[str, object] = {}
    """The filter that leads to its questions, if it is about some of them."""


def limits(runs: Sequence[Run], board: Leaderboard, graders: Mapping[str, str]) -> list[Limit]:
    warnings = (warning for run in runs for warning in run.provenance.data.warnings)
    general = (*_of_result(board), *_of_length(runs, board), *warnings)
    found = {text: Limit(text) for text in general}
    for place, standing in enumerate(board.standings):
        for note in standing.notes:
            # The page is sent on, to people for whom the log's path means nothing.
            plain = note.replace(shlex.quote(standing.log), "LOG")
            found.setdefault(plain, _of_note(plain, standing.system, place, graders))
    return list(found.values())


def _of_note(note: str, system: str, place: int, graders: Mapping[str, str]) -> Limit:
    name = system if note.startswith(f"{system}: ") else ""
    fact, *advice = _SENTENCE_END.split(note.removeprefix(name), 1)
    mark = next((mark for words, mark in _MARKS.items() if words in fact), None)
    for scorer, label in graders.items():
        if fact.startswith(f": {scorer}: "):
            fact = f", in the {label}{fact.removeprefix(f': {scorer}')}"
            mark = f"ungraded-{scorer}" if mark == "ungraded" else mark
    return Limit(name + fact, "".join(advice), {"show": mark, "system": place} if mark else {})


def _of_result(board: Leaderboard) -> Iterator[str]:
    means = [standing.mean for standing in board.standings if standing.n]
    if means != sorted(means, reverse=True):
        yield f"{WORST_CASE} So a system can rank below one with a lower mean."
    if board.settings["evidence"] == "as_cited":
        yield "Jurors took the sources as given, so an invented one could earn the top rating."


def _of_length(runs: Sequence[Run], board: Leaderboard) -> Iterator[str]:
    """A rubric rewards what is covered, so a lead may come from writing more."""
    if not runs[1:] or runs[0].measure.items:
        return
    first, second = board.standings[:2]
    has_lead = first.n and second.n and not first.not_told_apart_from
    if not has_lead or first.words < _NOTABLY_LONGER * second.words:
        return
    longer = (
        f"{first.system} writes more than {second.system} ({first.words:.0f} words an answer "
        f"against {second.words:.0f}), and longer answers tend to score higher."
    )
    gap = with_equal_length(runs[1], runs[0])  # in the direction of the page's tables
    if not gap:
        yield longer
    elif gap.ci_high >= 0:
        points, interval = number(gap.difference, signed=True), in_brackets(gap.ci_low, gap.ci_high)
        yield (
            f"{longer} At equal length no lead is shown: {second.system} minus {first.system} is "
            f"then {points} points{interval}."
        )
