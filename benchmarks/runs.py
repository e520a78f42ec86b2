"""GPT-5's published answers, graded by this suite or by one of its peers."""

import json
from pathlib import Path

from benchmarks.processes import Evaluation, evaluate
from stand_ins.public_data import ANSWERS, HUB, questions, replay

_PEERS = Path(__file__).with_name("peers.py")
_RUBRICS = HUB / "rubrics_all_questions_final_version.json"
# As long as the recorded verdicts that our own runs get back.
_PEERS_REPLY = json.dumps({"explanation": "Some reasons. " * 13, "criteria_met": True})


def ours(scratch: Path, grading: str, latency: float = 0, copies: int = 1) -> Evaluation:
    data, answers = (_RUBRICS, ANSWERS["gpt-5"]) if copies == 1 else _copied(scratch, copies)
    options = ["-T", f"data={data}", "-T", f"grading={grading}", "-S", f"path={answers}"]
    options += ["--solver", "saved_answers"]
    return evaluate(scratch, replay("gpt-5"), "pancanbench_task", *options, latency=latency)


def peer(scratch: Path, name: str, *options: str, latency: float = 0) -> Evaluation:
    task = [f"{_PEERS}@{name}", "-T", f"rubrics={_RUBRICS}", "-T", f"answers={ANSWERS['gpt-5']}"]
    return evaluate(scratch, lambda request: _PEERS_REPLY, *task, *options, latency=latency)


def ratio(top: float, bottom: float, unit: str = "s") -> str:
    return f"{top / bottom:.2f} ({top:.3g} {unit} / {bottom:.3g} {unit})"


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
