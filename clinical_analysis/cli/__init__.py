"""The `clinical-evals` command."""

import contextlib
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

import click
from dotenv import find_dotenv, load_dotenv

import clinical_analysis as analysis
from clinical_analysis.cli import printing
from clinical_analysis.commands.demo import demo_logs
from clinical_analysis.output.terminal import say
from clinical_evals.errors import InputError
from clinical_evals.records import Record
from clinical_scorers.judging.verdicts import GradingMode

R = TypeVar("R", bound=Record)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
logs_argument = click.argument("logs", nargs=-1, required=True)
_JUDGE_FORMS = "provider/model, or '{model: provider/model, max_tokens: 4000}'. May be repeated."


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="clinical-evals")
def main() -> None:
    """Turn logs of pancanbench_task and precision_evidence_task into results.

    Exit status: 0 done; 1 something is ungraded or not comparable; 2 bad usage or input.
    """
    load_dotenv(find_dotenv(usecwd=True))  # as `inspect` does


@main.command()
@click.option("--log-dir", default="logs/demo", help="Where the logs and the report go.")
def demo(log_dir: str) -> None:
    """Run both tasks on a small sample, with no key and no network."""
    page = Path(log_dir) / "report.html"
    printing.print_report(analysis.report(demo_logs(Path(log_dir)), page))
    beside = Path(sys.argv[0]).with_name("inspect")
    inspect = (
        "inspect" if shutil.which("inspect") or not beside.exists() else os.path.relpath(beside)
    )
    say("\nThe sample is model-written and the judges' replies are recorded.")
    say(f"Read the logs:    {shlex.join([inspect, 'view', '--log-dir', log_dir])}")
    say(f"Open the report:  {page}")


@main.command()
@logs_argument
@click.option("--output", "-o", default="report.html", help="The HTML file to write.")
@click.option("--svg", metavar="FOLDER", help="Also save the figures there.")
@json_option
def report(logs: tuple[str, ...], output: str, svg: str | None, as_json: bool) -> None:
    """Rank the runs in LOGS (files, folders or addresses) and write a report."""
    result = analysis.report(logs, output, svg=svg)
    _show(result, printing.print_report, as_json)
    click.echo(f"\nWrote {output}", err=as_json)
    sys.exit(not result.complete)


@main.command()
@click.argument("a")
@click.argument("b")
@click.option("--force", is_flag=True, help="Compare even if the runs' settings differ.")
@json_option
def compare(a: str, b: str, force: bool, as_json: bool) -> None:
    """Give the paired difference between two runs, A minus B."""
    result = analysis.compare(a, b, force=force)
    _show(result, printing.print_comparison, as_json)
    sys.exit(bool(result.differing_settings) or not result.complete)


@main.command()
@logs_argument
@click.option("--output", "-o", required=True, help="The CSV file to write.")
@click.option("--rows", type=click.Choice(["question", "verdict"]), default="question")
def export(logs: tuple[str, ...], output: str, rows: Literal["question", "verdict"]) -> None:
    """Write tidy CSV, with a row for each question or for each verdict."""
    complete = analysis.export(logs, output, rows=rows)
    say(f"Wrote {output}" + ("" if complete else ". Some answers are ungraded or missing."))
    sys.exit(not complete)


@main.command()
@click.argument("log")
@click.option("--output", "-o", help="The new log.  [default: LOG-regraded.eval]")
@click.option("--judge", "judges", multiple=True, help=f"Grade afresh with: {_JUDGE_FORMS}")
@json_option
def regrade(log: str, output: str | None, judges: tuple[str, ...], as_json: bool) -> None:
    """Ask for a log's missing verdicts, and write a new log."""
    with contextlib.redirect_stdout(sys.stderr):  # Inspect shows its progress on standard output
        result = analysis.regrade(log, output, judges=judges)
    _show(result, printing.print_regraded, as_json)
    sys.exit(bool(result.ungraded or result.unfinished))


@main.command()
@click.argument("task")
@click.option("-T", "task_args", multiple=True, metavar="NAME=VALUE", help="A task option.")
@click.option("--solver", type=click.Choice(["cited_answer", "saved_answers"]))
@click.option("-S", "solver_args", multiple=True, metavar="NAME=VALUE", help="path= and system=.")
@click.option("--model", help="The system under test, for its price.")
@click.option("--model-role", "roles", multiple=True, metavar="ROLE=MODELS")
@click.option("--model-cost-config", "prices", metavar="FILE", help="Prices, in Inspect's format.")
@click.option("--limit", type=click.IntRange(1))
@click.option("--epochs", type=click.IntRange(1), default=1)
@json_option
def estimate(
    task: str,
    task_args: tuple[str, ...],
    solver: str | None,
    solver_args: tuple[str, ...],
    roles: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Count a run's calls and tokens before spending. The options are those of `inspect eval`."""
    saved = _pairs(solver_args)
    if (solver == "saved_answers" or saved) and saved.keys() - {"system"} != {"path"}:
        raise InputError("Saved answers take -S path=FILE and, if need be, -S system=NAME.")
    result = analysis.estimate(
        task,
        _pairs(task_args),
        answers=saved.get("path"),
        system=saved.get("system"),
        model_roles=_pairs(roles),
        **options,
    )
    _show(result, printing.print_estimate, as_json)


@main.command()
@click.option("--judge", "judges", multiple=True, required=True, help=_JUDGE_FORMS)
@click.option("--grading", type=click.Choice(["item", "question"]), default="item")
@click.option("--ratings", metavar="FOLDER", help="Read the study's files there, not online.")
@click.option("--log-dir", default="logs/check-judge")
@json_option
def check_judge(
    judges: tuple[str, ...], grading: GradingMode, ratings: str | None, log_dir: str, as_json: bool
) -> None:
    """Measure judges against the PanCanBench study's two experts."""
    with contextlib.redirect_stdout(sys.stderr):
        result = analysis.check_judge(judges, grading=grading, ratings=ratings, log_dir=log_dir)
    _show(result, printing.print_judge_check, as_json)
    sys.exit(bool(result.failures) or any(judge.undecided for judge in result.judges))


@main.command()
@click.argument("log")
@click.option("--output", "-o", default="review.xlsx", help="An .xlsx or .csv file.")
@click.option("--questions", "-n", type=click.IntRange(1), default=20, help="How many to draw.")
@click.option("--seed", default=0)
def review_sheet(log: str, output: str, questions: int, seed: int) -> None:
    """Draw answers from a run into a sheet for a clinician to fill in."""
    drawn = analysis.review_sheet(log, output, questions=questions, seed=seed)
    say(f"Wrote {output} with {drawn} questions. When it is filled in:")
    say(shlex.join(["clinical-evals", "agreement", log, output]))


@main.command()
@click.argument("log")
@click.argument("sheets", nargs=-1, required=True)
@json_option
def agreement(log: str, sheets: tuple[str, ...], as_json: bool) -> None:
    """Compare a run's judges with filled-in review sheets."""
    result = analysis.agreement(log, sheets)
    _show(result, printing.print_agreement, as_json)
    sys.exit(any(pair.undecided for pair in result.pairs))


def _show(result: R, for_people: Callable[[R], None], as_json: bool) -> None:
    if as_json:
        click.echo(result.model_dump_json(indent=2))
    else:
        for_people(result)


def _pairs(options: tuple[str, ...]) -> dict[str, str]:
    if malformed := [option for option in options if "=" not in option]:
        raise InputError(f"{malformed[0]!r} should be written NAME=VALUE.")
    split = (option.split("=", 1) for option in options)
    return {name.replace("-", "_"): value for name, value in split}
