"""Answers that were made elsewhere."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from inspect_ai.log import transcript
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver

from clinical_evals.errors import InputError, some
from clinical_evals.files.tables import Row, json_row, plain_id, question_key, read_table
from clinical_evals.files.text import user_path
from clinical_evals.records import Record
from clinical_evals.source import Source, cite, source_in
from clinical_evals.undocumented.registration import component

_OUR_COLUMNS = {
    *("question_id", "question_number", "question", "question_text"),
    *("answer", "responses", "system", "sources"),
}


class SavedAnswer(Record):
    place: str
    system: str
    question: str | None
    answer: str | None
    sources: tuple[Source, ...]
    columns: dict[str, str]


class SavedAnswers(Record):
    system: str
    by_question: dict[str, SavedAnswer]

    def check_against(self, questions: Mapping[str, str]) -> None:
        """Refuse answers that do not belong to these questions, which are given by id."""
        asked = {question_key(id): _words(text) for id, text in questions.items()}
        for key, saved in self.by_question.items():
            if key not in asked:
                raise InputError(
                    f"{saved.place}: the data has no question {key}. Its ids are "
                    f"{some(questions, 3)}. Correct the id, or remove the row."
                )
            given = _words(saved.question or "")
            # Wording drifts between releases, so only a clearly different question is refused.
            if given and (own := _overlap(given, asked[key])) < 0.8:
                best = max(asked, key=lambda other: _overlap(given, asked[other]))
                elsewhere = _overlap(given, asked[best]) > max(0.7, own + 0.15)
                if elsewhere or own < 0.25:
                    raise InputError(
                        f"{saved.place}: the answer is filed under question {key}, but its "
                        f"question text is {f'that of {best}' if elsewhere else 'another one'}: "
                        f"{saved.question!r:.100}. Correct the id."
                    )


@solver
@component
def saved_answers(path: str | Path, system: str | None = None) -> Solver:
    """Grade answers from a file. No model is called.

    Args:
        path: A table with `question_id` and `answer`, or a file in the PanCanBench authors' layout.
        system: Whose answers to take if the file has several; otherwise a name for them.
    """
    answers = read_saved_answers(path, system)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        saved = answers.by_question.get(question_key(state.sample_id))
        state.output = ModelOutput.from_content(answers.system, (saved and saved.answer) or "")
        state.messages.append(state.output.message)
        # The viewer's transcript shows only events, and there was no model call.
        transcript().info(state.output.completion or "(no answer)", source="Saved answer")
        if saved and saved.sources:
            cite(state, saved.sources)
        if saved and saved.columns:
            state.metadata["columns"] = saved.columns | state.metadata.get("columns", {})
        return state

    return solve


def read_saved_answers(path: str | Path, system: str | None = None) -> SavedAnswers:
    file = user_path(path)
    rows = read_table(file, ["question_id|question_number", "answer|responses"])
    entries = [entry for row in rows for entry in _entries(row)]
    systems = sorted({saved.system for _, saved in entries})
    if "" in systems and len(systems) > 1:
        place = next(saved.place for _, saved in entries if not saved.system)
        raise InputError(f"{place}: system is empty here, but not in other rows. Fill it in.")
    if systems != [""] and (system not in systems if system else len(systems) != 1):
        raise InputError(
            f"{file} has answers from {some(systems, 30) or 'no system'}. "
            "Choose one of them with -S system=NAME."
        )
    name = system or systems[0] or file.stem
    by_question: dict[str, SavedAnswer] = {}
    for key, saved in entries:
        if saved.system in ("", name) and by_question.setdefault(key, saved) is not saved:
            raise InputError(
                f"{saved.place}: question {key} already has an answer ({by_question[key].place}). "
                "Keep one, or tell them apart in a system column."
            )
    return SavedAnswers(system=name, by_question=by_question)


def _entries(row: Row) -> Iterator[tuple[str, SavedAnswer]]:
    cells = row.cells
    key = question_key(cells.get("question_id", cells.get("question_number")))
    if not key:
        raise InputError(f"{row.place}: question_id is empty. Fill it in, or remove the row.")
    responses = cells.get("responses", {plain_id(cells.get("system")): cells.get("answer")})
    if not isinstance(responses, dict):
        raise InputError(f'{row.place}: responses should look like {{"system": "answer"}}.')
    question = cells.get("question") or cells.get("question_text")
    common = {"place": row.place, "question": question, "sources": _sources(row)}
    common["columns"] = row.labels(besides=_OUR_COLUMNS)
    for system, answer in responses.items():
        text = None if answer != answer else answer  # pandas writes a missing answer as NaN
        yield key, Row(row.place, {**common, "system": system, "answer": text}).parse(SavedAnswer)


def _sources(row: Row) -> list[Source]:
    listed: Any = row.cells.get("sources") or []
    try:
        listed = json.loads(listed) if isinstance(listed, str) else listed
    except (RecursionError, ValueError):
        listed = None
    if not isinstance(listed, list):
        raise InputError(
            f'{row.place}: sources should be a JSON list such as [{{"title": "...", "pmid": "1"}}].'
        )
    return [
        source_in(json_row(f"{row.place}, source {number}", entry))
        for number, entry in enumerate(listed, 1)
    ]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / len(one | other)
