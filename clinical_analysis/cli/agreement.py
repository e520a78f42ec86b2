"""`clinical-evals agreement`."""

from __future__ import annotations

import functools
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import json_option, show
from clinical_analysis.render.terminal import number, say, span, table, with_interval

if TYPE_CHECKING:
    from clinical_analysis.raters.agreement import Agreement
    from clinical_analysis.results.statistics.agreement import RaterPair


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="LOG... SHEET...")
@click.option("--output", "-o", help="Write the disagreements to this .xlsx or .csv, to correct.")
@json_option
def agreement(files: tuple[str, ...], output: str | None, as_json: bool) -> None:
    """Compare the judges with filled-in review sheets, and correct the scores by them."""
    first, *others = files
    logs = [first, *filter(_is_log, others)]
    if not (sheets := [file for file in others if file not in logs]):
        raise click.UsageError("Give a filled-in sheet after the logs.")
    result = analysis.agreement(logs, sheets, output)
    show(result, _print_agreement, as_json)
    if output and not as_json:
        _print_next_step(result, output)
    sys.exit(any(pair.undecided for pair in result.pairs))


def _is_log(file: str) -> bool:
    from clinical_analysis.runs.runs import read_log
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
    print_pairs("Agreement with the review sheets", result.pairs)
    for sheet, empty in result.unfilled.items():
        if empty:
            say(f"Items left empty in {sheet}: {empty}.")
    _print_disagreements(result)


def _print_disagreements(result: Agreement) -> None:
    from clinical_analysis.raters.disagreements import YES_NO

    say(f"\nItems on which a clinician differs from the judge: {len(result.disagreements)}.")
    for item in result.disagreements:
        system = f" of {item.system}" if result.systems[1:] else ""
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
    points = functools.partial(with_interval, scale=result.scale)
    for system in result.systems:
        score, gap = system.corrected, system.gap
        if not score.n:
            say(f"{system.system}: no answer has all its items filled in, so there is no score.")
            continue
        judged = number(None if system.judged is None else result.scale * system.judged)
        say(
            f"{system.system}: the clinicians would give it about "
            f"{points(score.mean, score.ci_low, score.ci_high)} over all {score.questions} "
            f"answered questions. The judge gave {judged}."
        )
        say(
            f"  Judge minus clinicians on {result.measure}, over {gap.n} fully reviewed questions: "
            f"{points(gap.difference, gap.ci_low, gap.ci_high, signed=True)}."
        )
    for pair in result.gap_differences:
        if pair.ci_low > 0:
            finding = f"The judge favours {pair.a} over {pair.b}"
        elif pair.ci_high < 0:
            finding = f"The judge favours {pair.b} over {pair.a}"
        else:
            finding = f"The sheets do not show that the judge favours {pair.a} or {pair.b}"
        difference = points(pair.difference, pair.ci_low, pair.ci_high, signed=True)
        say(f"{finding}. The gap of {pair.a} minus that of {pair.b} is {difference}.")


def print_pairs(title: str, pairs: Sequence[RaterPair]) -> None:
    table(
        title,
        ["A", "B", "Items", "Undecided", "Kappa", "95% interval", "F1", "Same", "More lenient"],
        [
            (
                *(p.a, p.b, p.n, p.undecided),
                number(p.kappa, 3),
                span(p.kappa_low, p.kappa_high, 2),
                number(p.f1, 3),
                f"{number(100 * p.agreement, 0)}%",
                {p.a: "A", p.b: "B"}.get(p.more_lenient or "", "neither"),
            )
            for p in pairs
        ],
    )
    table(
        "Who said yes, with B as the reference",
        ["A", "B", "Both", "Only A", "Only B", "Neither", "Sensitivity", "Specificity"],
        [
            (
                *(p.a, p.b, p.table.both, p.table.only_a, p.table.only_b, p.table.neither),
                number(p.sensitivity, 3),
                number(p.specificity, 3),
            )
            for p in pairs
        ],
    )
