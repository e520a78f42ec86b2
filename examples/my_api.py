"""A solver for a product behind an HTTP API. Change `ask` and its reply's fields to fit yours."""

import os
from typing import Any

import httpx
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import concurrency
from tenacity import (
    RetryCallState,
    retry,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential_jitter,
)

from clinical_evals import cite

TIMEOUT_SECONDS = 300


def is_temporary(error: BaseException) -> bool:
    """A rate limit, an outage or a timeout is worth another try. A refused key is not."""
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in (408, 429) or error.response.is_server_error
    return isinstance(error, httpx.TransportError)


def pause(attempt: RetryCallState) -> float:
    """The seconds that the server asks for, or else twice as many each time."""
    error = attempt.outcome and attempt.outcome.exception()
    if isinstance(error, httpx.HTTPStatusError):
        asked = error.response.headers.get("Retry-After", "")
        if asked.isdecimal():
            return min(int(asked), 300)
    return wait_exponential_jitter(max=60)(attempt)


@retry(retry=retry_if_exception(is_temporary), wait=pause, stop=stop_after_attempt(6), reraise=True)
async def ask(url: str, question: str) -> Any:
    key = os.environ.get("MY_API_KEY")  # not an option, since options are written to the log
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with httpx.AsyncClient(timeout=TIMEOUT_SECONDS) as client:
        response = await client.post(url, json={"question": question}, headers=headers)
    return response.raise_for_status().json()


@solver
def my_api(url: str, connections: int = 4) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        # Raise, and never return an empty answer: the log then has an error for this question,
        # the run goes on, and the warning at its end counts errors apart from empty answers.
        try:
            async with concurrency("my_api", connections):
                reply = await ask(url, state.input_text)
        except httpx.HTTPStatusError as error:
            raise RuntimeError(f"the product replied HTTP {error.response.status_code}") from error
        except httpx.TransportError as error:
            raise RuntimeError(f"the product did not reply ({type(error).__name__})") from error
        if not isinstance(reply.get("answer"), str):
            raise RuntimeError(f"the product's reply has no answer, only {list(reply)}")
        state.output = ModelOutput.from_content("my_api", reply["answer"])
        state.messages.append(state.output.message)
        cite(state, reply.get("sources") or [])  # links, PMIDs or objects; the first is [1]
        return state

    return solve
