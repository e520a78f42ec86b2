"""Characters, CPU and wall time, beside inspect-evals' HealthBench scorer and a bare task."""

import json
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.processes import JUDGE, Evaluation, Rows, evaluate
from stand_ins.public_data import ANSWERS, HUB, questions, replay

_PEERS = Path(__file__).with_name("peers.py")
_RUBRICS = HUB / "rubrics_all_questions_final_version.json"
_PEER_OPTIONS = ["-T", f"rubrics={_RUBRICS}", "-T", f"answers={ANSWERS['gpt-5']}"]
_IMPORT_SECONDS = (
    "import time; from inspect_ai import eval; start = time.process_time();"
    "import pancanbench_task, precision_evidence_task; print(time.process_time() - start)"
)


def ours(scratch: Path, grading: str, latency: float = 0, copies: int = 1) -> Evaluation:
    data, answers = (_RUBRICS, ANSWERS["gpt-5"]) if copies == 1 else _copied(scratch, copies)
    options = ["-T", f"data={data}", "-T", f"grading={grading}", "-S", f"path={answers}"]
    options += ["--solver", "saved_answers"]
    return evaluate(scratch, replay("gpt-5"), "pancanbench_task", *options, latency=latency)


def measure(scratch: Path) -> Rows:
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--target",
        scratch / "peer",
    ]
    subprocess.run([*map(str, install), "inspect-evals==0.26.*", "backoff"], check=True)

    def peer(name: str, *options: str, latency: float = 0, items_a_call: int = 1) -> Evaluation:
        # As long as the recorded verdicts that our own runs get back.
        reply = json.dumps(
            {"explanation": "Some reasons. " * 13 * items_a_call, "criteria_met": True}
        )
        task = [f"{_PEERS}@{name}", *_PEER_OPTIONS, *options]
        return evaluate(scratch, lambda request: reply, *task, latency=latency)

    health = peer(
        "healthbench", "-T", f"installed_in={scratch / 'peer'}", "-T", f"judge={JUDGE}", latency=1
    )
    yield "HealthBench", f"{_sent(health)}, {health.cost.wall:.0f} s", ""
    for grading, characters, wall in (("question", "2.35M", 0.3), ("item", "21.5M", 1.0)):
        slow = ours(scratch, grading, latency=1)
        yield f"Sent, {grading}", _sent(slow), f"at most {characters}"
        if grading == "item":
            yield "In a shared prefix", f"{_shared(slow.prompts):.1%}", "at least 85%"
        yield (
            f"Wall time over HealthBench's, {grading}",
            _ratio(slow.cost.wall, health.cost.wall),
            f"at most {wall}",
        )
        per_item = f"per_item={grading == 'item'}"
        items, repeats = (1, 2) if grading == "item" else (11, 3)
        pairs = [
            (ours(scratch, grading), peer("bare", "-T", per_item, items_a_call=items))
            for _ in range(repeats)
        ]
        cpu = [statistics.fmean(r.cost.cpu for r in runs) for runs in zip(*pairs, strict=True)]
        yield f"CPU over the bare task's, {grading}", _ratio(cpu[0], cpu[1]), "at most 1.15"
        once, tenfold = pairs[0][0], ours(scratch, grading, copies=10)
        sizes = tenfold.log.stat().st_size / 1e6, once.log.stat().st_size / 1e6
        yield f"Ten times: time, {grading}", _ratio(tenfold.cost.wall, once.cost.wall), "at most 11"
        yield f"Ten times: log size, {grading}", _ratio(*sizes, unit="MB"), "at most 11"
        yield f"Ten times: memory, {grading}", f"{tenfold.cost.megabytes:.0f} MB", "under 600 MB"

    start = peer("bare", "--limit", "1").cost.cpu
    imports = [
        float(subprocess.check_output([sys.executable, "-c", _IMPORT_SECONDS])) for _ in range(5)
    ]
    yield (
        "Our imports over a one-question run's CPU",
        _ratio(statistics.median(imports), start),
        "under 0.05",
    )


def _sent(run: Evaluation) -> str:
    return f"{sum(map(len, run.prompts)) / 1e6:.2f}M characters in {len(run.prompts):,} calls"


def _ratio(top: float, bottom: float, unit: str = "s") -> str:
    return f"{top / bottom:.2f} ({top:.1f} {unit} / {bottom:.1f} {unit})"


def _shared(prompts: list[str]) -> float:
    by_answer = defaultdict(list)
    for prompt in prompts:
        by_answer[prompt.rpartition("<criterion ")[0]].append(prompt)
    shared = sum(len(prefix) * len(calls) for prefix, calls in by_answer.items() if calls[1:])
    return shared / sum(map(len, prompts))


def _copied(scratch: Path, copies: int) -> tuple[Path, Path]:
    answers = {
        row["question_id"]: row["responses"] for row in json.loads(ANSWERS["gpt-5"].read_bytes())
    }
    rows = [
        question | {"question_number": 1000 * copy + number, "responses": answers[f"Q{number}"]}
        for copy in range(copies)
        for question in questions()
        if (number := question["question_number"])
    ]
    (file := scratch / "copies.json").write_text(json.dumps(rows))
    return file, file
