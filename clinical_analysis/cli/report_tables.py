"""Leaderboards at a terminal."""

import itertools
from collections.abc import Mapping, Sequence

from clinical_analysis.cli.shared_tables import print_missed_items, print_usage
from clinical_analysis.commands.report import Report
from clinical_analysis.render.notes import WORST_CASE
from clinical_analysis.render.terminal import money, number, say, span, table
from clinical_analysis.results.faults import FAULT_LABELS, Count
from clinical_analysis.results.known_evidence import NONE_KNOWN
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.losses import MISSED_LABELS
from clinical_analysis.results.summary import BoundedMean, Mean
from clinical_evals.errors import some
from clinical_scorers.citations import NO_ACCUSATION
from clinical_scorers.jury import ITEM_LABELS

_SETTINGS = ("judges", "judge_settings", "grading", "evidence", "library", "private", "subset")
_USUAL = ("none", "no", "all", "default")
_PAIRS_SHOWN = 3
_TIES = "Not told apart from #"


def print_report(report: Report) -> None:
    for board in report.leaderboards:
        _print_ranking(board)
        _print_pairs_not_compared(board)
        _print_factual_errors(board)
        _print_groups(board)
        print_missed_items(board.by, {s.system: s.missed_items for s in board.standings})
        _print_items(board)
        _print_losses(board)
        _print_known_evidence(board)
        _print_faults(board)
        _print_epochs(board)
        print_usage({standing.system: standing.usage for standing in board.standings})
        _print_notes(board)


def _print_ranking(board: Leaderboard) -> None:
    """The confirmed top rating has a row of its own, since it has its own denominator."""
    standings = board.standings
    places = {standing.system: place for place, standing in enumerate(standings, 1)}
    has_confirmed = any(standing.confirmed_top_rating for standing in standings)
    rows = []
    for s in standings:
        row = {"#": str(places[s.system]), "System": s.system, **_figures(s, board)}
        if not has_confirmed:
            row["Words"] = number(s.words, 0)
        rows.append(row | {_TIES: _ranges([places[system] for system in s.not_told_apart_from])})
        if has_confirmed:
            rows.append({"System": "and confirmed", **_figures(s.confirmed_top_rating, board)})
    if not any(standing.not_told_apart_from for standing in standings):
        rows = [row | {"#": ""} for row in rows]
    _table(f"{board.title} ({', '.join(filter(None, [board.release, board.caveat]))})", rows)
    if has_confirmed:
        say(f"Confirmed: the sources' own words bear the answer out. {NO_ACCUSATION}")
    if board.confirmed_verdict:
        say(board.confirmed_verdict)
    if standings[1:] and any(standing.has_gaps for standing in standings):
        say(WORST_CASE)


def _print_pairs_not_compared(board: Leaderboard) -> None:
    undecided = [pair for pair in board.pairs if pair.outcome == "cannot be compared"]
    for pair in undecided[:_PAIRS_SHOWN]:
        gap = span(board.scale * pair.worst_case, board.scale * pair.best_case)
        say(
            f"{pair.a} and {pair.b} cannot be compared: with what is ungraded or missing, the "
            f"first minus the second could be anything from {gap} points."
        )
    if more := undecided[_PAIRS_SHOWN:]:
        say(f"Nor can {len(more)} more pairs, which --json lists.")


def _print_factual_errors(board: Leaderboard) -> None:
    table(
        "Answers with a factual error",
        ["System", "%", "95% interval", "Questions decided"],
        [
            (s.system, number(100 * rate.mean), span(100 * rate.ci_low, 100 * rate.ci_high), rate.n)
            for s in board.standings
            if (rate := s.has_error)
        ],
    )


def _print_groups(board: Leaderboard) -> None:
    rows = []
    for value in dict.fromkeys(value for standing in board.standings for value in standing.groups):
        for row, s in enumerate(s for s in board.standings if value in s.groups):
            label = {"Group": "" if row else value, "System": s.system}
            rows.append(label | _figures(s.groups[value], board))
    _table(f"By {board.by}", rows)


def _print_items(board: Leaderboard) -> None:
    rows = []
    for standing in (standing for standing in board.standings if standing.item_shares):
        majority, jurors = _item_cells(standing.items), _item_cells(standing.item_shares)
        rows.append((standing.system, "majority", *majority))
        if jurors != majority:
            rows.append(("", "jurors", *jurors))
    table(
        "The five items: % met by the majority and, if it differs, % of jurors",
        ["System", "By", *ITEM_LABELS.values(), "Questions"],
        rows,
    )


def _item_cells(means: Mapping[str, Mean]) -> list[str]:
    counts = sorted({means[id].n for id in ITEM_LABELS})
    questions = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
    return [*(number(100 * means[id].mean) for id in ITEM_LABELS), questions]


def _print_losses(board: Leaderboard) -> None:
    """By where a known study was lost, which says what to mend, or else by the jury's verdicts."""
    standings = board.standings
    if any(count for standing in standings for count in standing.missed.values()):
        table(
            "Where a study that is known to match was lost",
            ["System", *MISSED_LABELS.values()],
            [(standing.system, *standing.missed.values()) for standing in standings],
        )
    elif any(count for standing in standings for count in standing.lost.values()):
        table(
            f"Answers without the {board.label.lower()}, by cause",
            ["System", *(cause.capitalize() for cause in standings[0].lost)],
            [(standing.system, *standing.lost.values()) for standing in standings],
        )
    unclear = [
        s.system for s in standings if s.missed.get("not_retrieved") and not s.shows_retrieval
    ]
    if unclear:
        say(
            f"The first two cannot be told apart for {some(unclear, 3)}: only cited sources "
            "were attached. Attach all that was retrieved to see which it was."
        )


def _print_known_evidence(board: Leaderboard) -> None:
    if not (evidence := board.evidence):
        return
    share, has_rivals = number(100 * evidence.matched_share), len(board.standings) > 1
    title = f"A matching study was found for {share}% of the questions"
    if not has_rivals and not evidence.none_known:
        say(f"\n{title}.")
        return
    rows = []
    for s in board.standings:
        row = {"System": s.system, "Found by it alone": str(s.matched_alone) if has_rivals else ""}
        if (there := s.no_known_evidence) and there.n:
            row["Faithful % where none is known"] = number(100 * there.faithful)
            row["Graded there"] = f"{there.graded} of {there.n}"
        rows.append(row)
    _table(title, rows)
    if evidence.none_known:
        say(NONE_KNOWN)


def _print_faults(board: Leaderboard) -> None:
    """Nothing is printed if every check was decided and found no fault."""
    standings = board.standings
    kinds = [kind for kind in FAULT_LABELS if any(kind in s.faults for s in standings)]
    has_retracted = any(s.citations.get("retracted") for s in standings)
    counts = (count for standing in standings for count in standing.faults.values())
    if not has_retracted and not any(c.found or c.undecided or c.unchecked_answers for c in counts):
        return
    rows = []
    for s in standings:
        row = {"System": s.system, **{FAULT_LABELS[k]: _found(s.faults.get(k)) for k in kinds}}
        if has_retracted:
            row["Retracted"] = str(s.citations.get("retracted", "not checked"))
        rows.append(row)
    _table("Faults, of those decided", rows)


def _found(count: Count | None) -> str:
    if not count:
        return "not checked"
    parts = [f"{count.found} of {count.decided}"]
    if count.undecided:
        parts.append(f"{count.undecided} undecided")
    if count.unchecked_answers:
        parts.append(f"unchecked answers: {count.unchecked_answers}")
    return ", ".join(parts)


def _print_epochs(board: Leaderboard) -> None:
    table(
        "Over each question's epochs, with an unanswered one as zero",
        ["System", "Mean of the worst", "Questions that vary"],
        [
            (s.system, number(board.scale * s.epochs.worst), s.epochs.vary)
            for s in board.standings
            if s.epochs
        ],
    )


def _print_notes(board: Leaderboard) -> None:
    settings = {name.replace("_", " "): board.settings[name] for name in _SETTINGS}
    say("\n" + "; ".join(f"{name}: {v}" for name, v in settings.items() if v not in _USUAL))
    if (used := board.judging).input_tokens:
        price = "no price given" if used.cost is None else money(used.cost)
        say(
            f"The judging took {number(used.input_tokens, 0)} input and "
            f"{number(used.output_tokens, 0)} output tokens ({price})."
        )
    for note in dict.fromkeys(note for standing in board.standings for note in standing.notes):
        say(f"- {note}")


def _figures(mean: BoundedMean | None, board: Leaderboard) -> dict[str, str]:
    scale = board.scale
    label = board.label if scale == 1 else f"{board.label} %"
    if not mean:
        return {label: "not checked"}
    bounds = span(scale * mean.worst_case, scale * mean.best_case)
    return {
        label: number(scale * mean.mean),
        "95% interval": span(scale * mean.ci_low, scale * mean.ci_high),
        "Graded": f"{mean.counted} of {mean.planned}",
        "Worst to best case": bounds if mean.has_gaps else "",
    }


def _table(title: str, rows: Sequence[Mapping[str, str]]) -> None:
    """Each row has its cells by heading. A column with no text is left out."""
    headings = dict.fromkeys(heading for row in rows for heading in row)
    shown = [heading for heading in headings if any(row.get(heading) for row in rows)]
    table(title, shown, ([row.get(heading, "") for heading in shown] for row in rows))


def _ranges(places: Sequence[int]) -> str:
    """Such as "1-3, 5"."""
    runs = itertools.groupby(enumerate(sorted(places)), key=lambda pair: pair[1] - pair[0])
    ranges = [[place for _, place in run] for _, run in runs]
    return ", ".join(f"{first}-{rest[-1]}" if rest else str(first) for first, *rest in ranges)
