"""A comparison at a terminal."""

import textwrap
from collections.abc import Mapping, Sequence

from clinical_analysis.cli.shared_tables import print_missed_items, print_usage
from clinical_analysis.commands.compare import BoundedDifference, Comparison
from clinical_analysis.render.terminal import number, say, span, table
from clinical_analysis.results.comparison.changes import Fault, Mover
from clinical_analysis.results.statistics.differences import Difference
from clinical_analysis.results.statistics.estimate import EstimatedDifference
from clinical_scorers.jury import ITEM_LABELS

_FAULTS_SHOWN = 10


def print_comparison(result: Comparison) -> None:
    systems = result.a, result.b
    _print_verdict(result)
    _print_gate(result)
    _print_notes(result)
    _print_faults("New penalties", result.new_penalties)
    _print_faults("New wrong claims", result.new_wrong_claims)
    _print_faults("New invented citations", result.new_invented_citations)
    _print_faults("New contradicted statements", result.new_contradicted_statements)
    print_missed_items(result.by, dict(zip(systems, result.missed_items, strict=True)))
    _print_gaps(f"By {result.by}", str(result.by), _group_rows(result), result.scale)
    items = {ITEM_LABELS[id]: gap for id, gap in result.items.items()}
    _print_gaps("By item", "Item", items, result.scale)
    print_usage(dict(zip(systems, result.usage, strict=True)))
    _print_movers("Questions that moved most", result.moved_questions, result.scale)
    _print_movers("Items that moved most", result.moved_items, result.scale)


def _print_verdict(result: Comparison) -> None:
    scale, unit = result.scale, "points" if result.scale == 1 else "percentage points"
    for name, (a, b) in result.differing_settings.items():
        say(f"Not comparable: the runs differ in {name} ({a} against {b}).")
    if result.answered != result.planned:
        a, b = (f"{n} of {all}" for n, all in zip(result.answered, result.planned, strict=True))
        say(f"{result.a} answered {a}, and {result.b} answered {b}.")
    say(result.verdict)
    say(f"{result.a} minus {result.b}, in {unit}, with 95% intervals:")
    _print_estimates(result, result)
    if equal := result.at_equal_length:
        say(f"  {_estimate(equal, scale)} at equal length: a sensitivity check, not the score")
    if result.confirmed_top_rating:
        say("By the confirmed top rating:")
        _print_estimates(result.confirmed_top_rating, result)


def _print_estimates(gap: BoundedDifference, result: Comparison) -> None:
    scale = result.scale
    if result.answered != result.planned and (zeros := gap.unanswered_as_zero).n:
        say(f"  {_estimate(zeros, scale)} over {zeros.n} questions, with unanswered ones as zero")
    if gap.n:
        record = f"{gap.wins} won, {gap.ties} tied, {gap.losses} lost"
        say(f"  {_estimate(gap, scale)} over the {gap.n} graded in both: {record}")
    if round(gap.best_case - gap.worst_case, 9) > 0:
        bounds = span(scale * gap.worst_case, scale * gap.best_case, 2)
        say(f"  {bounds} from the worst to the best case of what is ungraded or missing")


def _print_gate(result: Comparison) -> None:
    if not (gate := result.gate):
        return
    claim = f"less than {gate.margin:g} points behind {result.b}"
    if gate.passed:
        lowest = number(result.scale * gate.gap.ci_low, 2, signed=True)
        say(f"\nGate passed: {result.a} is {claim}. The interval's lower end is {lowest}.")
        if gate.confirmed_gap:
            lowest = number(result.scale * gate.confirmed_gap.ci_low, 2, signed=True)
            say(f"  So it is by the confirmed top rating, where the lower end is {lowest}.")
    else:
        say(f"\nGate failed: {result.a} is not shown to be {claim}.")
    for reason in filter(None, [*gate.reasons, gate.note]):
        say(f"  {reason}")


def _print_notes(result: Comparison) -> None:
    notes = []
    if result.detectable > 0:
        notes.append(
            f"The standard error is {number(result.scale * result.stderr, 2)}. The smallest gap "
            "that this sample would detect 4 times in 5 is "
            f"{number(result.scale * result.detectable)}."
        )
    if result.left_out:
        notes.append(f"Questions that are not graded in both runs: {result.left_out}.")
    if notes := notes + result.notes:
        say("\n" + "\n".join(f"- {note}" for note in notes))


def _estimate(gap: Difference | EstimatedDifference, scale: int) -> str:
    interval = span(scale * gap.ci_low, scale * gap.ci_high, 2)
    return f"{number(scale * gap.difference, 2, signed=True)} ({interval})"


def _group_rows(result: Comparison) -> dict[str, Difference]:
    rows: dict[str, Difference] = {}
    for name, group in result.groups.items():
        rows[name] = group
        if group.answered != group.planned:
            rows[f"{name}, unanswered as zero"] = group.unanswered_as_zero
    return rows


def _print_gaps(title: str, heading: str, gaps: Mapping[str, Difference], scale: int) -> None:
    table(
        title,
        [heading, "Questions", "Difference", "Std. error", "95% interval", "Win/tie/loss"],
        [
            (
                name,
                gap.n,
                number(scale * gap.difference, 2, signed=True),
                number(scale * gap.stderr, 2),
                span(scale * gap.ci_low, scale * gap.ci_high, 2),
                f"{gap.wins}/{gap.ties}/{gap.losses}",
            )
            for name, gap in gaps.items()
        ],
    )


def _print_faults(title: str, faults: Sequence[Fault]) -> None:
    table(
        f"{title} ({len(faults)})",
        [_place_heading(faults), "Text", "Reason"],
        [(_place(f), _short(f.text), _short(f.reason)) for f in faults[:_FAULTS_SHOWN]],
    )
    if more := faults[_FAULTS_SHOWN:]:
        say(f"--json has the other {len(more)}.")


def _print_movers(title: str, movers: Sequence[Mover], scale: int) -> None:
    table(
        title,
        [_place_heading(movers), "A", "B", "Text"],
        [(_place(m), number(scale * m.a), number(scale * m.b), _short(m.text)) for m in movers],
    )


def _place_heading(entries: Sequence[Fault | Mover]) -> str:
    return "Question, item" if any(entry.item_id for entry in entries) else "Question"


def _place(entry: Fault | Mover) -> str:
    return ", ".join(filter(None, [entry.question_id, entry.item_id]))


def _short(text: str) -> str:
    return textwrap.shorten(text, 110)
