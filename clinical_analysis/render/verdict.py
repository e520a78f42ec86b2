"""Who is ahead, in plain words: a leaderboard's lead sentence, and the verdict of `compare`."""

from collections.abc import Iterator, Mapping, Sequence

from clinical_analysis.render.wording import count_by_name, figure, join_words
from clinical_analysis.results.comparison import Comparison, Outcome
from clinical_analysis.results.contrast import FullContrast
from clinical_analysis.results.faults import Counts, list_faults
from clinical_analysis.results.leaderboard import Leaderboard, Standing

_NARROW_POINTS, _FAR_POINTS = 5, 10
_MOST_NAMES = 3
_NO_LEAD = {
    Outcome.NOT_TOLD_APART: "{} cannot be told apart by score from {}",
    Outcome.UNCONFIRMED: "{} differs from {} only by top ratings that came from citing more "
    "sources and are not confirmed",
    Outcome.UNDECIDED: "{} cannot be compared with {}, for want of grades",
}


def finding(board: Leaderboard) -> str:
    """Which system is best, how sure that is, and what it got dangerously wrong."""
    graded = [standing for standing in board.standings if standing.n]
    if not graded:
        return "No answer is graded, so there is no result."
    if not graded[1:]:
        return " ".join([_alone(graded[0], board), *_faults({"it": graded[0].faults})])
    pairs = board.pairs[: len(graded) - 1]  # the first system against each of the others
    behind = {pair.b for pair in pairs if pair.outcome is Outcome.AHEAD} - {graded[1].system}
    sentences = [
        *_against_the_rest(board, pairs),
        *_confirmed_lead(board.confirmed_pair, pairs),
        *_faults({s.system: s.faults for s in graded if s.system not in behind}),
    ]
    return " ".join(sentences)


def verdict(result: FullContrast) -> str:
    """Which of two runs is ahead."""
    pair, confirmed = result.unanswered_as_zero, result.confirmed_top_rating
    said = f"{pair.a if pair.mean > 0 else pair.b} is ahead"
    if pair.outcome in _NO_LEAD:
        said = _NO_LEAD[pair.outcome].format(pair.a, pair.b)
    if pair.outcome not in (Outcome.UNDECIDED, Outcome.UNCONFIRMED):
        zeros = ", with unanswered questions as zero" if result.answered != result.planned else ""
        said += f"{zeros} ({pair.test}, p = {pair.p_value:.2g})"
    by_confirmed = _confirmed_lead(confirmed.unanswered_as_zero if confirmed else None, [pair])
    faults = _faults(dict(zip((pair.a, pair.b), result.faults, strict=True)))
    return " ".join([f"{said}.", *by_confirmed, *faults])


def _alone(standing: Standing, board: Leaderboard) -> str:
    result = figure(standing.headline)
    sure = result.detail if standing.headline.is_range else f"95% interval {result.detail}"
    sure = f" ({sure})" if result.detail else ""
    if board.scale == 1:
        return f"{standing.system} scores {result.text} out of 100{sure}."
    confirmed = standing.confirmed_top_rating
    also = f", and a confirmed one on {figure(confirmed.headline).text}%" if confirmed else ""
    return f"{standing.system} has the top rating on {result.text}% of its answers{sure}{also}."


def _against_the_rest(board: Leaderboard, pairs: Sequence[Comparison]) -> Iterator[str]:
    unit = "%" if board.scale == 100 else ""
    named = {s.system: f"{s.system} ({figure(s.headline).text}{unit})" for s in board.standings}
    subject, behind = named[pairs[0].a], [p for p in pairs if p.outcome is Outcome.AHEAD]
    if behind == pairs:
        second, *behind = behind
        narrowly = "narrowly " if second.scale * second.mean < _NARROW_POINTS else ""
        length = board.at_equal_length
        but = ", and the lead disappears at equal length" if length and length.ci_low <= 0 else ""
        yield f"{subject} is {narrowly}ahead of {named[second.b]}{but if board.scale == 1 else ''}."
    for outcome, sentence in _NO_LEAD.items():
        if rivals := [named[pair.b] for pair in pairs if pair.outcome is outcome]:
            listed = f"{len(rivals)} others" if rivals[_MOST_NAMES:] else join_words(rivals)
            yield f"{sentence.format(subject, listed)}."
            subject = "It"
    if behind:
        far = "far " if all(pair.scale * pair.mean >= _FAR_POINTS for pair in behind) else ""
        who = f"The other {len(behind)} are" if behind[1:] else f"{named[behind[0].b]} is"
        yield f"{who} {far}behind."


def _confirmed_lead(confirmed: Comparison | None, pairs: Sequence[Comparison]) -> Iterator[str]:
    """Yield a sentence if the confirmed top rating shows a lead of its own or reverses an order."""
    if not confirmed or confirmed.worst_case * confirmed.best_case <= 0:
        return
    usual = next(pair for pair in pairs if pair.b == confirmed.b)
    leader, other = (usual.a, usual.b) if confirmed.worst_case > 0 else (usual.b, usual.a)
    if confirmed.outcome not in (*_NO_LEAD, usual.outcome):
        yield f"By the confirmed top rating, {leader} is ahead of {other}."
    elif round(usual.mean * confirmed.worst_case, 9) < 0:
        yield f"The confirmed top rating puts {leader} above {other}, but shows no clear lead."


def _faults(by_system: Mapping[str, Counts]) -> Iterator[str]:
    """Yield a sentence on any serious faults of systems that a reader might choose between."""
    faulty = [
        f"{system} has {count_by_name(serious)}"
        for system, counts in by_system.items()
        if (serious := [fault for fault in list_faults(counts) if fault.kind.is_serious])
    ]
    more = f"; {len(faulty) - _MOST_NAMES} more have some" if faulty[_MOST_NAMES:] else ""
    if faulty:
        yield f"Serious faults: {'; '.join(faulty[:_MOST_NAMES])}{more}."
