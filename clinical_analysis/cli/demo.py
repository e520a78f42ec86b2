"""`clinical-evals demo`."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import click

import clinical_analysis as analysis
from clinical_analysis.output.terminal import print_table, say


@click.command()
@click.option("--log-dir", default="logs/demo", help="Where the logs and the report go.")
def demo(log_dir: str) -> None:
    """Run both tasks on a small sample, with no key and no network."""
    from clinical_analysis.commands.demo import find_invention, write_demo_logs
    from clinical_analysis.render.tables import ranking_table

    page, logs = Path(log_dir) / "report.html", write_demo_logs(Path(log_dir))
    say("Three model-written systems, graded by recorded judges.")
    for board in analysis.report(logs, page).leaderboards:
        print_table(ranking_table(board))
    say(
        "The top rating needs an answer that is faithful to a study with the question's "
        "population, intervention, comparator and outcome (PICO)."
    )
    system, fault = find_invention(logs)
    say(f"\nCaught: the jury gave {system} the top rating on {fault.question_id}, where it adds")
    say(f'  "{fault.text}"\nIt is not confirmed. {fault.reason}')
    beside = Path(sys.argv[0]).with_name("inspect")
    is_on_path = shutil.which("inspect") or not beside.exists()
    viewer = ["inspect" if is_on_path else os.path.relpath(beside), "view", "--log-dir", log_dir]
    say(f"\nRead the logs:    {shlex.join(viewer)}\nOpen the report:  {page}")
