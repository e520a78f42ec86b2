"""The tables of a leaderboard and of a comparison, for the terminal and the pages alike."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from clinical_analysis.output.table import Cell, Table
from clinical_analysis.output.terminal import money, number
from clinical_analysis.render import wording
from clinical_analysis.render.wording import figure
from clinical_analysis.results.comparison import Comparison, Outcome
from clinical_analysis.results.contrast import Contrast, FullContrast
from clinical_analysis.results.faults import Count, FaultKind, list_faults
from clinical_analysis.results.leaderboard import Leaderboard, Standing
from clinical_analysis.results.losses import Missed
from clinical_analysis.results.summary import Summary
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import Usage
from clinical_evals.problems import join_truncated

_COSTLIEST = 10
_WORST_CASE = "The order follows the worst case, in which what is missing earns the least it could."


def ranking_table(board: Leaderboard) -> Table:
    """A row for each system, with its score, its serious faults and its coverage."""
    counts = {kind: count for s in board.standings[::-1] for kind, count in s.faults.items()}
    rows = [
        {
            "System": s.system,
            **_figures(s, board),
            "Uncorrected": figure(s.uncorrected).text,
            "Confirmed %": figure(s.confirmed),
            "With an error %": figure(s.has_error),
            "Serious faults": _serious_faults(s) if counts else "",
            "Graded": _coverage(s),
        }
        for s in board.standings
    ]
    shown = [standing.headline.mean for standing in board.standings if standing.n]
    title = f"{board.title} ({', '.join(filter(None, [board.release, board.caveat]))})"
    notes = [_WORST_CASE] if shown != sorted(shown, reverse=True) else []
    if counts and counts.keys() <= {FaultKind.CRITICAL, FaultKind.PENALTY}:
        checked = len({id for count in counts.values() for id in count.questions})
        notes.append(
            f"The serious faults are only those that the rubric names, in {checked} of the "
            "questions. Facts and citations were not checked."
        )
    return Table.from_rows(title, rows, " ".join(notes))


def groups_table(board: Leaderboard) -> Table:
    """Each system's score in each group of questions."""
    rows = [
        {"Group": value, "System": s.system, **_figures(group, board), "Graded": _coverage(group)}
        for value in board.group_names
        for s in board.standings
        if (group := s.groups.get(value))
    ]
    return Table.from_rows(f"By {board.by}", rows)


def missed_items_table(column: str | None, by_system: Mapping[str, Mapping[str, Count]]) -> Table:
    """The rubric items that each system missed, by a column that describes items."""
    rows = []
    for value in dict.fromkeys(value for counts in by_system.values() for value in counts):
        for system, counts in by_system.items():
            if count := counts.get(value):
                undecided = f"{count.undecided} undecided" if count.undecided else ""
                ids = [fault.question_id for fault in count.faults]
                missed = Cell(f"{count.found} of {count.decided}", undecided, system, ids)
                rows.append((value, system, missed))
    title = f'Missed rubric items, by the column "{column}" (a triggered penalty counts as missed)'
    return Table(title, [str(column), "System", "Missed"], rows)


def ratings_table(runs: Sequence[Run]) -> Table:
    rows = []
    for run in runs:
        rated = {
            f"{rating}: {label}": [r.id for r in run.results if r.main.values["rating"] == rating]
            for rating, label in run.measure.ratings.items()
        }
        rows.append(_count_answers(run.system, rated))
    return Table.from_rows("Ratings", rows)


def losses_table(board: Leaderboard) -> Table:
    """Where known studies were lost, which says what to mend, or else why top ratings were."""
    standings, labels = board.standings, wording.MISSED_LABELS
    if not any(count for standing in standings for count in standing.missed.values()):
        causes = [
            {"System": s.system} | {cause.capitalize(): count for cause, count in s.lost.items()}
            for s in standings
            if any(s.lost.values())
        ]
        return Table.from_rows("Answers without the top rating, by cause", causes)
    rows = [
        _count_answers(s.system, {labels[cause]: ids for cause, ids in s.missed_questions.items()})
        for s in standings
    ]
    unseen = [
        s.system for s in standings if s.missed[Missed.NOT_RETRIEVED] and not s.shows_retrieval
    ]
    note = (
        f'"Never retrieved" may also mean "not cited" for {wording.join_words(unseen)}, since only '
        "cited sources came with the answers. Give all that was retrieved to see which it was."
    )
    title = "Where a study that is known to match was lost"
    return Table.from_rows(title, rows, note if unseen else "")


def costliest_table(runs: Sequence[Run]) -> Table:
    """The rubric items whose misses took most from the systems' scores, in sum."""
    missers = defaultdict(list)
    for run in runs:
        for result in run.answered:
            for item in result.items:
                if item.points and item.met is False and not item.is_penalty:
                    missers[result.id, item.text, result.worth(item)].append(run.system)
    costs = {(id, text, worth): worth * len(by) for (id, text, worth), by in missers.items()}
    rows = []
    for id, text, worth in sorted(costs, key=costs.__getitem__, reverse=True)[:_COSTLIEST]:
        systems = join_truncated(sorted(set(missers[id, text, worth])), 4)
        rows.append((Cell(id, questions=[id]), text, number(worth, 0), systems))
    columns = ["Question", "Item", "Points of 100", "Missed by"]
    return Table(f"The missed items that cost most (up to {_COSTLIEST})", columns, rows)


def pairs_table(board: Leaderboard) -> Table:
    rows = [(p.a, p.b, _difference(p), p.outcome.capitalize()) for p in board.pairs]
    note = "The intervals allow for the number of comparisons."
    if length := board.at_equal_length:
        note += f" At equal length, the first difference would be {figure(length)}."
    return Table("Systems in pairs", ["System", "Against", "Difference", "Outcome"], rows, note)


def jury_table(board: Leaderboard, runs: Sequence[Run]) -> Table:
    """The jury's five items, and how far any panel of judges agreed."""
    rows = [
        {"System": s.system}
        | {f"{label} %": figure(s.items[id]) for id, label in run.measure.items.items()}
        | {
            "Unanimous %": number(100 * s.juror_agreement["unanimous"], 0),
            "Krippendorff's alpha": number(s.juror_agreement["alpha"], 2),
            "Without its provider's juror %": figure(s.without_own_provider),
        }
        for run, s in zip(runs, board.standings, strict=True)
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
    return Table.from_rows("Time and cost of an answer, without its grading", rows)


def differences_table(result: FullContrast) -> Table:
    """A minus B, on the headline, on the confirmed top rating and in each group of questions."""
    contrasts: dict[str, Contrast] = {result.label: result}
    if result.confirmed_top_rating:
        contrasts["Confirmed top rating"] = result.confirmed_top_rating
    contrasts |= {f"{result.by}: {value}": group for value, group in result.groups.items()}
    pairs = {name: contrast.unanswered_as_zero for name, contrast in contrasts.items()}
    rows = [(name, _difference(p), f"{p.wins}/{p.ties}/{p.losses}") for name, p in pairs.items()]
    title = f"{result.a} minus {result.b}, in points out of 100"
    length = None if result.unanswered_as_zero.is_range else result.at_equal_length
    note = f"At equal length, as a check: {figure(length, signed=True)}." if length else ""
    return Table(title, ["", "Difference (95% interval)", "Won/tied/lost"], rows, note)


def _difference(pair: Comparison) -> Cell:
    """A difference whose interval, if it is shown, excludes zero only where one run is ahead."""
    if pair.outcome is Outcome.UNDECIDED or pair.is_range:
        return Cell(wording.possible_range(pair), "grades missing; no interval")
    cell = figure(pair, signed=True)
    return cell._replace(detail="not confirmed") if pair.outcome is Outcome.UNCONFIRMED else cell


def _count_answers(system: str, by_heading: Mapping[str, Sequence[str]]) -> dict[str, object]:
    """A system's row, in which each count leads to its questions."""
    counts = {heading: Cell(str(len(ids)), "", system, ids) for heading, ids in by_heading.items()}
    return {"System": system, **counts}


def _figures(summary: Summary, board: Leaderboard) -> dict[str, object]:
    label = board.label if board.scale == 1 else f"{board.label} %"
    cells: dict[str, object] = {f"{label} (95% interval)": figure(summary.headline)}
    if any(standing.confirmed_top_rating for standing in board.standings):
        confirmed = summary.confirmed_top_rating
        cells["And confirmed %"] = figure(confirmed.headline) if confirmed else "not checked"
    return cells


def _serious_faults(standing: Standing) -> Cell:
    """Its small print keeps "none found" from being read as an all-clear."""
    counts = {kind: count for kind, count in standing.faults.items() if kind.is_serious}
    faults = list_faults(counts)
    found = wording.count_by_name(faults) or ("none found" if counts else "not checked")
    detail = "" if faults else wording.count_by_name(list_faults(standing.faults))
    if unknown := [wording.FAULT_NOUNS[kind][1] for kind, count in counts.items() if count.open]:
        detail = f"not all checked for {wording.join_words(unknown, 'or')}"
    return Cell(found, detail, standing.system, [fault.question_id for fault in faults])


def _coverage(summary: Summary) -> Cell:
    """The answers that every scorer has fully graded, of all that were asked for."""
    unanswered = summary.planned - summary.answered
    detail = f"{unanswered} unanswered" if unanswered else ""
    return Cell(f"{summary.fully_graded} of {summary.planned}", detail)
