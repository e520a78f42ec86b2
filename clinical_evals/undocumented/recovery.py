"""Logs and samples of a run that was stopped or killed."""

import re
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from inspect_ai.event import Event
from inspect_ai.log import EvalLog, EvalSample, resolve_sample_attachments
from inspect_ai.model import ChatMessageUser, ModelOutput
from inspect_ai.util import Store, span

_CUT_SHORT = ("CancelledError(", "Cancelled(", "Sample terminated by operator during recovery")
_TIMED_JSON = r"\d{4}-\d\d-\d\dT\d\d[:-]\d\d[:-]\d\d.*\.json"  # 2026-01-31T09-30-00_run.json

on_set_durably = ContextVar[Callable[[str, Any], None] | None]("on_set_durably", default=None)
"""Outside a run Inspect saves no change to a store, so whoever scores a log can be told of it."""


async def set_durably(store: Store, key: str, value: object) -> None:
    async with span("keep"):  # the end of a span writes store changes to disk
        store.set(key, value)
    if tell := on_set_durably.get():
        tell(key, value)


def first_set_in(events: Sequence[Event], keys: Sequence[str]) -> dict[str, Any]:
    """What `set_durably` first stored. After a kill, Inspect recovers events but not the store."""
    return {
        change.path[1:]: change.value
        for event in events
        if event.event == "store"
        for change in event.changes
        if change.op == "add" and change.path[1:] in keys
    }


def restore_store(sample: EvalSample, keys: Sequence[str]) -> None:
    if first_set_in(sample.events, keys).keys() - sample.store.keys():
        sample.store = first_set_in(resolve_sample_attachments(sample).events, keys) | sample.store


def is_listed(location: str) -> bool:
    """Whether Inspect finds a log of this name in its folder. A JSON log must begin with a time."""
    name = location.replace("\\", "/").rpartition("/")[2]
    return name.endswith(".eval") or bool(re.fullmatch(_TIMED_JSON, name))


def can_be_recovered(log: EvalLog) -> bool:
    """Whether `inspect log recover` may find more samples. It reads no JSON log."""
    has_buffer = log.location.endswith(".eval") and log.eval.config.log_realtime is not False
    return log.status == "started" and has_buffer and not log.location.endswith("-recovered.eval")


def was_cut_short(sample: EvalSample) -> bool:
    """Only the error's wording tells a sample that was stopped from one whose solver crashed."""
    return sample.error is not None and sample.error.message.startswith(_CUT_SHORT)


def reinstate(sample: EvalSample, answer: str) -> None:
    """Make a sample that was stopped while being graded one that `eval-retry` keeps."""
    sample.error = None
    # With no call by the solver, Inspect's recovery takes the judge's reply for the output.
    if any("judge" in (message.metadata or {}) for message in sample.messages):
        sample.output = ModelOutput.from_content("", answer)
        sample.messages = [ChatMessageUser(content=str(sample.input)), sample.output.message]
