"""The solver that asks a product behind an HTTP endpoint."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import anyio
import httpx
from inspect_ai.solver import Generate, TaskState, solver
from inspect_ai.util import concurrency
from jsonpath_ng import JSONPath
from jsonpath_ng.exceptions import JSONPathError
from jsonpath_ng.ext.parser import parse
from pydantic import PositiveFloat, PositiveInt

from clinical_evals.event_loop import per_run
from clinical_evals.files.text import read_json, user_path
from clinical_evals.keys import SHORTEST_KEY, names_a_secret, without_keys
from clinical_evals.lookup.service import is_temporary, tls_context
from clinical_evals.problems import InputError
from clinical_evals.registration import component, records_whole_paths
from clinical_evals.retry_after import retry_after
from clinical_evals.solvers.http_reply import read_body

KEY = "HTTP_API_KEY"
"""The variable that holds the key. It is not an option, since options are written to the log."""

WAITS_SECONDS = (1, 2, 4, 8, 16)
_LONGEST_WAIT = 300
_REQUEST = {"question": "{question}"}
_PLACEHOLDER = re.compile(r"\{\{ ?question ?\}\}|\{question\}")
_FILTERED = re.compile(r'"code": ?"content_filter"')  # Azure's 400, which no retry would mend
_SIGNATURES = ("code", "sig", "signature")  # what cloud functions call a key in an address
_LONGEST_NAMED_VALUE = 20


class EndpointDown(Exception):
    """The endpoint was down, too slow or at its rate limit, so asking later may give an answer."""


_first_replies = per_run(dict[tuple[str, str], tuple[object, float] | EndpointDown])
"""What a preflight got, by address and request, so that no question is paid for twice."""


@dataclass(eq=False)
class HttpApi:
    """Post each question to an endpoint, and grade its reply. No model is called.

    Args:
        url: The endpoint's address.
        request: A JSON file to post, with `{question}` where the question goes.
        answer: The JSONPath of the answer. By default the reply is read as a saved answer's row.
        sources: The JSONPath of the sources that the answer cites, or "none".
        retrieved: The JSONPath of what was found, whether or not it is cited, or "none".
        first_marker: The marker of the first source, 0 or 1.
        key_header: The header for the key in HTTP_API_KEY. By default it is a bearer token.
        connections: How many requests may be open at once.
        timeout: The seconds to wait for one reply.
    """

    url: str
    request: str | Path | None = None
    answer: str | None = None
    sources: str | None = None
    retrieved: str | None = None
    first_marker: Literal[0, 1] | None = None
    key_header: str | None = None
    connections: PositiveInt = 4
    timeout: PositiveFloat = 300

    def __post_init__(self) -> None:
        self.name = endpoint_name(self.url)
        if not re.fullmatch(r"[\w-]*", self.key_header or "", re.ASCII):
            raise InputError(f"key_header takes a name, such as X-API-Key. Put the key in {KEY}.")
        template = read_json(user_path(self.request)) if self.request else _REQUEST
        self._template = json.dumps(template)
        if not _PLACEHOLDER.search(self._template):
            raise InputError(f'{self.request} has no "{{question}}". Put it where that goes.')
        paths = {"answer": self.answer, "sources": self.sources, "retrieved": self.retrieved}
        self._paths = {name: _parse_path(name, path) for name, path in paths.items() if path}

    async def check(self, id: str, question: str) -> None:
        """Refuse a closed address, or a first reply that would be misread, before a run begins."""
        request = self._fill_in(question)
        try:
            reply = _first_replies()[self.url, request] = await self._post(request, is_first=True)
        except EndpointDown as outage:  # on one question, which is no reason to leave the others
            _first_replies()[self.url, request] = outage
        else:
            read_body(self.name, id, reply[0], self._paths, self.first_marker, is_first=True)

    async def __call__(self, state: TaskState, generate: Generate) -> TaskState:
        """Post the sample's question, and put the reply in its state."""
        request = self._fill_in(state.input_text)
        if not (reply := _first_replies().pop((self.url, request), None)):
            async with concurrency("http_api", self.connections, key=f"http_api {self.url}"):
                reply = await self._post(request)
        if isinstance(reply, EndpointDown):
            raise reply
        (body, seconds), id = reply, str(state.sample_id)
        read_body(self.name, id, body, self._paths, self.first_marker, is_first=False).play(state)
        state.metadata["usage"] = {"seconds": seconds} | state.metadata.get("usage", {})
        return state

    def _fill_in(self, question: str) -> str:
        return _PLACEHOLDER.sub(lambda _: json.dumps(question)[1:-1], self._template)

    async def _post(self, request: str, is_first: bool = False) -> tuple[object, float]:
        """The reply's body and the seconds that it took, after waiting out any passing fault."""
        headers = {"Content-Type": "application/json", **self._key_headers()}
        for wait in (*WAITS_SECONDS, None):
            asked = None
            try:
                with anyio.fail_after(self.timeout):
                    # httpx follows no redirect, so the key and the question go nowhere else.
                    async with httpx.AsyncClient(verify=tls_context(), timeout=None) as client:
                        reply = await client.post(self.url, content=request, headers=headers)
            except (httpx.RequestError, TimeoutError) as error:
                fault = f"did not reply ({type(error).__name__})"
                if is_first and isinstance(error, httpx.ConnectError):
                    raise InputError(
                        f"{self.name}: {error}. Check the url, and that it is up."
                    ) from None
            else:
                if not is_temporary(reply.status_code):
                    return self._body(reply), reply.elapsed.total_seconds()
                fault, asked = f"replied HTTP {reply.status_code}", retry_after(reply.headers)
            if wait is not None:
                await anyio.sleep(wait if asked is None else min(asked, _LONGEST_WAIT))
        raise EndpointDown(f"{self.name} {fault}")

    def _key_headers(self) -> dict[str, str]:
        """Read the key for each request, since Inspect may load .env after a solver is made."""
        key, header = _key(), self.key_header or "Authorization"
        if not (key.isascii() and key.isprintable()) or (self.key_header and not key):
            raise InputError(f"Set {KEY} to the key for the header {header}, as one line of ASCII.")
        needs_scheme = header.lower() == "authorization" and " " not in key
        return {header: f"Bearer {key}" if needs_scheme else key} if key else {}

    def _body(self, reply: httpx.Response) -> object:
        """The reply's JSON or plain text, without the key, which some services echo."""
        secret = _key().rpartition(" ")[2]
        text = reply.text.lstrip("\ufeff")
        if secret and (len(secret) >= SHORTEST_KEY or not reply.is_success):
            text = re.sub(re.escape(secret).replace("/", r"\\?/"), f"[{KEY}]", text)  # JSON's \/
        said = f"{self.name} replied HTTP {reply.status_code}"
        if reply.is_redirect:
            target = reply.headers.get("Location", "").partition("?")[0]
            raise InputError(f"{said}, a redirect to {target}. If you trust it, give that as url.")
        if not reply.is_success and not _FILTERED.search(text):
            remedy = "Check the url, and give the request's form with -S request=FILE."
            if reply.status_code in (401, 403):
                remedy = (
                    f"Put its key in {KEY}, and name any header of its own with -S key_header=."
                )
            raise InputError(f"{said}: {without_keys(text)!r:.300}. {remedy}")
        try:
            return json.loads(text, strict=False)
        except (RecursionError, ValueError):
            kind = reply.headers.get("Content-Type", "").partition(";")[0]
            if kind in ("text/plain", "text/markdown") and not text.startswith(("{", "data:")):
                return text
            raise InputError(
                f"{said} with {text!r:.100}, which is neither JSON nor plain text. Check the url. "
                "If it streams, turn that off in the request, with -S request=FILE."
            ) from None


http_api = records_whole_paths(solver("http_api")(component(HttpApi)))


def endpoint_name(url: str) -> str:
    """A name for the system at an address, such as "rag.example.org/v2/ask?build=7".

    It refuses an address that is not one, or that holds a key, and then does not repeat it.
    """
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError("url is not a web address. Give a whole one, such as https://host/ask.")
    is_signed = any(names_a_secret(name) or name.lower() in _SIGNATURES for name in address.params)
    if address.userinfo or is_signed or (len(_key()) >= SHORTEST_KEY and _key() in url):
        raise InputError(
            f"url seems to hold a key, and is written to the log. Put the key in {KEY}, and name "
            "its header with -S key_header=."
        )
    short = [f"{k}={v}" for k, v in address.params.items() if len(v) <= _LONGEST_NAMED_VALUE]
    return f"{address.netloc.decode()}{address.path.rstrip('/')}?{'&'.join(short)}".rstrip("?")


def _parse_path(option: str, path: str) -> JSONPath:
    try:
        return parse(path)
    except JSONPathError as error:
        raise InputError(
            f"{option}={path} is not a JSONPath ({error}). Write one such as '$.data.{option}'."
        ) from None


def _key() -> str:
    return os.environ.get(KEY, "").strip()
