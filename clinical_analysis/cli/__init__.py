"""The `clinical-evals` command. Its modules import nothing heavy until a command runs."""

import click
from dotenv import find_dotenv, load_dotenv

from clinical_analysis.cli import (
    agreement,
    check_judge,
    compare,
    demo,
    draft_rubric,
    estimate,
    export,
    preview,
    questions,
    regrade,
    report,
    review_sheet,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="clinical-evals")
def main() -> None:
    """Turn logs of pancanbench_task and precision_evidence_task into results.

    Exit status: 0 done; 1 something is ungraded or not comparable; 2 bad usage or input;
    3 the gate of `compare --margin` failed.
    """
    load_dotenv(find_dotenv(usecwd=True))  # as `inspect` does


main.add_command(agreement.agreement)
main.add_command(check_judge.check_judge)
main.add_command(compare.compare)
main.add_command(demo.demo)
main.add_command(draft_rubric.draft_rubric)
main.add_command(estimate.estimate)
main.add_command(export.export)
main.add_command(preview.preview)
main.add_command(questions.questions)
main.add_command(regrade.regrade)
main.add_command(report.report)
main.add_command(review_sheet.review_sheet)
