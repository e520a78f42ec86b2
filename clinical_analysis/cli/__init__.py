"""The `clinical-evals` command. Its modules import nothing heavy until a command runs."""

import click
from dotenv import find_dotenv, load_dotenv

from clinical_analysis.cli import (
    demo,
    draft_rubric,
    estimate,
    preview,
    questions,
    raters,
    regrade,
    results,
)

_SECTIONS: dict[str, list[click.Command]] = {
    "Try it": [demo.demo],
    "Prepare a run": [
        questions.questions,
        draft_rubric.draft_rubric,
        preview.preview,
        estimate.estimate,
    ],
    "Read the results": [results.report, results.compare, results.export],
    "Check and correct the grading": [
        raters.check_judge,
        raters.review_sheet,
        raters.agreement,
        regrade.regrade,
    ],
}
_EXIT_STATUSES = {
    "0": "Done.",
    "1": "Done, but something is ungraded, missing or not comparable.",
    "2": "Bad usage or input.",
    "3": "The gate of `compare --margin` was not passed.",
}


class _Commands(click.Group):
    """Lists its commands by what the user is doing."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:12}", c.get_short_help_str(99)) for c in commands])
        with formatter.section("Exit status"):
            formatter.write_dl(list(_EXIT_STATUSES.items()))


@click.group(
    cls=_Commands,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="clinical-evals")
def main() -> None:
    """Prepare runs of pancanbench_task and precision_evidence_task, and read their logs."""
    load_dotenv(find_dotenv(usecwd=True))  # as `inspect` does
