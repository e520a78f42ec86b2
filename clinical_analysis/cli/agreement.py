"""`clinical-evals agreement`."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import json_option, show
from clinical_analysis.output.table import Cell, Table
from clinical_analysis.output.terminal import interval, number, points, print_table, say, span

if TYPE_CHECKING:
    from clinical_analysis.raters.agreement import Agreement
    from clinical_analysis.raters.reference import Disagreement
    from clinical_analysis.results.statistics.agreement import RaterPair
    from clinical_analysis.results.statistics.estimate import Estimate

_MOST_LISTED = 5


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="LOG... SHEET...")
@click.option("--output", "-o", help="Write the disagreements to this .xlsx or .csv, to correct.")
@json_option
def agreement(files: tuple[str, ...], output: str | None, as_json: bool) -> None:
    """Compare the judges with filled-in review sheets."""
    first, *others = files
    logs = [first, *filter(_is_log, others)]
    if not (sheets := [file for file in others if file not in logs]):
        raise click.UsageError("Give a filled-in sheet after the logs.")
    result = analysis.agreement(logs, sheets, output)
    show(result, _print_agreement, as_json)
    if output and not as_json:
        _print_next_step(result, output)
    sys.exit(not result.is_complete)


def _is_log(file: str) -> bool:
    from clinical_analysis.runs.reading import read_log
    from clinical_evals.errors import InputError

    if not file.endswith(".json"):
        return file.endswith(".eval") or "://" in file or Path(file).is_dir()
    try:  # a log and a sheet can both be JSON
        read_log(file)
    except InputError:
        return False
    return True


def _print_agreement(result: Agreement) -> None:
    _print_scores(result)
    print_table(pairs_table("Agreement with the review sheets", result.pairs))
    for sheet, empty in result.unfilled.items():
        if empty:
            say(f"Items left empty in {sheet}: {empty}.")
    say(f"\nItems on which a clinician differs from the judge: {len(result.disagreements)}.")
    for item in result.disagreements[:_MOST_LISTED]:
        _print_disagreement(item, name_system=bool(result.systems[1:]))
    if result.disagreements[_MOST_LISTED:]:
        say(f"\nThese are the first {_MOST_LISTED}. --output writes them all to a sheet.")


def _print_disagreement(item: Disagreement, name_system: bool) -> None:
    from clinical_analysis.raters.reference import YES_NO

    system = f" of {item.system}" if name_system else ""
    kind = "penalty" if (item.points or 0) < 0 else "item"
    lines = [
        f"Question {item.question_id}{system}, {kind} {item.item_id}: {item.criterion}",
        f"Judge: {YES_NO[item.judge_met]}. {item.judge_reason}",
        *(f"{mark.sheet}: {YES_NO[mark.met]}. {mark.comment}" for mark in item.clinicians),
    ]
    if item.correction:
        lines.append(f"Since corrected by {item.correction.by}.")
    say("\n" + "\n  ".join(" ".join(line.split()) for line in lines))


def _print_next_step(result: Agreement, output: str) -> None:
    if not result.disagreements:
        say(f"There is nothing to correct, so {output} was not written.")
        return
    say(f"\nWrote {output}. Sign the rows that overrule the judge, and delete the others. Then:")
    disputed = {item.system for item in result.disagreements}
    for log in (system.log for system in result.systems if system.system in disputed):
        say(shlex.join(["clinical-evals", "regrade", log, "--corrections", output]))


def _print_scores(result: Agreement) -> None:
    for system in result.systems:
        score, whole = system.corrected, system.corrected_with_empty
        if not score.n:
            say(f"{system.system}: no answer has all its items filled in, so there is no score.")
            continue
        lead = f"{system.system}: the clinicians would give it about"
        if whole:
            lead += f" {_in_points(whole)}, with empty replies as zero, and"
        judged = number(None if system.judged is None else result.scale * system.judged)
        say(
            f"{lead} {_in_points(score)} over its {score.questions} answered questions, where "
            f"the judge gave {judged}."
        )
        gap = _in_points(system.gap, signed=True)
        say(f"  Judge minus clinicians, over {system.gap.n} fully reviewed questions: {gap}.")
    uneven = [pair for pair in result.gap_differences if pair.ci_low > 0 or pair.ci_high < 0]
    for pair in uneven:
        favoured, other = (pair.a, pair.b) if pair.mean > 0 else (pair.b, pair.a)
        gap = _in_points(pair, signed=True)
        say(f"The judge favours {favoured} over {other}. {pair.a}'s gap minus {pair.b}'s: {gap}.")
    if result.gap_differences and not uneven:
        say("The sheets do not show that the judge favours any of these systems.")


def _in_points(estimate: Estimate, signed: bool = False) -> str:
    return f"{points(estimate, signed=signed)} (95% interval {interval(estimate)})"


def pairs_table(title: str, pairs: Sequence[RaterPair]) -> Table:
    rows = (
        {
            "Rater": p.a,
            "Reference": p.b,
            "Items": p.n,
            "Undecided": p.undecided or "",
            "Kappa (95% interval)": Cell(number(p.kappa, 3), span(p.kappa_low, p.kappa_high, 2)),
            "F1": number(p.f1, 3),
            "Sensitivity": number(p.sensitivity, 2),
            "Specificity": number(p.specificity, 2),
            "More lenient": {p.a: "rater", p.b: "reference"}.get(p.more_lenient or "", ""),
        }
        for p in pairs
    )
    return Table.from_rows(title, rows)
