"""The solver that grades answers from a file."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from inspect_ai.log import transcript
from inspect_ai.model import Content, ModelName, ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver

from clinical_evals.answers.answer import Answer, answer_in
from clinical_evals.answers.attached import attach, attach_retrieved
from clinical_evals.files.tables import Row, question_key, read_table
from clinical_evals.files.text import user_path
from clinical_evals.problems import InputError, Note, Severity, join_truncated
from clinical_evals.records import Record
from clinical_evals.registration import component, records_whole_paths
from clinical_evals.solvers.saved.misreadings import (
    find_misreadings,
    infer_first_marker,
    is_plain_prose,
)
from clinical_evals.solvers.saved.rows import REQUIRED, SavedAnswer, answers_in
from clinical_evals.solvers.saved.sources import read_sources

logger = logging.getLogger(__name__)

FirstMarker = int | str | None
"""The marker of a list's first source, or None to infer it. A command line may give text."""

# As in UGT1A1*28/*28, which Markdown would set in italics.
_ALLELES_STAR = re.compile(r"(?<=[\w/])\*(?=\w)")


@records_whole_paths
@solver
@component
def saved_answers(
    path: str | Path, system: str | None = None, first_marker: int | None = None
) -> Solver:
    """Grade answers from a file. No model is called.

    Args:
        path: A table with `question_id` and `answer`, or the results of a provider's batch.
        system: Whose answers to take if the file has several; otherwise a name for them.
        first_marker: The marker of each row's first source, 0 or 1. By default it is inferred.
    """
    answers = read_saved_answers(path, system, first_marker)
    notes = answers.notes()
    if serious := [str(note) for note in notes if note.severity is Severity.SERIOUS]:
        raise InputError(f"{path}: {' '.join(serious)}")
    for note in notes:
        logger.warning(f"{path}: {note}")

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        # A preflight cannot see this solver inside another, and then this is the only check.
        if saved := answers.by_question.get(question_key(state.sample_id)):
            _check_wording(saved, {saved.key: _words(state.input_text)})
        answers.play(state)
        return state

    return solve


class SavedAnswers(Record):
    """One system's answers, from a file or an endpoint."""

    system: str
    by_question: dict[str, SavedAnswer]
    first_marker: int

    def fill(self, state: TaskState) -> None:
        """Put the saved answer to the sample's question, and what came with it, in the state."""
        saved = self.by_question.get(question_key(state.sample_id))
        content: str | list[Content] = ([*saved.blocks] or saved.answer or "") if saved else ""
        state.output = ModelOutput.from_content(self.system, content)
        state.messages.append(state.output.message)
        if failure := saved.failure if saved else "the file has no row for it":
            state.metadata["no_reply"] = failure
        if not saved:
            return
        if saved.sources.only_if_marked:
            attach_retrieved(state.store, enumerate(saved.sources.numbered, self.first_marker))
        else:
            attach(state, saved.sources.numbered, self.first_marker)
        attach_retrieved(state.store, ((None, source) for source in saved.sources.retrieved))
        if saved.columns:
            state.metadata["columns"] = saved.columns | state.metadata.get("columns", {})
        if saved.usage:
            state.metadata["usage"] = dict(saved.usage)
        if saved.expected_sources:
            both = [*state.metadata.get("expected_sources", ()), *saved.expected_sources]
            state.metadata["expected_sources"] = list(dict.fromkeys(both))

    def play(self, state: TaskState) -> None:
        """Fill the state in a run, whose viewer shows the answer only if it is an event too."""
        self.fill(state)
        text = _ALLELES_STAR.sub(r"\\*", state.output.completion)
        absent = f"(no answer: {state.metadata.get('no_reply', 'the reply is empty')})"
        transcript().info(text or absent, source=f"Answer of {self.system}")

    def as_graded(self) -> list[tuple[SavedAnswer, Answer]]:
        """Each row, with its answer as the scorers will read it."""
        return [(saved, self._read(saved)) for saved in self.by_question.values()]

    def notes(self) -> list[Note]:
        """The signs of misreading. To keep a run's start quick, plain prose is not parsed."""
        rows = self.by_question.values()
        read = [(saved, Answer() if is_plain_prose(saved) else self._read(saved)) for saved in rows]
        return find_misreadings(read)

    def _read(self, saved: SavedAnswer) -> Answer:
        state = TaskState(ModelName("none/none"), saved.key, 1, "", messages=[])
        self.fill(state)
        return answer_in(state)

    def check_against(self, questions: Mapping[str, str]) -> None:
        """Refuse answers that do not belong to these questions, which are given by id."""
        asked = {question_key(id): _words(text) for id, text in questions.items()}
        for key, saved in self.by_question.items():
            if key not in asked:
                raise InputError(
                    f"{saved.place}: the data has no question {key}. Its ids are "
                    f"{join_truncated(questions, 3)}. Correct the id, or remove the row."
                )
            _check_wording(saved, asked)


def read_saved_answers(
    path: str | Path, system: str | None = None, first_marker: FirstMarker = None
) -> SavedAnswers:
    """The answers of `system`, or of the file's only system."""
    first, *others = read_systems(path, system, first_marker)
    if others:
        raise _choose_one(path, [answers.system for answers in (first, *others)])
    return first


def read_systems(
    path: str | Path, system: str | None, first_marker: FirstMarker
) -> list[SavedAnswers]:
    """The answers of `system`, or of each system in the file."""
    file = user_path(path)
    by_system: dict[str, list[SavedAnswer]] = {}
    for row in read_table(file, REQUIRED):
        for saved in answers_in(row):
            by_system.setdefault(saved.system, []).append(saved)
    if "" in by_system and len(by_system) > 1:
        place = by_system[""][0].place
        raise InputError(f"{place}: system is empty here, but not in other rows. Fill it in.")
    if "" in by_system:
        by_system = {system or file.stem: by_system[""]}
    if not by_system or (system and system not in by_system):
        raise _choose_one(path, sorted(by_system))
    names = [system] if system else sorted(by_system)
    return [collect_answers(name, by_system[name], first_marker) for name in names]


def collect_answers(
    system: str, rows: list[SavedAnswer], first_marker: FirstMarker
) -> SavedAnswers:
    """Keep a row for each question, settle where markers count from, and parse the sources."""
    if first_marker not in (None, 0, 1, "0", "1"):
        raise InputError(f"first_marker={first_marker} is not valid. Use 0 or 1.")
    answered: dict[str, SavedAnswer] = {}
    for saved in rows:
        if not saved.failure and (earlier := answered.setdefault(saved.key, saved)) is not saved:
            raise InputError(
                f"{saved.place}: question {saved.key} already has an answer ({earlier.place}). "
                "Keep one, or tell them apart in a system column."
            )
    # An answer replaces a failed request that was sent again.
    answers = {saved.key: saved for saved in rows} | answered
    if first_marker is None:
        first, doubts = infer_first_marker(answers.values())
    else:
        first, doubts = int(first_marker), {}
    for key, saved in answers.items():
        lists = Row(saved.place, saved.source_cells)
        sources, remarks = read_sources(lists, saved.answer or "", first)
        signs = [*saved.signs, *(("ambiguous_columns", remark) for remark in remarks)]
        signs += [("first_marker", doubts[key])] if key in doubts else []
        answers[key] = saved.model_copy(update={"sources": sources, "signs": tuple(signs)})
    return SavedAnswers(system=system, by_question=answers, first_marker=first)


def _choose_one(path: str | Path, systems: list[str]) -> InputError:
    return InputError(
        f"{path} has answers from {join_truncated(systems, 30) or 'no system'}. "
        "Choose one of them with -S system=NAME."
    )


def _check_wording(saved: SavedAnswer, asked: Mapping[str, set[str]]) -> None:
    """Refuse a row whose question is clearly another. Wording drifts between releases."""
    given = _words(saved.question or "")
    if not given or given == asked[saved.key]:
        return
    own, is_anothers = _overlap(given, asked[saved.key]), given in asked.values()
    if own >= 0.8 and not is_anothers:
        return
    best = max(asked, key=lambda other: _overlap(given, asked[other]))
    elsewhere = is_anothers or _overlap(given, asked[best]) > max(0.7, own + 0.15)
    if elsewhere or own < 0.25:
        raise InputError(
            f"{saved.place}: the answer is filed under question {saved.key}, but its question "
            f"text is {f'that of {best}' if elsewhere else 'another one'}: "
            f"{saved.question!r:.100}. Correct the id."
        )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / len(one | other)
