"""A task's questions as a file to fill in, which `saved_answers` then reads."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clinical_analysis.commands.options import task_plan
from clinical_analysis.output.files import OutputFile
from clinical_analysis.output.forms import write_form

_HEADER = ("question_id", "question", "answer")
_INSTRUCTIONS = (
    "Ask each question in a new conversation. Put the whole answer, with its references, in the "
    "yellow cell beside it.",
    "Double-click the cell before you paste. Otherwise the answer's lines are spread over the "
    "rows below it.",
    "An empty cell counts as unanswered.",
    "If the product shows its sources apart from the answer, add a column called 'sources', with "
    "one link or reference on each line of the cell.",
    "A cell holds at most 32,767 characters. For longer answers, use a .jsonl file.",
)


def questions(task: str, output: str | Path, task_args: Mapping[str, Any] | None = None) -> int:
    """Write the questions with an empty `answer` and no rubric, and return how many there are."""
    file = OutputFile(output, "questions", [".xlsx", ".csv", ".jsonl"])
    plan = task_plan(task, task_args)
    rows = [(str(sample.id), str(sample.input), "") for sample in plan.questions.asked]
    notes, benchmark = list(_INSTRUCTIONS), plan.benchmark
    if plan.provenance().licence == benchmark.licence:  # or the questions are not its own
        notes += [f"The questions are from {benchmark.credit}", benchmark.licence]
    with file.writing() as path:
        if path.suffix.lower() == ".jsonl":
            entries = (dict(zip(_HEADER, row, strict=True)) for row in rows)
            text = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
            path.write_text(text, encoding="utf-8", errors="backslashreplace")
        else:
            write_form(path, "Answers", [_HEADER, *rows], (14, 60, 110), "answer", notes)
    return len(rows)
