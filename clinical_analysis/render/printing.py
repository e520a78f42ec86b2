"""What `report` and `compare` print. The page and `--json` have the rest."""

import textwrap
from collections.abc import Iterable, Sequence

from clinical_analysis.output.table import Table
from clinical_analysis.output.terminal import print_table, say
from clinical_analysis.render import tables
from clinical_analysis.render.decision import decision, reservations
from clinical_analysis.render.verdict import finding
from clinical_analysis.render.wording import interval, name_fault, points
from clinical_analysis.results.contrast import FullContrast
from clinical_analysis.results.faults import Check
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_evals.notes import Note, Severity

_MOST_LINES = 6


def print_leaderboards(boards: Iterable[Leaderboard]) -> None:
    for board in boards:
        _print_leaderboard(board)


def _print_leaderboard(board: Leaderboard) -> None:
    print_table(tables.ranking_table(board))
    say(f"\n{finding(board)}")
    print_table(tables.groups_table(board))
    missed = {standing.system: standing.missed_items for standing in board.standings}
    print_table(tables.missed_items_table(board.by, missed))
    lost = tables.lost_studies_table(board)
    print_table(lost if lost.rows else tables.causes_table(board))
    print_table(tables.usage_table({s.system: s.usage for s in board.standings}))
    say(f"\nJudged by {board.settings['judges']}.")
    _print_notes(board.notes)


def print_comparison(result: FullContrast) -> None:
    systems = result.a, result.b
    if result.gate:
        say(decision(result.gate, *systems))
        _print_list(result.gate.reasons)
        _print_list(reservations(result.gate, result.new_faults))
        say()
    if not (result.gate and result.gate.passed and result.gate.same_answers):  # only judges' noise
        say(result.verdict)
        print_table(tables.differences_table(result))
    if (length := result.at_equal_length) and not result.unanswered_as_zero.is_range:
        say(f"At equal length, as a check: {points(length, signed=True)} ({interval(length)}).")
    _print_new_faults(result.new_faults)
    missed = dict(zip(systems, result.missed_items, strict=True))
    print_table(tables.missed_items_table(result.by, missed))
    print_table(tables.usage_table(dict(zip(systems, result.usage, strict=True))))
    if result.caveats:
        say()
        _print_notes(result.caveats)


def _print_new_faults(faults: Sequence[Check]) -> None:
    rows = [
        (fault.question_id, name_fault(fault), textwrap.shorten(fault.text, 110))
        for fault in faults[:_MOST_LINES]
    ]
    more = f"--json has the other {len(faults) - len(rows)}." if faults[len(rows) :] else ""
    print_table(Table(f"New faults ({len(faults)})", ["Question", "Kind", "Text"], rows, more))


def _print_notes(notes: Sequence[Note]) -> None:
    """Print every serious note, and as many of the others as there is room for."""
    serious = sum(note.severity is Severity.SERIOUS for note in notes)
    _print_list(map(str, notes), max(serious, _MOST_LINES))


def _print_list(lines: Iterable[str], most: int = _MOST_LINES) -> None:
    listed = list(lines)
    for line in listed[:most]:
        say(f"- {line}")
    if listed[most:]:
        say(f"- --json has {len(listed) - most} more.")
