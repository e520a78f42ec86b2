"""What two runs can be compared on, when questions or documents were added in between."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run, differing_settings
from clinical_evals.sources.same_work import WorkList
from clinical_evals.sources.source import Citation


class SharedQuestions(NamedTuple):
    """Two runs cut down to the questions that both were asked, under the first run's ids."""

    a: Run
    b: Run
    added: Run
    """The first run, on the questions that only it was asked."""
    dropped: list[str]
    """The ids of the questions that only the second run was asked."""
    edited: list[str]
    """The ids of the shared questions whose wording or rubric differs."""
    differing_settings: dict[str, tuple[str, str]]
    """What keeps the runs from being comparable even on these questions."""


def share_questions(a: Run, b: Run) -> SharedQuestions:
    ours, theirs = ({result.id: result for result in run.results} for run in (a, b))
    ids = _match_ids(a, b)
    edited = [
        new
        for old, new in ids.items()
        if old in theirs and new in ours and _content(theirs[old], b) != _content(ours[new], a)
    ]
    differing = differing_settings(a, b)
    if ids and not edited:
        differing.pop("data", None)
    if "library" in differing and not _read_a_source_differently(a, b):
        del differing["library"]
    shared = set(ids.values())
    return SharedQuestions(
        a=a.only(shared),
        b=_renumber(b.only(ids), ids),
        added=a.only(a.asked.keys() - shared),
        dropped=[id for id in b.asked if id not in ids],
        edited=edited,
        differing_settings=differing,
    )


def _match_ids(a: Run, b: Run) -> dict[str, str]:
    """A's id for each of B's questions that it has. A new row shifts the numbers of the rest."""
    ours, theirs = ({result.id: result.question for result in run.results} for run in (a, b))
    ids = {id: id for id, text in theirs.items() if ours.get(id) == text}
    moved = {text: id for id, text in ours.items() if id not in ids}
    for id, text in theirs.items():
        if id not in ids and text in moved:
            ids[id] = moved.pop(text)
    unmatched = a.asked.keys() - ids.values()  # reworded, or never reached by an unfinished run
    return ids | {id: id for id in b.asked if id in unmatched and id not in ids}


def _content(result: Result, run: Run) -> object:
    return (
        result.question,
        run.preamble,
        [(item.id, item.text, item.points) for item in result.items],
    )


def _renumber(run: Run, ids: Mapping[str, str]) -> Run:
    return dataclasses.replace(
        run,
        results=[dataclasses.replace(result, id=ids[result.id]) for result in run.results],
        asked={ids[id]: columns for id, columns in run.asked.items()},
    )


def _read_a_source_differently(a: Run, b: Run) -> bool:
    """Whether the two libraries differ in a source that both runs cite."""
    works, documents = WorkList[Citation](), defaultdict(set)
    for run in (a, b):
        whole_library = run.settings()["library"]  # where a log has no hash for each document
        for source in (source for result in run.results for source in result.sources):
            document = (source.document_hash or whole_library) if source.from_library else None
            documents[works.add(source.not_looked_up())].add(document)
    return any(len(versions) > 1 for versions in documents.values())
