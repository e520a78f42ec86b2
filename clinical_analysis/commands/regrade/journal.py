"""Each verdict on disk as it arrives, so that a regrading that dies is not paid for twice."""

import contextlib
import os
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Self

from inspect_ai.log import EvalSample
from inspect_ai.solver import TaskState
from pydantic import JsonValue, ValidationError

from clinical_analysis.commands.regrade.judges import judges_in
from clinical_analysis.commands.regrade.work import Work
from clinical_analysis.output.terminal import warn
from clinical_evals.answers.answer import Answer
from clinical_evals.errors import InputError
from clinical_evals.judging.ledger import drop_votes, return_votes
from clinical_evals.judging.verdicts import Grading, Verdict, Vote
from clinical_evals.lookup.cache import cache_folder
from clinical_evals.records import Record, fingerprint
from clinical_evals.scoring.sample_store import LOOKED_UP, statuses


class _Entry(Record):
    """A line: a scorer's vote on a criterion, or else a value of the sample's store."""

    sample: str
    key: str
    scorer: str = ""
    vote: Vote | None = None
    value: JsonValue = None


class Journal:
    """It is in the cache folder, since a log may be remote, or on the disk that is full."""

    def __init__(self, eval_id: str, work: Work) -> None:
        self.failure: InputError | None = None
        self._work, self._path = work, _path(eval_id, work)
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self._file: int | None = None

    def __enter__(self) -> Self:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            lines = self._path.read_bytes().splitlines()
        except OSError as error:
            warn(
                f"No journal can be kept ({error}), so a kill would lose the new verdicts. Set "
                "CLINICAL_EVALS_CACHE_DIR to a folder that can be written."
            )
            return self
        for line in lines:
            with contextlib.suppress(ValidationError):  # the line that a kill or full disk cut
                entry = _Entry.model_validate_json(line)
                self._entries[entry.sample].append(entry)
        if votes := sum(bool(e.vote) for entries in self._entries.values() for e in entries):
            warn(f"Going on from {votes} verdicts of an earlier attempt, in {self._path}.")
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            is_empty = not os.fstat(self._file).st_size
            os.close(self._file)
            if is_empty:
                self.delete()

    def add_vote(self, state: TaskState, scorer: str, criterion: str, vote: Vote) -> None:
        if vote.met is not None:
            sample = _name(state.sample_id, state.epoch, state.output.completion)
            self._add(_Entry(sample=sample, key=criterion, scorer=scorer, vote=vote))

    def add_value(self, sample: EvalSample, key: str, value: JsonValue) -> None:
        self._add(_Entry(sample=_name_of(sample), key=key, value=value))

    def replay(self, sample: EvalSample) -> None:
        """Bring the sample's store to where the earlier attempts left it."""
        looking_up = [name for name, r in self._work.routines.items() if r.description.looks_up]
        for entry in self._entries.pop(_name_of(sample), []):
            if entry.vote:
                return_votes(sample, _grading_with(entry.scorer, entry.key, entry.vote))
                continue
            earlier = sample.store.get(entry.key)
            if entry.key == LOOKED_UP and earlier and _found(earlier) != _found(entry.value):
                drop_votes(sample, looking_up)  # they were given while a source was down
            sample.store[entry.key] = entry.value

    def hand_on(self, eval_id: str) -> None:
        """Let a plain regrading of an unfinished new log go on from here too."""
        with contextlib.suppress(OSError):  # this journal is still there for the same command
            shutil.copy(self._path, _path(eval_id, self._work._replace(afresh=frozenset())))

    def delete(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()

    def _add(self, entry: _Entry) -> None:
        if self._file is None:
            return
        # A line begins with its break, so that one which was cut spoils no other.
        line = f"\n{entry.model_dump_json(exclude_defaults=True)}".encode()
        try:
            while line:
                line = line[os.write(self._file, line) :]
        except OSError as error:
            self.failure = InputError(
                f"{self._path} cannot be written ({error}), so no more judges were asked. Make "
                "room and run the command again: it goes on from the verdicts that it had."
            )
            raise self.failure from None


def _path(eval_id: str, work: Work) -> Path:
    """Named after all that decides a verdict, so that no other grading reads it."""
    judges = {
        role: [
            (judge.name, judge.settings, judge.searches, config.base_url)
            for judge, config in zip(panel, judges_in(work.roles, role), strict=True)
        ]
        for role, panel in work.panels.items()
    }
    scorers = {
        name: (work.wordings[name], s.grading, s.evidence, s.library.sha256 if s.library else None)
        for name, s in ((name, routine.description) for name, routine in work.routines.items())
    }
    name = fingerprint(eval_id, judges, scorers, sorted(work.afresh))
    return cache_folder() / "regrading-v1" / f"{name[:32]}.jsonl"


def _name_of(sample: EvalSample) -> str:
    return _name(sample.id, sample.epoch, sample.output.completion)


def _name(id: str | int, epoch: int, answer: str) -> str:
    """With the answer, since a log that was edited keeps its id."""
    return fingerprint(id, epoch, answer)[:16]


def _found(stored: object) -> object:
    return statuses(Answer.model_validate(stored))


def _grading_with(scorer: str, criterion: str, vote: Vote) -> Grading:
    verdict = Verdict(id=criterion, text="", met=vote.met, votes=(vote,))
    return Grading(scorer=scorer, judges=(), instructions="", answer=Answer(), verdicts=(verdict,))
