"""`item` mode's CPU time over that of a bare task which makes as many calls."""

import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scipy import stats

from benchmarks.processes import Rows
from benchmarks.runs import ours, peer, ratio

_PAIRS = 8


def measure(scratch: Path) -> Rows:
    ratios = []
    for pair in range(1, _PAIRS + 1):
        with ThreadPoolExecutor(initializer=_on_one_core) as pool:
            runs = pool.submit(ours, scratch, "item"), pool.submit(peer, scratch, "bare")
        own, bare = (run.result().cost.cpu for run in runs)
        ratios.append(own / bare)
        yield f"Pair {pair}", ratio(own, bare), ""
    low, high = stats.ttest_1samp(ratios, 1).confidence_interval()
    mean = f"{statistics.fmean(ratios):.3f} (95% interval {low:.3f} to {high:.3f})"
    yield "CPU over the bare task's, item", mean, "at most 1.15"


def _on_one_core() -> None:
    """A shared machine's speed drifts by the minute. Runs that share a core meet the same drift."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
