"""Leaderboards at a terminal."""

import itertools
from collections.abc import Sequence

from clinical_analysis.cli.tables import print_missed_items, print_usage
from clinical_analysis.commands.report import Report
from clinical_analysis.output.terminal import money, number, say, span, table
from clinical_analysis.reporting.counts import FAULT_LABELS
from clinical_analysis.reporting.leaderboard import Leaderboard
from clinical_analysis.reporting.losses import MISSED_LABELS
from clinical_analysis.reporting.matches import NONE_KNOWN
from clinical_analysis.reporting.notes import WORST_CASE
from clinical_analysis.reporting.summary import BoundedMean
from clinical_evals.errors import some
from clinical_scorers.citations import NO_ACCUSATION
from clinical_scorers.jury import ITEM_LABELS

_SETTINGS = ("judges", "judge_settings", "grading", "evidence", "library", "private", "subset")
_USUAL = ("none", "no", "all", "default")
_PAIRS_SHOWN = 3


def print_report(report: Report) -> None:
    for board in report.leaderboards:
        _print_ranking(board)
        _print_confirmed(board)
        _print_factual_errors(board)
        _print_groups(board)
        print_missed_items(board.by, {s.system: s.missed_items for s in board.standings})
        _print_items(board)
        _print_losses(board)
        _print_known_evidence(board)
        _print_faults(board)
        _print_citations(board)
        _print_epochs(board)
        print_usage({standing.system: standing.usage for standing in board.standings})
        _print_notes(board)


def _print_ranking(board: Leaderboard) -> None:
    standings = board.standings
    places = {standing.system: place for place, standing in enumerate(standings, 1)}
    columns = {"System": list(places), **_figures(board.label, board.scale, standings)}
    if any(confirmed := [standing.confirmed_top_rating for standing in standings]):
        columns["Confirmed %"] = [number(100 * c.mean) if c else "not run" for c in confirmed]
    else:
        columns["Words"] = [number(standing.words, 0) for standing in standings]
    ties = [_ranges([places[system] for system in s.not_told_apart_from]) for s in standings]
    if any(ties):
        columns = {"#": [*map(str, places.values())], **columns, "Not told apart from #": ties}
    _table_of(f"{board.title} ({', '.join(filter(None, [board.release, board.caveat]))})", columns)
    if standings[1:] and any(standing.has_gaps for standing in standings):
        say(WORST_CASE)
    undecided = [pair for pair in board.pairs if pair.outcome == "cannot be compared"]
    for pair in undecided[:_PAIRS_SHOWN]:
        gap = span(board.scale * pair.worst_case, board.scale * pair.best_case)
        say(
            f"{pair.a} and {pair.b} cannot be compared: with what is ungraded or missing, the "
            f"first minus the second could be anything from {gap} points."
        )
    if more := undecided[_PAIRS_SHOWN:]:
        say(f"Nor can {len(more)} more pairs, which --json lists.")


def _print_confirmed(board: Leaderboard) -> None:
    checked = {s.system: s.confirmed_top_rating for s in board.standings if s.confirmed_top_rating}
    if checked:
        _table_of(
            "Top rating, and confirmed by the sources' own words",
            {"System": list(checked), **_figures("Confirmed", 100, list(checked.values()))},
        )
        say(" ".join(filter(None, [board.confirmed_verdict, NO_ACCUSATION])))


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
    values = dict.fromkeys(value for standing in board.standings for value in standing.groups)
    rows = [(value, s) for value in values for s in board.standings if value in s.groups]
    labels = [value for value, _ in rows]
    columns = {
        str(board.by): [v if v != above else "" for above, v in itertools.pairwise(["", *labels])],
        "System": [standing.system for _, standing in rows],
        **_figures(board.label, board.scale, [standing.groups[value] for value, standing in rows]),
    }
    _table_of(f"By {board.by}", columns)


def _print_items(board: Leaderboard) -> None:
    rows = []
    for standing in (standing for standing in board.standings if standing.item_shares):
        for name, means in (("majority", standing.items), ("jurors", standing.item_shares)):
            cells = [number(100 * means[id].mean) for id in ITEM_LABELS]
            counts = sorted({means[id].n for id in ITEM_LABELS})
            questions = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
            rows.append((standing.system if name == "majority" else "", name, *cells, questions))
    table(
        "The five items: % met by the jury's majority, and % of jurors who say yes",
        ["System", "By", *ITEM_LABELS.values(), "Questions"],
        rows,
    )


def _print_losses(board: Leaderboard) -> None:
    standings = board.standings
    if any(count for standing in standings for count in standing.lost.values()):
        table(
            f"Answers without the {board.label.lower()}, by cause",
            ["System", *(cause.capitalize() for cause in standings[0].lost)],
            [(standing.system, *standing.lost.values()) for standing in standings],
        )
    if any(count for standing in standings for count in standing.missed.values()):
        table(
            "Where a study that is known to match was lost",
            ["System", *MISSED_LABELS.values()],
            [(standing.system, *standing.missed.values()) for standing in standings],
        )
        unclear = [
            s.system for s in standings if s.missed["not_retrieved"] and not s.shows_retrieval
        ]
        if unclear:
            say(
                f"The first two cannot be told apart for {some(unclear, 3)}: only cited sources "
                "were attached. Attach all that was retrieved to see which it was."
            )


def _print_known_evidence(board: Leaderboard) -> None:
    if not (evidence := board.evidence):
        return
    columns = {
        "System": [standing.system for standing in board.standings],
        "Matched by it alone": [str(standing.matched_alone) for standing in board.standings],
    }
    if evidence.none_known:
        there = [s.no_known_evidence for s in board.standings if s.no_known_evidence]
        columns["Faithful % where none is known"] = [number(100 * t.faithful) for t in there]
        columns["Graded there"] = [f"{t.graded} of {t.n}" for t in there]
    share = number(100 * evidence.matched_share)
    _table_of(f"Some system found a matching study for {share}% of the questions", columns)
    if evidence.none_known:
        say(NONE_KNOWN)


def _print_faults(board: Leaderboard) -> None:
    rows = []
    for kind, label in FAULT_LABELS.items():
        counts = [(s.system, s.faults[kind]) for s in board.standings if kind in s.faults]
        for row, (system, count) in enumerate(counts):
            undecided = str(count.undecided)
            if count.unchecked_answers:
                undecided += f", and {count.unchecked_answers} whole answers"
            rows.append(("" if row else label, system, count.found, count.decided, undecided))
    table("Faults", ["Kind", "System", "Found", "Decided", "Undecided"], rows)


def _print_citations(board: Leaderboard) -> None:
    """A column for each status that some source has."""
    checked = [standing for standing in board.standings if standing.citations]
    if checked:
        kinds = [kind for kind in checked[0].citations if any(s.citations[kind] for s in checked)]
        table(
            "Sources, by what the look-up found",
            ["System", *(kind.replace("_", " ").capitalize() for kind in kinds)],
            [(s.system, *(s.citations[kind] for kind in kinds)) for s in checked],
        )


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


def _figures(label: str, scale: int, means: Sequence[BoundedMean]) -> dict[str, list[str]]:
    columns = {
        label if scale == 1 else f"{label} %": [number(scale * m.mean) for m in means],
        "95% interval": [span(scale * m.ci_low, scale * m.ci_high) for m in means],
        "Graded": [f"{m.counted} of {m.planned}" for m in means],
    }
    if any(m.has_gaps for m in means):
        bounds = [span(scale * m.worst_case, scale * m.best_case) for m in means]
        columns["Worst to best case"] = bounds
    return columns


def _table_of(title: str, columns: dict[str, list[str]]) -> None:
    table(title, list(columns), zip(*columns.values(), strict=True))


def _ranges(places: Sequence[int]) -> str:
    """Such as "1-3, 5"."""
    runs = itertools.groupby(enumerate(sorted(places)), key=lambda pair: pair[1] - pair[0])
    ranges = [[place for _, place in run] for _, run in runs]
    return ", ".join(f"{first}-{rest[-1]}" if rest else str(first) for first, *rest in ranges)
