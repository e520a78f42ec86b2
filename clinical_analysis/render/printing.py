"""What `report` and `compare` print. The page and `--json` have the rest."""

import textwrap
from collections.abc import Iterable, Sequence

from clinical_analysis.output.table import Table
from clinical_analysis.output.terminal import print_table, say
from clinical_analysis.render import decision, tables
from clinical_analysis.render.verdict import finding
from clinical_analysis.render.wording import name_fault
from clinical_analysis.results.contrast import FullContrast
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_evals.problems import Note, Severity

_MOST_LINES = 6


def print_leaderboards(boards: Iterable[Leaderboard]) -> None:
    for board in boards:
        print_table(tables.ranking_table(board))
        say(f"\n{finding(board)}")
        print_table(tables.groups_table(board))
        print_table(tables.missed_items_table(board.by, board.by_system("missed_items")))
        print_table(tables.losses_table(board))
        print_table(tables.usage_table(board.by_system("usage")))
        say(f"\nJudged by {board.settings['judges']}. Begun {board.started:%Y-%m-%d %H:%M} UTC.")
        _print_notes(board.notes)


def print_comparison(result: FullContrast) -> None:
    systems, gate, faults = (result.a, result.b), result.gate, decision.changed_faults(result)
    say(decision.decision(gate, *systems) if gate else result.verdict)
    if gate:
        _print_list([*(decision.reservations(gate, result) if gate.passed else gate.reasons)])
        print_table(decision.rules_table(gate))
    if result.groups or not gate:
        print_table(tables.differences_table(result))
    rows = [(f.question_id, name_fault(f), textwrap.shorten(f.text, 110)) for f in faults]
    more = f"--json has the other {len(rows) - _MOST_LINES}." if rows[_MOST_LINES:] else ""
    print_table(Table("New faults", ["Question", "Kind", "Text"], rows[:_MOST_LINES], more))
    missed = dict(zip(systems, result.missed_items, strict=True))
    print_table(tables.missed_items_table(result.by, missed))
    print_table(tables.usage_table(dict(zip(systems, result.usage, strict=True))))
    if notes := [note for note in result.caveats if not gate or note.kind != "not_comparable"]:
        say()
        _print_notes(notes)


def _print_notes(notes: Sequence[Note]) -> None:
    """Print every serious note, and as many of the others as there is room for."""
    serious = sum(note.severity is Severity.SERIOUS for note in notes)
    _print_list(notes, max(serious, _MOST_LINES))


def _print_list(lines: Sequence[object], most: int = _MOST_LINES) -> None:
    for line in lines[:most]:
        say(f"- {line}")
    if lines[most:]:
        say(f"- --json has {len(lines) - most} more.")
