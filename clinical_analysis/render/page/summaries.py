"""The tables that only the page has. A cell that counts answers leads to their questions."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from clinical_analysis.output.table import Cell, Table
from clinical_analysis.output.terminal import number
from clinical_analysis.raters.agreement import Agreement
from clinical_analysis.render.section import Section
from clinical_analysis.render.tables import answers_table, count_cell, difference_cell
from clinical_analysis.render.wording import FAULT_NOUNS, figure, span
from clinical_analysis.results.leaderboard import Breakdown, Leaderboard
from clinical_analysis.runs.run import Run
from clinical_evals.errors import join_truncated

_COSTLIEST = 10


def by_system(board: Leaderboard, field: str) -> dict[str, Any]:
    """A field of each standing, by its system's name."""
    return {standing.system: getattr(standing, field) for standing in board.standings}


def ratings_table(section: Section) -> Table:
    labels = {n: f"{n}: {label}" for n, label in section.runs[0].measure.ratings.items()}
    rated = {
        run.system: {n: [r.id for r in run.results if r.main.values["rating"] == n] for n in labels}
        for run in section.runs
    }
    return answers_table("Ratings", labels, rated)


def costliest_table(runs: Sequence[Run]) -> Table:
    """The rubric items whose misses took most from the systems' scores, in sum."""
    costs, missers = defaultdict(list), defaultdict(set)
    for run in runs:
        for result in run.answered:
            available = sum(item.points or 0 for item in result.items if not item.is_penalty)
            for item in result.items:
                if item.points and item.met is False and not item.is_penalty:
                    costs[result.id, item.text].append(100 * item.points / available)
                    missers[result.id, item.text].add(run.system)
    rows = []
    for id, text in sorted(costs, key=lambda key: -sum(costs[key]))[:_COSTLIEST]:
        systems = join_truncated(sorted(missers[id, text]), 4)
        rows.append((Cell(id, questions=[id]), text, number(costs[id, text][0], 0), systems))
    columns = ["Question", "Item", "Points of 100", "Missed by"]
    return Table(f"The missed items that cost most (up to {_COSTLIEST})", columns, rows)


def breakdown_table(board: Leaderboard, breakdown: Breakdown) -> Table:
    # The space after a group's name keeps one that is called "System" apart.
    rows = [
        {"System": s.system} | {f"{value} ": figure(g.headline) for value, g in groups.items()}
        for s, groups in zip(board.standings, breakdown.by_system, strict=True)
    ]
    return Table.from_rows(f"{board.label} by {breakdown.column}, with 95% intervals", rows)


def faults_table(board: Leaderboard) -> Table:
    rows = [
        {"System": s.system}
        | {
            FAULT_NOUNS[kind][1].capitalize(): count_cell(c, s.system)
            for kind, c in s.faults.items()
        }
        for s in board.standings
        if s.faults
    ]
    return Table.from_rows("Faults, out of all that was checked", rows)


def pairs_table(board: Leaderboard) -> Table:
    rows = [(p.a, p.b, difference_cell(p), p.outcome.capitalize()) for p in board.pairs]
    note = "The intervals allow for the number of comparisons."
    if length := board.at_equal_length:
        note += f" At equal length, the first difference would be {figure(length)}."
    return Table("Systems in pairs", ["System", "Against", "Difference", "Outcome"], rows, note)


def jury_table(section: Section) -> Table:
    """The jury's five items, and how far any panel of judges agreed."""
    rows = [
        {"System": s.system}
        | {f"{label} %": figure(s.items[id]) for id, label in run.measure.items.items()}
        | {
            "Unanimous %": number(100 * s.juror_agreement["unanimous"], 0),
            "Krippendorff's alpha": number(s.juror_agreement["alpha"], 2),
            "Without its provider's juror %": figure(s.without_own_provider),
        }
        for run, s in section.placed
        if run.judges[1:] or run.measure.items
    ]
    return Table.from_rows("The jury's verdicts and agreement", rows)


def epochs_table(board: Leaderboard) -> Table:
    rows = [
        (s.system, number(board.scale * s.epochs.worst), s.epochs.vary)
        for s in board.standings
        if s.epochs
    ]
    columns = ["System", "By each question's worst answer", "Questions that vary"]
    return Table("When a question is asked again", columns, rows)


def kappas_table(check: Agreement) -> Table:
    rows = [
        (p.b, p.n, Cell(number(p.kappa, 2), span(p.kappa_low, p.kappa_high, 2)))
        for p in check.of_the_verdicts
    ]
    return Table("Agreement on items", ["Sheet", "Items", "Cohen's kappa with the judge"], rows)
