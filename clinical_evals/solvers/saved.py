"""Answers that were made elsewhere."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from inspect_ai.log import transcript
from inspect_ai.model import Content, ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver

from clinical_evals.answers.source import cite
from clinical_evals.errors import InputError, some
from clinical_evals.files.tables import question_key, read_table
from clinical_evals.files.text import user_path
from clinical_evals.records import Record
from clinical_evals.registration import component
from clinical_evals.solvers.saved_rows import REQUIRED, SavedAnswer, answers_in

logger = logging.getLogger(__name__)


class SavedAnswers(Record):
    system: str
    by_question: dict[str, SavedAnswer]
    warnings: tuple[str, ...]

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
        path: A table with `question_id` and `answer`, or the results of a provider's batch.
        system: Whose answers to take if the file has several; otherwise a name for them.
    """
    answers = read_saved_answers(path, system)
    for warning in answers.warnings:
        logger.warning(warning)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        saved = answers.by_question.get(question_key(state.sample_id))
        content: str | list[Content] = ([*saved.blocks] or saved.answer or "") if saved else ""
        state.output = ModelOutput.from_content(answers.system, content)
        state.messages.append(state.output.message)
        # The viewer's transcript shows only events, and there was no model call.
        absent = f"(no answer: {saved.failure})" if saved and saved.failure else "(no answer)"
        transcript().info(state.output.completion or absent, source="Saved answer")
        if saved and saved.sources:
            cite(state, saved.sources)
        if saved and saved.columns:
            state.metadata["columns"] = saved.columns | state.metadata.get("columns", {})
        return state

    return solve


def read_saved_answers(path: str | Path, system: str | None = None) -> SavedAnswers:
    file = user_path(path)
    entries = [saved for row in read_table(file, REQUIRED) for saved in answers_in(row)]
    systems = sorted({saved.system for saved in entries})
    if "" in systems and len(systems) > 1:
        place = next(saved.place for saved in entries if not saved.system)
        raise InputError(f"{place}: system is empty here, but not in other rows. Fill it in.")
    if systems != [""] and (system not in systems if system else len(systems) != 1):
        raise InputError(
            f"{file} has answers from {some(systems, 30) or 'no system'}. "
            "Choose one of them with -S system=NAME."
        )
    name = system or systems[0] or file.stem
    by_question = _by_question([saved for saved in entries if saved.system in ("", name)])
    warnings = _warnings(file, list(by_question.values()))
    return SavedAnswers(system=name, by_question=by_question, warnings=warnings)


def _by_question(entries: list[SavedAnswer]) -> dict[str, SavedAnswer]:
    """A request that failed may have been sent again, and its result added to the file."""
    answered: dict[str, SavedAnswer] = {}
    for saved in entries:
        if not saved.failure and (first := answered.setdefault(saved.key, saved)) is not saved:
            raise InputError(
                f"{saved.place}: question {saved.key} already has an answer ({first.place}). "
                "Keep one, or tell them apart in a system column."
            )
    return {saved.key: saved for saved in entries} | answered


def _warnings(file: Path, entries: list[SavedAnswer]) -> tuple[str, ...]:
    """Each note once, with the questions that it is about, and then the failures."""
    keys: dict[str, list[str]] = {}
    for saved in entries:
        for note in saved.notes:
            keys.setdefault(note, []).append(saved.key)
    warnings = [f"{file}, question {some(about)}: {note}." for note, about in keys.items()]
    if failed := [saved for saved in entries if saved.failure]:
        reasons = some((f"question {saved.key}: {saved.failure}" for saved in failed), 3)
        warnings.append(
            f"{file}: {len(failed)} of {len(entries)} requests failed or were cut off, and count "
            f"as unanswered ({reasons}). Send them again, and add the results to the file."
        )
    return tuple(warnings)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / len(one | other)
