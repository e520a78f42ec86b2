"""Samples of a run that was stopped or killed."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.event import Event
from inspect_ai.log import EvalSample, resolve_sample_attachments
from inspect_ai.model import ChatMessageUser, ModelOutput
from inspect_ai.util import Store, span

_CUT_SHORT = ("CancelledError(", "Cancelled(", "Sample terminated by operator during recovery")


async def set_durably(store: Store, key: str, value: object) -> None:
    async with span("keep"):  # the end of a span writes store changes to disk
        store.set(key, value)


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
