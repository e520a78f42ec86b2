"""Who is ahead, in plain words: a leaderboard's lead sentence, and the verdict of `compare`."""

from collections.abc import Iterator, Mapping, Sequence

from clinical_analysis.output.terminal import number
from clinical_analysis.render.wording import (
    figure,
    join_words,
    points,
    possible_range,
    serious_faults,
)
from clinical_analysis.results.comparison import Comparison, Outcome
from clinical_analysis.results.contrast import FullContrast
from clinical_analysis.results.faults import Count, FaultKind
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.standing import Standing

_NARROW_POINTS, _FAR_POINTS = 5, 10
_MOST_NAMES = 3
_BY_CITING_MORE = "by top ratings that came from citing more sources and are not confirmed"


def finding(board: Leaderboard) -> str:
    """Which system is best, how sure that is, and what it got dangerously wrong."""
    graded = {standing.system: standing for standing in board.standings if standing.n}
    if not graded:
        return "No answer is graded, so there is no result."
    first = next(iter(graded.values()))
    pairs = [pair for pair in board.pairs if pair.a == first.system]
    alike = [graded[pair.b] for pair in pairs if pair.outcome is not Outcome.AHEAD]
    sentences = [
        *(_against_the_rest(board, graded, pairs) if pairs else [_alone(first, board)]),
        _confirmed_lead(board.confirmed_pair, pairs),
        _faults({standing.system: standing.faults for standing in (first, *alike)}),
    ]
    return " ".join(filter(None, sentences))


def verdict(result: FullContrast) -> str:
    """Which of two runs is ahead."""
    pair, confirmed = result.unanswered_as_zero, result.confirmed_top_rating
    leader = pair.a if pair.mean > 0 else pair.b
    zeros = ", with unanswered questions as zero" if result.answered != result.planned else ""
    faults = _faults(dict(zip((pair.a, pair.b), result.faults, strict=True)))
    said = {
        Outcome.AHEAD: f"{pair.a} is ahead{zeros} ({_test_result(pair)}).",
        Outcome.BEHIND: f"{pair.b} is ahead{zeros} ({_test_result(pair)}).",
        Outcome.NOT_TOLD_APART: (
            f"These runs cannot be told apart{' by score' if faults else ''}{zeros} "
            f"({_test_result(pair)})."
        ),
        Outcome.UNDECIDED: f"These runs cannot be compared: {_for_want_of_grades(pair)}",
        Outcome.UNCONFIRMED: f"No lead is shown: {leader} scores higher only {_BY_CITING_MORE}.",
    }[pair.outcome]
    by_confirmed = _confirmed_lead(confirmed.unanswered_as_zero if confirmed else None, [pair])
    return " ".join(filter(None, [said, by_confirmed, faults]))


def _alone(standing: Standing, board: Leaderboard) -> str:
    result = figure(standing.headline)
    sure = result.detail if standing.headline.is_range else f"95% interval {result.detail}"
    if board.scale == 1:
        said = f"{standing.system} scores {result.text} out of 100"
    else:
        said = f"{standing.system} has the {board.label.lower()} on {result.text}% of its answers"
    return f"{said} ({sure})." if result.detail else f"{said}."


def _against_the_rest(
    board: Leaderboard, standings: Mapping[str, Standing], pairs: Sequence[Comparison]
) -> Iterator[str]:
    def named(*systems: str) -> str:
        if systems[_MOST_NAMES:]:
            return f"{len(systems)} others"
        unit = "%" if board.scale == 100 else ""
        return join_words([f"{s} ({figure(standings[s].headline).text}{unit})" for s in systems])

    def rivals(*outcomes: Outcome) -> list[str]:
        return [pair.b for pair in pairs if pair.outcome in outcomes]

    subject, behind = named(pairs[0].a), [p for p in pairs if p.outcome is Outcome.AHEAD]
    if behind == pairs:
        second, *behind = behind
        narrowly = "narrowly " if second.scale * second.mean < _NARROW_POINTS else ""
        length = board.at_equal_length
        but = ", and the lead disappears at equal length" if length and length.ci_low <= 0 else ""
        yield f"{subject} is {narrowly}ahead of {named(second.b)}{but if board.scale == 1 else ''}."
    if alike := rivals(Outcome.NOT_TOLD_APART):
        yield f"{subject} cannot be told apart by score from {named(*alike)}."
        subject = "It"
    if unconfirmed := rivals(Outcome.UNCONFIRMED):
        yield f"{subject} differs from {named(*unconfirmed)} only {_BY_CITING_MORE}."
        subject = "It"
    if unknown := rivals(Outcome.UNDECIDED, Outcome.BEHIND):
        yield f"{subject} cannot be compared with {named(*unknown)}, for want of grades."
    if behind:
        far = "far " if all(pair.scale * pair.mean >= _FAR_POINTS for pair in behind) else ""
        who = f"The other {len(behind)} are" if behind[1:] else f"{named(behind[0].b)} is"
        yield f"{who} {far}behind."


def _confirmed_lead(confirmed: Comparison | None, pairs: Sequence[Comparison]) -> str:
    """A sentence, if the confirmed top rating reverses an order or shows a lead of its own."""
    if not confirmed or confirmed.worst_case * confirmed.best_case <= 0:
        return ""
    usual = next(pair for pair in pairs if pair.b == confirmed.b)
    is_reversed = round(usual.mean * confirmed.worst_case, 9) < 0
    leader, other = (usual.a, usual.b) if confirmed.worst_case > 0 else (usual.b, usual.a)
    if confirmed.outcome in (Outcome.AHEAD, Outcome.BEHIND) and confirmed.outcome != usual.outcome:
        least = confirmed.scale * min(abs(confirmed.worst_case), abs(confirmed.best_case))
        by = f"at least {number(least)}" if confirmed.is_range else points(confirmed).lstrip("-")
        return f"By the confirmed top rating, {leader} is ahead of {other} by {by} points."
    if is_reversed:
        return f"The confirmed top rating puts {leader} above {other}, but shows no clear lead."
    return ""


def _faults(counts: Mapping[str, Mapping[FaultKind, Count]]) -> str:
    """The serious faults of systems that a reader might choose between."""
    found = {system: serious_faults(own) for system, own in counts.items()}
    faulty = [f"{system} has {join_words(own)}" for system, own in found.items() if own]
    if not faulty:
        return ""
    kinds = {kind for own in counts.values() for kind in own if own[kind].found}
    checked = (s for s, own in counts.items() if all(k in own and not own[k].open for k in kinds))
    clean = [system for system in checked if not found[system]]
    more = [f"{len(faulty) - _MOST_NAMES} more have some"] if faulty[_MOST_NAMES:] else []
    none = [f"none was found in {join_words(clean[:_MOST_NAMES], 'or')}"] if clean else []
    return f"Serious faults: {'; '.join([*faulty[:_MOST_NAMES], *more, *none])}."


def _for_want_of_grades(pair: Comparison) -> str:
    return (
        f"what is ungraded or missing could decide it. {pair.a} minus {pair.b} could be anything "
        f"from {possible_range(pair)} points, before allowing for chance."
    )


def _test_result(pair: Comparison) -> str:
    p_value = f"{pair.p_value:.1g}" if pair.p_value < 0.001 else f"{pair.p_value:.2g}"
    return f"{pair.test}, p = {p_value}"
