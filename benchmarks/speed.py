"""Characters and wall time beside inspect-evals' HealthBench scorer, and the time to start."""

import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.processes import BIN, JUDGE, Evaluation, Rows, timed
from benchmarks.runs import ours, peer, ratio

_IMPORT_SECONDS = (
    "import time; from inspect_ai import eval; start = time.process_time();"
    "import pancanbench_task, precision_evidence_task; print(time.process_time() - start)"
)


def measure(scratch: Path) -> Rows:
    folder = scratch / "peer"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", str(folder)]
    subprocess.run([*install, "inspect-evals==0.26.*", "backoff"], check=True)
    options = ["-T", f"installed_in={folder}", "-T", f"judge={JUDGE}"]
    health = peer(scratch, "healthbench", *options, latency=1)
    yield "HealthBench", f"{_sent(health)}, {health.cost.wall:.0f} s", ""
    for grading, characters, wall in (("question", "2.35M", 0.3), ("item", "21.5M", 1.0)):
        slow = ours(scratch, grading, latency=1)
        yield f"Sent, {grading}", _sent(slow), f"at most {characters}"
        if grading == "item":
            yield "In a shared prefix", f"{_shared(slow.prompts):.1%}", "at least 85%"
        over = ratio(slow.cost.wall, health.cost.wall)
        yield f"Wall time over HealthBench's, {grading}", over, f"at most {wall}"

    start = peer(scratch, "bare", "--limit", "1").cost.cpu
    importing = [sys.executable, "-c", _IMPORT_SECONDS]
    imports = statistics.median(float(subprocess.check_output(importing)) for _ in range(5))
    yield "Our imports over a one-question run's CPU", ratio(imports, start), "under 0.05"
    own, inspects = (
        statistics.median(timed(BIN / program, "--help").wall for _ in range(5))
        for program in ("clinical-evals", "inspect")
    )
    yield "clinical-evals --help over inspect --help", ratio(own, inspects), "under 0.5 s"


def _sent(run: Evaluation) -> str:
    return f"{sum(map(len, run.prompts)) / 1e6:.2f}M characters in {len(run.prompts):,} calls"


def _shared(prompts: list[str]) -> float:
    by_answer = defaultdict(list)
    for prompt in prompts:
        by_answer[prompt.rpartition("<criterion ")[0]].append(prompt)
    shared = sum(len(prefix) * len(calls) for prefix, calls in by_answer.items() if calls[1:])
    return shared / sum(map(len, prompts))
