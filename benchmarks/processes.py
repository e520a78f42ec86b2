"""Timing whole commands against a judge on loopback."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from inspect_ai.log import read_eval_log

from stand_ins.providers import Providers
from stand_ins.public_data import ROOT

Rows = Iterator[tuple[str, str, str]]

BIN = Path(sys.executable).parent
JUDGE = "openai/gpt-5.5"

# A child's peak memory starts at its parent's, so a small process stands between.
_METER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True);"
    "u = resource.getrusage(resource.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss)"
)


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


class Evaluation(NamedTuple):
    cost: Cost
    prompts: list[str]
    log: Path


def timed(*command: object, environment: dict[str, str] | None = None) -> Cost:
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-c", _METER, *map(str, command)],
        cwd=ROOT,
        env=os.environ | (environment or {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    cpu, peak = map(float, done.stdout.split())
    return Cost(time.monotonic() - started, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3))


def evaluate(
    scratch: Path,
    reply: Callable[[Any], str],
    *options: object,
    latency: float = 0,
) -> Evaluation:
    def slow(request: Any) -> str:
        time.sleep(latency)
        return reply(request)

    folder = scratch / f"logs-{time.monotonic_ns()}"
    settings = ["--model-role", f"grader={JUDGE}", "--log-dir", folder, "--display", "plain"]
    with Providers(slow) as server:
        cost = timed(BIN / "inspect", "eval", *options, *settings, environment=server.environment)
    (log,) = folder.iterdir()
    header = read_eval_log(str(log), header_only=True)
    if header.status != "success" or not header.results or not server.requests:
        raise RuntimeError(f"The run failed: {header.error}")
    coverage = (score.metrics.get("graded") for score in header.results.scores)
    if any(graded and graded.value < 1 for graded in coverage):
        raise RuntimeError("The run left questions ungraded.")
    return Evaluation(cost, [request.text for request in server.requests], log)
