"""The flags of `clinical-evals`. Nothing heavy is imported until a command runs."""

import atexit
import contextlib
import functools
import gc
import shlex
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click
from dotenv import find_dotenv, load_dotenv

import clinical_analysis as analysis
from clinical_analysis.output.terminal import say

if TYPE_CHECKING:
    from clinical_evals.records import Record

R = TypeVar("R", bound="Record")

_SECTIONS = {
    "Try it": ["demo"],
    "Prepare a run": ["questions", "draft-rubric", "preview", "estimate"],
    "Read the results": ["report", "compare", "export"],
    "Check and correct the grading": ["check-judge", "review-sheet", "agreement", "regrade"],
}
_EXIT_STATUSES = {
    "0": "Done.",
    "1": "Done, but something is ungraded, missing or not comparable.",
    "2": "Bad usage or input.",
    "3": "The gate of `compare --margin` was not passed.",
}
_GATE_FAILED = 3
_MODEL = "provider/model, or '{model: provider/model, max_tokens: 4000}'."


class _Commands(click.Group):
    """Lists its commands by what the user is doing."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            rows = [(f"{name:12}", self.commands[name].get_short_help_str(99)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)
        with formatter.section("Exit status"):
            formatter.write_dl(list(_EXIT_STATUSES.items()))


def _by_name(ctx: click.Context, flag: click.Parameter, options: list[str]) -> dict[str, str]:
    if malformed := [option for option in options if "=" not in option]:
        raise click.BadParameter(f"{malformed[0]!r} should be written NAME=VALUE.")
    pairs = (option.split("=", 1) for option in options)
    return {name.replace("-", "_"): value for name, value in pairs}


_named = functools.partial(click.option, multiple=True, metavar="NAME=VALUE", callback=_by_name)
_logs = click.argument("logs", nargs=-1, required=True)
_task_args = _named("-T", "task_args", help="A task option.")
_prices = click.option("--model-cost-config", metavar="FILE", help="Prices, in Inspect's format.")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")


def _show(result: R, for_people: Callable[[R], None], as_json: bool) -> None:
    if as_json:
        click.echo(result.model_dump_json(indent=2))
    else:
        for_people(result)


def _say_written(as_json: bool, *outputs: str | None) -> None:
    if written := " and ".join(filter(None, outputs)):
        click.echo(f"\nWrote {written}", err=as_json)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="clinical-evals")
def main() -> None:
    """Prepare runs of pancanbench_task and precision_evidence_task, and read their logs."""
    load_dotenv(find_dotenv(usecwd=True))  # as `inspect` does


@main.command()
@click.option("--log-dir", default="logs/demo", help="Where the logs and the report go.")
def demo(log_dir: str) -> None:
    """Run both tasks on a small sample, with no key and no network."""
    from clinical_analysis.commands.demo import run_demo

    run_demo(log_dir)


@main.command()
@click.argument("task")
@click.option("--output", "-o", required=True, help="A new .xlsx, .csv or .jsonl file.")
@_task_args
def questions(task: str, output: str, task_args: dict[str, str]) -> None:
    """Write a task's questions with an empty answer column, for saved_answers."""
    written = analysis.questions(task, output, task_args)
    options = [word for name, value in task_args.items() for word in ("-T", f"{name}={value}")]
    solver = ["--solver", "saved_answers", "-S", f"path={output}"]
    say(f"Wrote {output} with {written} questions. When the answers are filled in:")
    say(shlex.join(["inspect", "eval", task, *options, *solver]))
    say("To name the judge, as private mode requires, add: --model-role grader=PROVIDER/MODEL")


@main.command()
@click.argument("questions")
@click.option("--model", required=True, help=f"{_MODEL} No other is asked.")
@click.option("--output", "-o", required=True, help="A new .xlsx or .csv file.")
def draft_rubric(**options: Any) -> None:
    """Have a model draft a rubric for clinicians to edit.

    QUESTIONS is a table with a column called question. Exits with 1 if some get no draft.
    """
    from clinical_analysis.commands.draft_rubric import print_drafted

    result = analysis.draft_rubric(**options)
    print_drafted(result)
    sys.exit(bool(result.missing))


@main.command()
@click.argument("answers")
@_named("-S", "options", help="system=NAME, or first_marker=0 or 1.")
@click.option("--output", "-o", help="A CSV file to write, with a row for each source.")
@_json
def preview(answers: str, options: dict[str, str], output: str | None, as_json: bool) -> None:
    """Show how a file of saved answers will be read. It needs no key and no network."""
    from clinical_analysis.commands.preview import print_preview

    if unknown := options.keys() - {"system", "first_marker"}:
        raise click.UsageError(f"-S takes system and first_marker, not {min(unknown)}.")
    _show(analysis.preview(answers, output, **options), print_preview, as_json)
    _say_written(as_json, output)


@main.command()
@click.argument("task", metavar="TASK_OR_LOG")
@_task_args
@click.option("--solver", help="Any solver. Only saved_answers is run.")
@_named("-S", "solver_args", help="A solver option.")
@click.option("--model", help="The system under test, for its price.")
@_named("--model-role", "model_roles", help="A role and its judges.")
@_prices
@click.option("--limit", type=click.IntRange(1))
@click.option("--epochs", type=click.IntRange(1), default=1)
@click.option("--reasoning-tokens", type=click.IntRange(0), help="How many to assume for a call.")
@_json
def estimate(model_cost_config: str | None, as_json: bool, **options: Any) -> None:
    """Count a run's calls and tokens before spending.

    Give a task, with the options of `inspect eval`. Or give the log of a trial that ran with
    --limit, to scale up what it really used.
    """
    from clinical_analysis.commands.estimate import print_estimate

    _show(analysis.estimate(prices=model_cost_config, **options), print_estimate, as_json)


@main.command()
@_logs
@click.option("--output", "-o", default="report.html", help="The HTML file to write.")
@click.option("--svg", metavar="FOLDER", help="Also save the figures there.")
@click.option("--by", metavar="COLUMN", help="Break the results down, for example by topic.")
@click.option("--sheet", "sheets", metavar="FILE", multiple=True, help="A filled-in review sheet.")
@click.option("--bundle", metavar="FOLDER", help="Also save all that a paper needs there.")
@_prices
@_json
def report(output: str, bundle: str | None, as_json: bool, **options: Any) -> None:
    """Rank the runs in LOGS (files, folders or addresses) and write a report.

    Repeat --sheet for each clinician who checked the judge.
    """
    from clinical_analysis.render.printing import print_leaderboards

    # Logs are millions of small objects, which the collector would otherwise walk again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and once more as Python ends
    result = analysis.report(output=output, bundle=bundle, **options)
    _show(result, lambda found: print_leaderboards(found.leaderboards), as_json)
    _say_written(as_json, output, bundle)
    sys.exit(not result.complete)


@main.command()
@click.argument("a", metavar="NEW")
@click.argument("b", metavar="OLD")
@click.option(
    "--margin",
    type=float,
    metavar="POINTS",
    help="Exit with status 3 unless NEW is shown to be less than this far behind, out of 100.",
)
@click.option("--output", "-o", metavar="FILE", help="With --margin, write the record to sign.")
@click.option("--by", metavar="COLUMN", help="Break it down by topic, or a column of yours.")
@click.option("--force", is_flag=True, help="Compare even if the runs' settings differ.")
@_prices
@_json
def compare(output: str | None, as_json: bool, **options: Any) -> None:
    """Give the paired difference between two runs, NEW minus OLD, or gate a release."""
    from clinical_analysis.render.printing import print_comparison

    result = analysis.compare(output=output, **options)
    _show(result, print_comparison, as_json)
    _say_written(as_json, output)
    if result.gate and not result.gate.passed:
        sys.exit(_GATE_FAILED)
    sys.exit(bool(result.differing_settings) or not result.complete)


@main.command()
@_logs
@click.option("--output", "-o", required=True, help="The CSV file to write.")
@click.option(
    "--rows",
    type=click.Choice(["question", "verdict", "source", "statement"]),
    default="question",
    help="What a row stands for.",
)
@_prices
def export(output: str, **options: Any) -> None:
    """Write questions, verdicts, sources or statements as tidy CSV."""
    complete = analysis.export(output=output, **options)
    say(f"Wrote {output}" + ("" if complete else ". Some answers are ungraded or missing."))
    sys.exit(not complete)


@main.command()
@click.option("--judge", "judges", multiple=True, help=f"{_MODEL} May be repeated.")
@click.option("--task", default="pancanbench_task", help="Or precision_evidence_task.")
@click.option("--grading", type=click.Choice(["item", "question"]), help="[default: the task's]")
@click.option("--ratings", metavar="FOLDER", help="A copy of the study's files, or of rubric.json.")
@click.option("--log-dir", default="logs/check-judge")
@_json
def check_judge(as_json: bool, **options: Any) -> None:
    """Measure a grader against experts, or a jury on known cases."""
    from clinical_analysis.render.raters import print_check

    with contextlib.redirect_stdout(sys.stderr):  # Inspect shows progress on standard output
        result = analysis.check_judge(**options)
    _show(result, print_check, as_json)
    sys.exit(not result.is_complete)


@main.command()
@_logs
@click.option("--output", "-o", default="review.xlsx", help="An .xlsx or .csv file.")
@click.option("--questions", "-n", type=click.IntRange(1), default=20, help="How many to draw.")
@click.option("--seed", default=0)
def review_sheet(logs: tuple[str, ...], output: str, **options: Any) -> None:
    """Draw answers into a sheet for a clinician to fill in.

    With several LOGS, it has each one's answer to each question drawn, mixed and unnamed.
    """
    drawn = analysis.review_sheet(logs, output, **options)
    say(f"Wrote {output} with {drawn} questions. When it is filled in:")
    say(shlex.join(["clinical-evals", "agreement", *logs, output]))


@main.command()
@click.argument("files", nargs=-1, required=True, metavar="LOG... SHEET...")
@click.option("--output", "-o", help="Write the disagreements to this .xlsx or .csv, to correct.")
@_json
def agreement(files: tuple[str, ...], output: str | None, as_json: bool) -> None:
    """Compare the judges with filled-in review sheets."""
    from clinical_analysis.commands.agreement import split_logs_from_sheets
    from clinical_analysis.render.raters import print_agreement, print_next_step

    result = analysis.agreement(*split_logs_from_sheets(files), output)
    _show(result, print_agreement, as_json)
    if output and not as_json:
        print_next_step(result, output)
    sys.exit(not result.is_complete)


@main.command()
@click.argument("log")
@click.option("--output", "-o", help="The new log, NAME.eval.  [default: LOG-regraded.eval]")
@click.option("--judge", "judges", multiple=True, help=f"Grade afresh with: {_MODEL}")
@click.option("--corrections", metavar="FILE", help="Change these verdicts, and ask no judge.")
@click.option(
    "--allow-address",
    "allow_addresses",
    multiple=True,
    metavar="ADDRESS",
    help="An address in the log that may be sent your API key. May be repeated.",
)
@_json
def regrade(as_json: bool, **options: Any) -> None:
    """Ask for a log's missing verdicts, and write a new log.

    Repeat --judge for a panel. Corrections have question_id, item_id, met, by, epoch and reason.
    """
    from clinical_analysis.commands.regrade import print_regraded

    with contextlib.redirect_stdout(sys.stderr):  # as in check_judge
        result = analysis.regrade(**options)
    _show(result, print_regraded, as_json)
    sys.exit(not result.is_complete)
