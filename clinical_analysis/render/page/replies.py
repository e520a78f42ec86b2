"""One system's answer to a question, and what is true of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from clinical_analysis.render.page.sources import Checked, checked_sources
from clinical_analysis.render.page.statements import Statement, statements_of
from clinical_analysis.render.terminal import span
from clinical_analysis.results.faults import misses_item
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.losses import lost_to, missed_by
from clinical_analysis.runs.columns import BLANK, column_name
from clinical_analysis.runs.results import Result, Run
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.notes import Note
from clinical_scorers.arithmetic import PICO_ITEMS, rating


@dataclass(frozen=True, eq=False)
class AnswerView:
    """One system's answer to a question in one epoch, as the page shows it."""

    rank_index: int
    """The system's place in the ranking, from 0."""
    run: Run
    result: Result
    board: Leaderboard

    @property
    def key(self) -> str:
        """What a link calls it."""
        return (
            f"{self.rank_index}.{self.result.epoch}"
            if self.result.epoch > 1
            else str(self.rank_index)
        )

    @property
    def name(self) -> str:
        epoch = f", epoch {self.result.epoch}" if self.run.epochs > 1 else ""
        return self.run.system + epoch

    @property
    def is_graded(self) -> bool:
        return self.result.main.is_graded

    @property
    def rating(self) -> int | None:
        is_rated = self.run.measure.ratings and self.is_graded
        return int(self.result.main.values["rating"]) if is_rated else None

    @property
    def value(self) -> float | None:
        """The rating if the benchmark has ratings, or else the score."""
        return self.rating if self.run.measure.ratings else self.result.value

    @property
    def range(self) -> str | None:
        """The values that a partly graded answer could have."""
        mets = [verdict.met for verdict in self.verdicts.values()]
        if self.value is not None or set(mets) <= {None}:
            return None
        if not self.run.measure.ratings:
            return span(*self.result.bounds)
        return span(rating(*map(bool, mets)), rating(*(met is not False for met in mets)), 0)

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return {verdict.id: verdict for verdict in self.result.main.grading.verdicts}

    @property
    def deciding(self) -> Verdict:
        """The jury's verdict that gave or cost it the top rating."""
        faithful, full_match = (self.verdicts[id] for id in PICO_ITEMS[:2])
        return full_match if faithful.met else faithful

    @property
    def points(self) -> tuple[float, float]:
        """Earned less penalties, and available."""
        items = [(v.points or 0, v.met) for v in self.verdicts.values()]
        return sum(p for p, met in items if met), sum(p for p, _ in items if p > 0)

    @property
    def penalties(self) -> list[Verdict]:
        return [v for v in self.verdicts.values() if v.is_penalty and v.met]

    @property
    def corrections(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts.values() if verdict.correction]

    @cached_property
    def sources(self) -> list[Checked]:
        return checked_sources(self.result)

    @property
    def bad_citations(self) -> list[Checked]:
        return [source for source in self.sources if source.faults]

    @cached_property
    def statements(self) -> list[Statement]:
        return statements_of(self.result)

    @property
    def contradicted(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.kind == "contradicted"]

    @property
    def confirmed(self) -> bool | None:
        check = self.result.statement_check if self.result.answer else None
        return {1.0: True, 0.0: False}.get(check.values["confirmed"]) if check else None

    @property
    def wrong_claims(self) -> list[Verdict]:
        check = self.result.fact_check
        return [claim for claim in check.grading.verdicts if claim.met is False] if check else []

    @property
    def undecided_claims(self) -> list[Verdict]:
        check = self.result.fact_check
        return [claim for claim in check.grading.verdicts if claim.met is None] if check else []

    @property
    def missed_by(self) -> str | None:
        """Where it lost a study that is known to match."""
        return missed_by(self.result, self.board.evidence) if self.board.evidence else None

    def group_of(self, item: str) -> str | None:
        """The item's value in the `--by` column, if that column describes items."""
        if not self.board.by or not self.board.standings[self.rank_index].missed_items:
            return None
        return self.result.item_columns.get(item, {}).get(column_name(self.board.by), BLANK)

    @cached_property
    def marks(self) -> list[str]:
        """What is true of this answer, in the words that the table is filtered by."""
        own = self._marks() if self.result.answer else ["unanswered"]
        notes = self.board.standings[self.rank_index].caveats
        noted = (note_mark(note) for note in notes if self.result.id in note.questions)
        return sorted({*own, *self._marks_of_items(), *noted})

    def _marks_of_items(self) -> Iterator[str]:
        if self.result.draft_items:
            yield "draft"
        for item in self.verdicts.values():
            if misses_item(self.result, item) and (group := self.group_of(item.id)):
                yield items_mark(group)

    def _marks(self) -> Iterator[str]:
        result, is_top = self.result, bool(self.run.measure.ratings) and self.result.value == 1
        for name, scored in result.scores.items():
            if scored.is_graded:
                yield f"graded-{name}"
            else:
                yield from ("ungraded", f"ungraded-{name}")
        votes = [
            vote for s in result.scores.values() for v in s.grading.verdicts for vote in v.votes
        ]
        found = {
            "counted": result.value is not None,
            "uncounted": result.value is None,
            "partly-graded": self.range,
            "missing-vote": any(vote.met is None for vote in votes),
            "fallback-vote": any(vote.in_place_of for vote in votes),
            "penalty": self.penalties,
            "undecided-penalty": any(
                v.is_penalty and v.met is None for v in self.verdicts.values()
            ),
            "bad-citation": self.bad_citations,
            "wrong-claim": self.wrong_claims,
            "undecided-claim": self.undecided_claims,
            "corrected": self.corrections,
            "cited": self.sources,
            "invented": any(checked.source.is_invented for checked in self.sources),
            f"missed-{self.missed_by}": self.missed_by,
            "confirmed": self.confirmed,
            "not-confirmed": self.confirmed is False,
            "top-confirmed": self.confirmed and is_top,
            "top-not-confirmed": self.confirmed is False and is_top,
            f"rated-{self.rating}": self.rating,
        }
        yield from (mark for mark, applies in found.items() if applies)
        yield from (mark for source in self.sources for mark in source.marks)
        yield from (f"said-{statement.kind}" for statement in self.statements)
        yield from (f"yes-{id}" for id in self.run.measure.items if result.main.values[id] == 1)
        if cause := lost_to(result):
            yield lost_mark(cause)


def note_mark(note: Note) -> str:
    return f"note-{note.kind}"


def lost_mark(cause: str) -> str:
    return f"lost-{cause.replace(' ', '-')}"


def items_mark(group: str) -> str:
    return f"items-{quote(group, safe='', errors='replace')}"


def in_words(met: bool | None, points: float | None = None) -> str:
    """A verdict, as it is worded for an item with these points."""
    if met is None:
        return "Undecided"
    if points is None:
        return "Yes" if met else "No"
    if points < 0:
        return "Penalty triggered" if met else "Penalty avoided"
    return "Met" if met else "Missed"
