"""`clinical-evals demo`."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import click

import clinical_analysis as analysis
from clinical_analysis.render.terminal import say


@click.command()
@click.option("--log-dir", default="logs/demo", help="Where the logs and the report go.")
def demo(log_dir: str) -> None:
    """Run both tasks on a small sample, with no key and no network."""
    from clinical_analysis.commands.demo import demo_logs
    from clinical_analysis.render.printing import print_leaderboards

    page = Path(log_dir) / "report.html"
    print_leaderboards(analysis.report(demo_logs(Path(log_dir)), page).leaderboards)
    beside = Path(sys.argv[0]).with_name("inspect")
    inspect = (
        "inspect" if shutil.which("inspect") or not beside.exists() else os.path.relpath(beside)
    )
    say("\nThe sample is model-written and the judges' replies are recorded.")
    say(f"Read the logs:    {shlex.join([inspect, 'view', '--log-dir', log_dir])}")
    say(f"Open the report:  {page}")
