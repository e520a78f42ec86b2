"""The tables of a leaderboard and of a comparison, for the terminal and the pages alike."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from clinical_analysis.output.table import Cell, Table
from clinical_analysis.output.terminal import money, number
from clinical_analysis.render.wording import (
    FAULT_NOUNS,
    MISSED_LABELS,
    figure,
    join_words,
    name_faults,
    possible_range,
    serious_faults,
)
from clinical_analysis.results.comparison import Comparison, Outcome
from clinical_analysis.results.contrast import Contrast, FullContrast
from clinical_analysis.results.faults import Count
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.losses import Missed
from clinical_analysis.results.standing import Standing
from clinical_analysis.results.summary import Summary
from clinical_analysis.runs.usage import Usage

K = TypeVar("K")

_WORST_CASE = "The order follows the worst case, in which what is missing earns the least it could."


def ranking_table(board: Leaderboard) -> Table:
    """A row for each system, with its score, its serious faults and its coverage."""
    standings = board.standings
    has_faults = any(standing.faults for standing in standings)
    rows = [
        {
            "System": s.system,
            **_figures(s, board),
            "Uncorrected": figure(s.uncorrected).text,
            "With an error %": figure(s.has_error),
            "Serious faults": _serious_faults(s) if has_faults else "",
            "Graded": _coverage(s),
        }
        for s in standings
    ]
    shown = [standing.headline.mean for standing in standings if standing.n]
    return Table.from_rows(
        f"{board.title} ({', '.join(filter(None, [board.release, board.caveat]))})",
        rows,
        note="" if shown == sorted(shown, reverse=True) else _WORST_CASE,
    )


def groups_table(board: Leaderboard) -> Table:
    """Each system's score in each group of questions."""
    values = dict.fromkeys(value for standing in board.standings for value in standing.groups)
    rows = [
        {"Group": value, "System": s.system, **_figures(group, board), "Graded": _coverage(group)}
        for value in values
        for s in board.standings
        if (group := s.groups.get(value))
    ]
    return Table.from_rows(f"By {board.by}", rows)


def missed_items_table(column: str | None, by_system: Mapping[str, Mapping[str, Count]]) -> Table:
    """The rubric items that each system missed, by a column that describes items."""
    values = dict.fromkeys(value for counts in by_system.values() for value in counts)
    rows = [
        (value, system, count_cell(count, system))
        for value in values
        for system, counts in by_system.items()
        if (count := counts.get(value))
    ]
    title = f"Rubric items by {column} (a penalty that is triggered counts as missed)"
    return Table(title, [str(column), "System", "Missed"], rows)


def lost_studies_table(board: Leaderboard) -> Table:
    """Where known studies were lost, which says what to mend. It has no rows if none was."""
    by_system = {standing.system: standing.missed_questions for standing in board.standings}
    unseen = [
        s.system
        for s in board.standings
        if s.missed.get(Missed.NOT_RETRIEVED) and not s.shows_retrieval
    ]
    note = (
        f'"Never retrieved" may also mean "not cited" for {join_words(unseen)}, since only cited '
        "sources came with the answers. Give all that was retrieved to see which it was."
    )
    title = "Where a study that is known to match was lost"
    return answers_table(title, MISSED_LABELS, by_system)._replace(note=note if unseen else "")


def causes_table(board: Leaderboard) -> Table:
    rows = [
        {"System": s.system, **{cause.capitalize(): count for cause, count in s.lost.items()}}
        for s in board.standings
        if any(s.lost.values())
    ]
    return Table.from_rows(f"Answers without the {board.label.lower()}, by cause", rows)


def answers_table(
    title: str, labels: Mapping[K, str], by_system: Mapping[str, Mapping[K, Sequence[str]]]
) -> Table:
    """Count each system's answers, given as question ids, under each label. No rows if none."""
    if not any(ids for own in by_system.values() for ids in own.values()):
        return Table(title, [], [])
    rows = [
        [system, *(Cell(str(len(own[key])), "", system, own[key]) for key in labels)]
        for system, own in by_system.items()
    ]
    return Table(title, ["System", *labels.values()], rows)


def usage_table(by_system: Mapping[str, Usage]) -> Table:
    """Each system's own seconds, tokens and dollars, where any are known."""
    rows = [
        {
            "System": system,
            "Seconds": "" if used.seconds is None else number(used.seconds),
            "Input tokens": "" if used.input_tokens is None else number(used.input_tokens, 0),
            "Output tokens": "" if used.output_tokens is None else number(used.output_tokens, 0),
            "Cost": "" if used.cost is None else money(used.cost),
        }
        for system, used in by_system.items()
        if used != Usage()
    ]
    return Table.from_rows("The system's own use for an answer, without the judges'", rows)


def differences_table(result: FullContrast) -> Table:
    """A minus B, on the headline, on the confirmed top rating and in each group of questions."""
    contrasts: dict[str, Contrast] = {result.label: result}
    if result.confirmed_top_rating:
        contrasts["Confirmed top rating"] = result.confirmed_top_rating
    contrasts |= {f"{result.by}: {value}": group for value, group in result.groups.items()}
    rows = []
    for name, contrast in contrasts.items():
        pair = contrast.unanswered_as_zero
        rows.append((name, difference_cell(pair), f"{pair.wins}/{pair.ties}/{pair.losses}"))
    title = f"{result.a} minus {result.b}, in points out of 100"
    return Table(title, ["", "Difference (95% interval)", "Won/tied/lost"], rows)


def difference_cell(pair: Comparison) -> Cell:
    """A difference whose interval, if it is shown, excludes zero only where one run is ahead."""
    if pair.outcome is Outcome.UNDECIDED or pair.is_range:
        return Cell(possible_range(pair), "grades missing; no interval")
    cell = figure(pair, signed=True)
    return cell._replace(detail="not confirmed") if pair.outcome is Outcome.UNCONFIRMED else cell


def count_cell(count: Count, system: str = "") -> Cell:
    """What was found among the entries that were decided, and how many were not."""
    open_entries = [
        f"{count.undecided} undecided" if count.undecided else "",
        f"{count.unchecked_answers} answers unchecked" if count.unchecked_answers else "",
    ]
    detail = ", ".join(filter(None, open_entries))
    return Cell(f"{count.found} of {count.decided}", detail, system, count.questions)


def _figures(summary: Summary, board: Leaderboard) -> dict[str, object]:
    label = board.label if board.scale == 1 else f"{board.label} %"
    cells: dict[str, object] = {f"{label} (95% interval)": figure(summary.headline)}
    if any(standing.confirmed_top_rating for standing in board.standings):
        confirmed = summary.confirmed_top_rating
        cells["And confirmed %"] = figure(confirmed.headline) if confirmed else "not checked"
    elif summary.confirmed:
        cells["Confirmed %"] = figure(summary.confirmed)
    return cells


def _serious_faults(standing: Standing) -> Cell:
    """Where there are none, it names the lesser faults, so that it is not read as an all-clear."""
    counts = {kind: count for kind, count in standing.faults.items() if kind.is_serious}
    shown = counts if serious_faults(counts) else standing.faults
    found = ", ".join(
        name_faults(kind, count.found) for kind, count in shown.items() if count.found
    )
    if not serious_faults(counts):
        found = f"none; {found}" if found else "none found" if counts else "not checked"
    unknown = [FAULT_NOUNS[kind][1] for kind, count in counts.items() if count.open]
    return Cell(
        found,
        f"not all checked for {join_words(unknown, 'or')}" if unknown else "",
        standing.system,
        list(dict.fromkeys(id for count in shown.values() for id in count.questions)),
    )


def _coverage(summary: Summary) -> Cell:
    """The answers that every scorer has fully graded, of all that were asked for."""
    unanswered = summary.planned - summary.answered
    detail = f"{unanswered} unanswered" if unanswered else ""
    return Cell(f"{summary.fully_graded} of {summary.planned}", detail)
