"""`item` mode's CPU time over that of a bare task which makes as many calls."""

import statistics
from pathlib import Path

from scipy import stats

from benchmarks.processes import Rows
from benchmarks.runs import ours, peer

_PAIRS = 8


def measure(scratch: Path) -> Rows:
    ratios = []
    for pair in range(1, _PAIRS + 1):
        if pair % 2:  # each goes first in half of the pairs
            own, bare = ours(scratch, "item").cost.cpu, peer(scratch, "bare").cost.cpu
        else:
            bare, own = peer(scratch, "bare").cost.cpu, ours(scratch, "item").cost.cpu
        ratios.append(own / bare)
        yield f"Pair {pair}", f"{own / bare:.2f} ({own:.1f} s / {bare:.1f} s)", ""
    low, high = stats.ttest_1samp(ratios, 1).confidence_interval()
    mean = f"{statistics.fmean(ratios):.2f} (95% interval {low:.2f} to {high:.2f})"
    yield "CPU over the bare task's, item", mean, "at most 1.15"
