"""`clinical-evals draft-rubric`."""

import shlex

import click

import clinical_analysis as analysis
from clinical_analysis.output.terminal import say, warn


@click.command()
@click.argument("questions")
@click.option(
    "--model",
    required=True,
    help="provider/model, or '{model: provider/model, max_tokens: 4000}'. No other is asked.",
)
@click.option("--output", "-o", required=True, help="A new .xlsx or .csv file.")
def draft_rubric(questions: str, model: str, output: str) -> None:
    """Have a model draft a rubric for clinicians to edit.

    QUESTIONS is a table with a column called question. Exits with 1 if some get no draft.
    """
    drafted = analysis.draft_rubric(questions, model, output)
    if drafted.questions:
        say(
            f"Wrote {drafted.output} with {drafted.items} model-written items for "
            f"{drafted.questions} questions. When clinicians have corrected and signed each row:"
        )
        data = shlex.quote(f"data={drafted.output}")
        say(f"inspect eval pancanbench_task -T {data} --model PROVIDER/MODEL")
    by_reason: dict[str, list[str]] = {}
    for id, reason in drafted.missing.items():
        by_reason.setdefault(reason, []).append(id)
    for reason, ids in by_reason.items():
        warn(f"No draft for question {', '.join(ids)}: {reason}")
    if drafted.missing:
        warn("Run the same command again, before anyone edits the sheet, to ask only for these.")
        raise SystemExit(1)
