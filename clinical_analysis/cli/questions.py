"""`clinical-evals questions`."""

import shlex

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import named_values
from clinical_analysis.output.terminal import say


@click.command()
@click.argument("task")
@click.option("--output", "-o", required=True, help="A new .xlsx, .csv or .jsonl file.")
@click.option("-T", "task_args", multiple=True, metavar="NAME=VALUE", help="A task option.")
def questions(task: str, output: str, task_args: tuple[str, ...]) -> None:
    """Write a task's questions with an empty answer column, for saved_answers."""
    written = analysis.questions(task, output, named_values(task_args))
    options = [word for option in task_args for word in ("-T", option)]
    solver = ["--solver", "saved_answers", "-S", f"path={output}"]
    say(f"Wrote {output} with {written} questions. When the answers are filled in:")
    say(shlex.join(["inspect", "eval", task, *options, *solver]))
