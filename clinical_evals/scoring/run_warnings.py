"""Warnings about a whole run: samples that its metrics exclude, missing votes, doubtful answers."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from clinical_evals.scoring.gaps import Gap, gap_in
from clinical_evals.scoring.stored import Scored


class Caution(NamedTuple):
    """Something about some graded answers that a reader should know."""

    applies: Callable[[Scored], bool]
    """To the main scorer's score."""
    message: str
    """What follows "3 of 20 answers"."""
    from_share: float = 0

    def warning(self, count: int, answers: int) -> str | None:
        is_common = count and count >= self.from_share * answers
        return f"{count} of {answers} answers {self.message}" if is_common else None


def _is_held_back(scored: Scored) -> bool:
    # A record can be verified and still have no text, as many of Crossref's do.
    sources = scored.grading.answer.sources
    unread = any(s.status in ("verified", "unverified") and not s.was_read for s in sources)
    return unread and scored.values.get("top_rating") == 0


CAUTIONS = (
    Caution(
        lambda scored: scored.grading.answer.cut_off,
        "were cut off by a token limit or a filter, and graded as they stand. Consider raising "
        "--max-tokens.",
    ),
    Caution(
        lambda scored: bool(scored.grading.answer.dangling),
        "have citation markers that point to no source. If the system knows its sources, attach "
        "them with cite() or add_sources(), or in a sources column beside saved answers.",
        from_share=0.1,
    ),
    Caution(
        _is_held_back,
        "may have been held back by sources that could not be read. To vouch for your own "
        "documents, give -T library=FILE. To take all sources as given, use -T evidence=as_cited.",
    ),
)


class RunTally:
    """Counts one answer at a time, so that a large log need not be in memory."""

    def __init__(self, is_regraded: bool = False) -> None:
        self._is_regraded = is_regraded
        self.answers = 0
        self.gaps: dict[tuple[str, Gap], list[str]] = defaultdict(list)
        """By scorer and kind, each gap's reason."""
        self.votes_asked = Counter[tuple[str, str]]()
        """By scorer and judge."""
        self.votes_missing = Counter[tuple[str, str]]()
        self.fallback_votes = Counter[tuple[str, str]]()
        """By judge and the fallback model that voted in its place."""
        self._cautions = Counter[Caution]()

    def add(self, scores: Mapping[str, Scored]) -> None:
        """One answer's scores by scorer, the main one first."""
        self.answers += 1
        for position, (scorer, scored) in enumerate(scores.items()):
            grading, is_main = scored.grading, position == 0
            if is_main:
                self._cautions.update(caution for caution in CAUTIONS if caution.applies(scored))
            if (is_main or grading.answer.text) and (gap := gap_in(scored)):
                if gap is Gap.OUTAGE_UNTIL_LIMIT and self._is_regraded:
                    gap = Gap.OUTAGE
                self.gaps[scorer, gap].append(grading.why_ungraded())
            for vote in (vote for verdict in grading.verdicts for vote in verdict.votes):
                if grading.judges[1:]:  # a lone judge's missing vote is a gap already
                    self.votes_asked[scorer, vote.seat] += 1
                    self.votes_missing[scorer, vote.seat] += vote.met is None
                if vote.in_place_of:
                    self.fallback_votes[vote.seat, vote.judge] += 1

    def warnings(self, log: str) -> Iterator[str]:
        for (scorer, gap), reasons in self.gaps.items():
            reason, _ = Counter(reasons).most_common(1)[0]
            yield (
                f"{scorer}: {len(reasons)} of {self.answers} {gap.what}. Most often: "
                f"{reason.rstrip('.')}. {gap.remedy(log)}"
            )
        for (scorer, judge), missing in (+self.votes_missing).items():
            yield (
                f"{scorer}: {judge} is missing {missing} of {self.votes_asked[scorer, judge]} "
                "votes, so those verdicts rest on the other judges. "
                f"`clinical-evals regrade {shlex.quote(log)}` asks for them."
            )
        for (judge, fallback), count in self.fallback_votes.items():
            yield f"{count} votes are by the fallback model {fallback}, because {judge} refused."
        yield from filter(None, (c.warning(self._cautions[c], self.answers) for c in CAUTIONS))
