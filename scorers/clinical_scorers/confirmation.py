"""When an answer is confirmed, and when its top rating is. None means undecided throughout."""

from typing import Literal

from clinical_evals.judging.verdicts import Verdict
from clinical_evals.scoring.stored import Grading
from clinical_scorers.arithmetic import FULL_MATCH, all_of, majority, settled_rating

Obstacle = Literal["older_rule", "invented_source", "unsupported", "copied", "no_finding"]

OBSTACLE_LABELS: dict[Obstacle, str] = {
    "older_rule": "It was checked by an older rule, which left some sentences out.",
    "invented_source": "It cites a source that is invented, or whose identifier is another work's.",
    "unsupported": "Its sources do not bear out every finding and claim.",
    "copied": "It is nearly all copied from its sources, so it has no finding of its own.",
    "no_finding": "It has no finding on the thing asked that rests on a source.",
}


def obstacles(check: Grading) -> list[Obstacle]:
    """All that is known to keep an answer from being confirmed, by its citation check."""
    if check.older_rule:
        return ["older_rule"]
    answer, statements = check.answer, check.verdicts
    is_decided = not answer.problem and all(s.met is not None for s in statements)
    found: dict[Obstacle, bool] = {
        "invented_source": any(source.is_invented for source in (*answer.sources, *answer.uncited)),
        "unsupported": any(statement.met is False for statement in statements),
        "copied": answer.copied,
        "no_finding": is_decided and not any(map(is_finding, statements)),
    }
    return [obstacle for obstacle, holds in found.items() if holds]


def is_confirmed(check: Grading) -> bool | None:
    """Whether the answer has a finding, and its sources bear out every finding and claim."""
    if check.older_rule:
        return None
    if obstacles(check):
        return False
    return None if check.problem else True


def confirmed_top_rating(jury: Grading, check: Grading) -> bool | None:
    """Whether the answer is top-rated and confirmed, with a finding from the matching source."""
    if jury.older_rule or check.older_rule:
        return None
    _, is_top = settled_rating([verdict.met for verdict in jury.verdicts])
    if (confirmed := is_confirmed(check)) is not True:
        return all_of([is_top, confirmed])
    assessments = (s.assessment for s in check.verdicts if is_finding(s) and s.assessment)
    quoted = {quote.source for assessment in assessments for quote in assessment.quotes}
    match = _full_match(jury)
    if match.correction:  # a person has decided the match, and names no source
        return is_top
    # Each juror's vote counts only if it names a source that a finding is quoted from.
    named = [None if v.met is None else not quoted.isdisjoint(v.sources) for v in match.votes]
    return all_of([is_top, majority(named)])


def known_studies(jury: Grading) -> list[int]:
    """The numbers of the sources that most of the jury names for the full match."""
    match = _full_match(jury)
    return [
        source.number
        for source in jury.answer.sources
        if match.met and majority([source.number in vote.sources for vote in match.votes])
    ]


def is_finding(statement: Verdict) -> bool:
    return statement.assessment is not None and statement.assessment.kind == "finding"


def _full_match(jury: Grading) -> Verdict:
    return next(verdict for verdict in jury.verdicts if verdict.id == FULL_MATCH)
