"""Taking keys out of a sample's transcript, where Inspect records providers' errors in full."""

import json

from inspect_ai.log import transcript
from inspect_ai.solver import TaskState

from clinical_evals.errors import without_keys


async def clean_up(state: TaskState) -> None:
    """A task's `cleanup`, for samples that are cancelled or never scored."""
    scrub_keys()


def scrub_keys() -> None:
    for event in transcript().events:
        if event.event == "error":
            _scrub(event.error, "message")
        elif event.event == "model" and event.error:
            _scrub(event, "error")
            if event.call:
                event.call.response = json.loads(without_keys(json.dumps(event.call.response)))


def _scrub(failure: object, message: str) -> None:
    said = getattr(failure, message)
    if without_keys(said) != said:
        # The coloured traceback wraps lines, and with them keys, so it cannot be searched.
        plain = without_keys(getattr(failure, "traceback", None) or "")
        cleaned = {message: without_keys(said), "traceback": plain, "traceback_ansi": plain}
        for name, text in cleaned.items():
            setattr(failure, name, text)
