"""`clinical-evals preview`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import json_option, named_values, show
from clinical_analysis.output.table import Table
from clinical_analysis.output.terminal import print_table, say

if TYPE_CHECKING:
    from clinical_analysis.commands.preview import Example, Preview, SystemPreview

_SOURCES_SHOWN = 4
_LINE = 200


@click.command()
@click.argument("answers")
@click.option(
    "-S",
    "solver_args",
    multiple=True,
    metavar="NAME=VALUE",
    help="system=NAME, or first_marker=0 or 1, as for saved_answers.",
)
@click.option("--output", "-o", help="A CSV file to write, with a row for each source.")
@json_option
def preview(answers: str, solver_args: tuple[str, ...], output: str | None, as_json: bool) -> None:
    """Show how a file of saved answers will be read. It needs no key and no network."""
    options = named_values(solver_args)
    if unknown := options.keys() - {"system", "first_marker"}:
        raise click.UsageError(f"-S takes system and first_marker, not {min(unknown)}.")
    show(analysis.preview(answers, output, **options), _print_preview, as_json)
    if output and not as_json:
        say(f"\nWrote {output}")


def _print_preview(result: Preview) -> None:
    rows = (
        {
            "System": system.system,
            "Answers": system.answers,
            "Unanswered": system.unanswered,
            "With sources": system.answers_with_sources,
            "Sources": system.sources,
            "With an identifier": system.identified_sources,
        }
        for system in result.systems
    )
    print_table(Table.from_rows("What would be graded", rows))
    if len(result.systems) > 1:
        say("\nA run grades one system. Choose it with -S system=NAME.")
    for system in result.systems:
        _print_system(system, examples=None if len(result.systems) == 1 else 1)


def _print_system(system: SystemPreview, examples: int | None) -> None:
    for example in system.examples[:examples]:
        say(f"\n{system.system}, question {example.question_id}, as read:")
        _print_example(example)
    if system.columns:
        say(f"\nOther columns, kept for --by: {', '.join(system.columns)}")
    if not system.doubts:
        say(f"\nNothing doubtful was found for {system.system}.")
        return
    say(f"\nDoubtful for {system.system}, worst first:")
    for number, note in enumerate(system.doubts, 1):
        say(f"{number}. {'This stops a run. ' * (note.severity == 'serious')}{note}")


def _print_example(example: Example) -> None:
    lines = [example.text, *example.sources[:_SOURCES_SHOWN]]
    if (more := len(example.sources) - _SOURCES_SHOWN) > 0:
        lines.append(f"and {more} more")
    for line in (*lines, *(f"Taken out: {note}" for note in example.removed)):
        words = " ".join(line.split())
        say(f"  {words[:_LINE]}{'…' if len(words) > _LINE else ''}")
