"""What ten times the questions cost."""

import statistics
from pathlib import Path

from benchmarks.processes import Rows
from benchmarks.runs import ours, ratio

_RUNS = {"question": 1, "item": 2}


def measure(scratch: Path) -> Rows:
    for grading, runs in _RUNS.items():
        once = ours(scratch, grading)
        tenfold = [ours(scratch, grading, copies=10) for _ in range(runs)]
        cpu = statistics.fmean(run.cost.cpu for run in tenfold)
        yield f"Ten times: CPU time, {grading}", ratio(cpu, once.cost.cpu), "at most 11"
        large, small = (run.log.stat().st_size / 1e6 for run in (tenfold[0], once))
        yield f"Ten times: log size, {grading}", ratio(large, small, "MB"), "at most 11"
        peaks = ", ".join(f"{run.cost.megabytes:.0f}" for run in tenfold)
        yield f"Ten times: peak memory of each run, {grading}", f"{peaks} MB", "under 600 MB"
