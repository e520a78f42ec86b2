"""Precision Evidence Bench's questions and rubric, from the Hub or from a user's files."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from inspect_ai.dataset import Sample

from clinical_evals.answers.source_lists import expected_sources
from clinical_evals.files import hub
from clinical_evals.files.questions import read_labels, refuse_unasked_context, refuse_withdrawn
from clinical_evals.files.tables import plain_id, question_key, read_table
from clinical_evals.files.text import json_nodes, read_bytes, read_json, user_path
from clinical_evals.problems import InputError, Note
from clinical_evals.records import fingerprint
from clinical_evals.tasks.benchmark import Questions
from clinical_evals.tasks.provenance import Data
from precision_evidence_task.rubric import read_rubric

REPOSITORY = "atroposhealth/precision-evidence-bench"
SAMPLE = Path(__file__).parent / "sample"

_QUESTIONS, _RUBRIC, _MANIFEST = "questions.csv", "rubric.json", "MANIFEST.json"
_COLUMNS = ("question_id", "question")
_READ = {*_COLUMNS, "expected_sources"}
# The dataset card does not give the manifest's exact shape.
_SHA256 = re.compile(r'"(?:sha-?256[:=-])?([0-9a-f]{64})"')
_ROW_COUNT = re.compile(r"(?:n|num|total)?_?(?:rows?|questions?)_?(?:count)?", re.IGNORECASE)


def load_questions(data: str | Path | None, revision: str | None) -> Questions:
    """The questions in `data`, with the rubric.json beside them, or else with the Hub's."""
    own = None if data is None else SAMPLE if data == "sample" else user_path(data)
    own_file = user_path(own / _QUESTIONS) if own and own.is_dir() else own
    if own_file and (own_file.parent / _RUBRIC).exists():
        if revision:
            raise InputError(f"-T revision= is for the Hub, but {data} has its own {_RUBRIC}.")
        folder, commit = own_file.parent, None
    else:
        try:
            folder = hub.download(REPOSITORY, revision, [_QUESTIONS, _RUBRIC, _MANIFEST])
        except InputError as error:
            advice = f"Your questions need the official {_RUBRIC}: put it in the same folder. "
            raise InputError(f"{advice if own_file else ''}{error}") from None
        commit = folder.name
    file = own_file or folder / _QUESTIONS
    rubric = read_rubric(folder / _RUBRIC)
    shared = {
        "rubric": [{"id": item.id, "text": item.text} for item in rubric.criteria],
        "rubric_instructions": rubric.instructions,
    }
    samples = list(_read_samples(file, shared))

    published = file == folder / _QUESTIONS
    files = [_RUBRIC, _QUESTIONS] if published else [_RUBRIC]
    unchecked = _check_manifest(folder, files, len(samples) if published else None)
    notes = [] if data == "sample" else list(rubric.notes)
    kind: Literal["release", "sample", "own", "own_questions"]
    if rubric.unofficial:
        kind, release = ("sample" if data == "sample" else "own"), "unofficial rubric"
        fact = f"This {_RUBRIC} is our own wording, not Atropos Health's official rubric."
        notes.append(Note(kind="unofficial_rubric", fact=fact))
    elif commit or not unchecked:
        kind = "release" if published else "own_questions"
        release = "official rubric" if published else "own questions, official rubric"
    else:
        kind, release = "own", "local rubric"
        fact = f"No {_MANIFEST} shows that this {' and '.join(unchecked)} came from the benchmark."
        notes.append(Note(kind="unofficial_rubric", fact=fact))

    loaded = Data(
        origin=REPOSITORY if data is None else str(data),
        commit=commit,
        kind=kind,
        release=release,
        questions=len(samples),
        items=len(rubric.criteria),
        sha256=fingerprint({s.id: s.input for s in samples}, {"audience": "clinician", **shared}),
        notes=tuple(notes),
    )
    return Questions(samples, loaded)


def _read_samples(file: Path, shared: dict[str, Any]) -> Iterator[Sample]:
    """A sample for each question, with the `shared` metadata and its own."""
    places: dict[str, str] = {}
    rows = read_table(file, _COLUMNS)
    refuse_unasked_context(rows, "question", sorted({name for row in rows for name in row.cells}))
    for row in rows:
        refuse_withdrawn(row, used=["question"])
        id, text = plain_id(row.cells["question_id"]), row.cells["question"]
        if not id or not isinstance(text, str) or not text.strip():
            raise InputError(f"{row.place}: question_id or question is empty. Fill in both.")
        if (first := places.setdefault(question_key(id), row.place)) is not row.place:
            raise InputError(f"{row.place}: the id {id} is taken ({first}). Give it another.")
        metadata = shared | {"columns": read_labels(row, row.cells.keys() - _READ)}
        if expected := expected_sources(row):
            metadata["expected_sources"] = expected
        yield Sample(id=id, input=text, metadata=metadata)


def _check_manifest(folder: Path, files: list[str], rows: int | None) -> list[str]:
    """Refuse files that differ from the manifest, and give those of which it says nothing."""
    path = folder / _MANIFEST
    try:
        manifest = read_json(path)
    except InputError:
        return files
    advice = f"Download the files again or, if you changed them on purpose, delete {path}."
    listed = {name: _hashes(manifest, name) for name in files}
    for name, hashes in listed.items():
        if hashes and hashlib.sha256(read_bytes(folder / name)).hexdigest() not in hashes:
            raise InputError(f"{folder / name} does not have the SHA-256 in {_MANIFEST}. {advice}")
    counts = {
        value
        for place, value in json_nodes(manifest)
        if type(value) is int and place and _ROW_COUNT.fullmatch(str(place[-1]))
        if "rubric" not in str(place)
    }
    if rows is not None and counts and rows not in counts:
        raise InputError(f"{path} lists {max(counts)} rows, but there are {rows}. {advice}")
    return [name for name in files if not listed[name]]


def _hashes(manifest: Any, name: str) -> set[str]:
    """The hashes under a key with the file's name, or in an entry that has it as a value."""
    hashes = set[str]()
    for place, value in json_nodes(manifest):
        names = [*place[-1:], *(value.values() if isinstance(value, dict) else ())]
        if place and any(isinstance(n, str) and PurePosixPath(n).name == name for n in names):
            hashes.update(_SHA256.findall(json.dumps(value).lower()))
    return hashes
