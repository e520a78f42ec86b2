"""Keeping keys out of providers' errors, which Inspect prints and records in full."""

import functools
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from inspect_ai.log import transcript
from inspect_ai.model import Model, ModelAPI, ModelCall, ModelOutput
from inspect_ai.solver import TaskState

from clinical_evals.keys import remember_keys, without_keys

_Generate = Callable[..., Awaitable[Any]]


@functools.cache
def keep_keys_out() -> None:
    """From now on, clean each provider's error as it arises, and each warning.

    Afterwards is too late for the terminal, and for the events that outlive a kill. Inspect has
    no hook that sees an error first, or a model that a solver makes for itself.
    """
    generate: _Generate = Model.generate
    make_record = logging.getLogRecordFactory()

    @functools.wraps(generate)
    async def guarded(model: Model, *args: Any, **kwargs: Any) -> Any:
        _guard(type(model.api))
        remember_keys(model.model_args | {"extra_headers": model.config.extra_headers})
        return await generate(model, *args, **kwargs)

    def clean_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if record.levelno >= logging.WARNING:
            record.msg, record.args = _cleaned(record.msg), _cleaned(record.args)
        return record

    setattr(Model, "generate", guarded)  # noqa: B010
    logging.setLogRecordFactory(clean_record)


async def clean_up(state: TaskState) -> None:
    """A task's `cleanup`, for samples that are cancelled or never scored."""
    scrub_keys()


def scrub_keys() -> None:
    """Clean the sample's errors that no provider raised, such as those of a solver's own client."""
    for event in transcript().events:
        if event.event == "error":
            error = event.error
            error.message = without_keys(error.message)
            if (plain := without_keys(error.traceback)) != error.traceback:
                # The coloured traceback wraps lines, and with them keys, so it cannot be searched.
                error.traceback = error.traceback_ansi = plain


@functools.cache
def _guard(provider: type[ModelAPI]) -> None:
    """On the class, since a copy of an instance would go on calling the original's method."""
    generate: _Generate = provider.generate

    @functools.wraps(generate)
    async def cleaned(api: ModelAPI, *args: Any, **kwargs: Any) -> Any:
        remember_keys({"api_key": api.api_key})  # a hook may have changed it
        try:
            result = await generate(api, *args, **kwargs)
        except Exception as error:
            _clean_error(error)
            raise
        _clean_result(*result if isinstance(result, tuple) else (result, None))
        return result

    setattr(provider, "generate", cleaned)  # noqa: B010


def _clean_result(output: ModelOutput | Exception, call: ModelCall | None) -> None:
    """A provider may return its error, or make it the text of a refusal."""
    if isinstance(output, Exception):
        _clean_error(output)
    elif output.error or (call and call.error):
        output.error, output.completion = _cleaned((output.error, output.completion))
        for choice in output.choices:
            choice.message.content = _cleaned(choice.message.content)
    if call and call.error:
        call.response = _cleaned(call.response)


def _clean_error(error: BaseException) -> None:
    """In place, since Inspect tells by an error's type and fields whether to try again."""
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link and link not in seen:
        seen.append(link)
        link.args = _cleaned(link.args)
        vars(link).update(_cleaned(vars(link)))
        link = link.__cause__ or link.__context__


def _cleaned(value: Any) -> Any:
    if type(value) is str:
        return without_keys(value)
    if type(value) is dict:
        return {name: _cleaned(item) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_cleaned, value))
    return value
