"""The files for a paper. A leaderboard's files begin with its number."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import read_eval_log_samples

from clinical_analysis.output.files import write_csv
from clinical_analysis.output.table import Table
from clinical_analysis.render.repeat import repeat_script
from clinical_analysis.render.section import Section
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import model_calls
from clinical_evals.keys import without_keys

_Row = Mapping[str, Any]
# The line that opens a judge's material, as in <question-0123456789abcdef>.
_MATERIAL = re.compile(r"^<[\w-]+-[0-9a-f]{16}>$", re.M)


def write_bundle(folder: Path, sections: Sequence[Section]) -> None:
    methods = []
    for position, section in enumerate(sections, 1):
        about = section.board.model_dump(include={"release", "measure", "scale", "caveat"})
        about |= {"benchmark": section.board.title, "about": section.stamp}
        for name, rows in _rows(section).items():
            table = Table.from_rows(name, (dict(_flatten({**row, **about})) for row in rows))
            if table.rows:
                write_csv(folder / f"{position}-{name}.csv", [table.columns, *table.rows])
        for rank, run in enumerate(section.runs, 1):
            name = f"{rank}-" + re.sub(r"[^\w.]+", "-", run.system)[:50].strip("-.")
            _write_prompts(folder / "prompts", f"{position}-{name}", run)
            if run.system in section.cards:
                _write(folder / f"{position}-card-{name}.md", section.cards[run.system] + "\n")
        licence = section.runs[0].benchmark.licence
        methods += [f"Leaderboard {position}: {section.stamp}", section.methods, licence]
    write_figures(folder, sections)
    _write(folder / "methods.txt", "\n\n".join(filter(None, methods)) + "\n")
    runs = [run for section in sections for run in section.runs]
    _write(folder / "repeat.sh", repeat_script(runs, sections[0].board.by))


def write_figures(folder: Path, sections: Sequence[Section]) -> None:
    for position, section in enumerate(sections, 1):
        for name, figure in section.figures.items():
            _write(folder / f"{position}-{name}.svg", figure)


def _rows(section: Section) -> dict[str, list[_Row]]:
    """The rows of each table, with the fields of `--json` as their columns."""
    board, check = section.board, section.agreement

    def by_group(field: str) -> list[_Row]:
        return [
            {"system": s.system, "by": board.by, "group": value} | record.model_dump()
            for s in board.standings
            for value, record in getattr(s, field).items()
        ]

    # The bundle is published, and a log's place and a note's remedy can hold local paths.
    left_out = {"groups", "missed_items", "log", "caveats"}
    return {
        "leaderboard": [
            {"system": s.system, "headline": s.headline}
            | s.model_dump(exclude=left_out)
            | {"notes": [note.fact for note in s.caveats]}
            for s in board.standings
        ],
        "groups": by_group("groups"),
        "missed-items": by_group("missed_items"),
        "comparisons": [{"a": p.a, "b": p.b} | p.model_dump() for p in board.pairs],
        "published": [{"system": name} | s.model_dump() for name, s in section.published.items()],
        "agreement": [pair.model_dump() for pair in check.pairs] if check else [],
        "corrected": [s.model_dump(exclude=left_out) for s in check.systems] if check else [],
        "gap-differences": [gap.model_dump() for gap in check.gap_differences] if check else [],
    }


def _flatten(row: _Row, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in row.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield f"{prefix}{name}", "; ".join(value)
        elif value is not None:
            is_unknown = isinstance(value, float) and math.isnan(value)
            yield f"{prefix}{name}", None if is_unknown else value


def _write_prompts(folder: Path, name: str, run: Run) -> None:
    """Write every call, and one whole prompt for each wording: the log's, and never today's."""
    calls, examples = [], {}
    for sample in read_eval_log_samples(
        run.header.location, all_samples_required=False, resolve_attachments=True
    ):
        for scorer, call in model_calls(sample.events):
            caller, sent = scorer or "system", _describe_call(call)
            place = {"question_id": str(sample.id), "epoch": sample.epoch, "caller": caller}
            calls.append(place | sent)
            parts = [f"======== {caller}, on question {sample.id} ========"]
            parts += [f"[tool {tool}]\n{told}" for tool, told in sent["tools"].items()]
            parts += [f"[{message['role']}]\n{message['text']}" for message in sent["messages"]]
            examples[_wording(call, is_judge=bool(scorer))] = "\n\n".join(parts)
    head = f"Prompts of {run.system}. Calls that were made outside Inspect are not in its log."
    _write(folder / f"{name}.txt", without_keys("\n\n".join([head, *examples.values()])) + "\n")
    _write(folder / f"{name}.jsonl", without_keys("".join(f"{json.dumps(c)}\n" for c in calls)))


def _describe_call(call: ModelEvent) -> dict[str, Any]:
    # A message's `text` would put a line break, which was not sent, between its parts.
    texts = ("".join(p.text for p in m.content_list if p.type == "text") for m in call.input)
    return {
        "model": call.model,
        "served_as": call.output.model,
        "time": call.timestamp.isoformat(timespec="seconds"),
        "messages": [{"role": m.role, "text": t} for m, t in zip(call.input, texts, strict=True)],
        "tools": {tool.name: tool.description for tool in call.tools},
    }


def _wording(call: ModelEvent, is_judge: bool) -> tuple[str, ...]:
    """The part of a prompt that stays the same from one question to the next."""
    if is_judge:
        return (_MATERIAL.split(call.input[0].text)[0],)
    told = (message.text for message in call.input if message.role == "system")
    return (call.model, *told, *(tool.name for tool in call.tools))


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
