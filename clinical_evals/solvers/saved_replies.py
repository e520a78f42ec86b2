"""A provider's reply as it was saved, alone or as a line of a batch's results.

Inspect's converters refuse a reply that lacks any field, as trimmed files and other servers' do.
"""

import ast
import contextlib
import json
import re
from typing import Any

from inspect_ai.model import Citation, ContentText, ContentToolUse, DocumentCitation, UrlCitation
from pydantic import Field

from clinical_evals.keys import without_keys
from clinical_evals.records import Record

_FINISHED = (None, "stop", "eos", "completed", "end_turn", "stop_sequence")
# Fields that a provider writes, and that an answer which happens to be JSON would not have.
_PROVIDERS_OWN = re.compile(
    r"""["'](?:(?:finish_reason|stop_reason|status_code)["']:"""
    r"""|type["']: ?["'](?:output_text|errored|canceled|expired)["'])"""
)

Block = ContentText | ContentToolUse


class SavedReply(Record):
    blocks: tuple[Block, ...] = ()
    failure: str | None = None
    """Why it holds no answer."""
    lists: dict[str, Any] = Field(default_factory=dict)
    """Its lists of sources, such as Perplexity's, by the columns that they stand for."""

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if isinstance(block, ContentText))


def read_reply(saved: Any, error: object = None) -> SavedReply | None:
    """None if this is no reply of OpenAI's Chat Completions or Responses, or of Anthropic."""
    if error:
        return _failed(error)
    try:
        return _unwrapped(saved)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def spelled_out(cell: str) -> Any:
    """The reply that a table's cell holds as JSON or as pandas writes it, or else the text."""
    if cell.startswith("{") and _PROVIDERS_OWN.search(cell):
        for parse in (json.loads, ast.literal_eval):
            with contextlib.suppress(
                MemoryError, RecursionError, SyntaxError, TypeError, ValueError
            ):
                return parse(cell)
    return cell


def _unwrapped(saved: dict[str, Any]) -> SavedReply:
    if "body" in saved:  # OpenAI's batch
        status, body = saved.get("status_code") or 200, saved["body"] or {}
        return _unwrapped(body) if status == 200 else _failed(body.get("error") or f"HTTP {status}")
    if error := saved.get("error"):
        return _failed(error)
    if saved.get("type") in ("errored", "canceled", "expired"):  # Anthropic's batch
        return _failed(saved["type"])
    if saved.get("type") == "succeeded":
        return _unwrapped(saved["message"])
    if "choices" in saved:
        return _chat_completion(saved)
    return _response(saved) if "output" in saved else _message(saved)


def _chat_completion(body: dict[str, Any]) -> SavedReply:
    if len(body["choices"]) != 1:
        return _failed(f"it has {len(body['choices'])} choices, and an answer needs exactly one")
    choice = body["choices"][0]
    message = choice["message"]
    content = message.get("content") or message.get("refusal") or ""
    parts = content if isinstance(content, list) else [message | {"text": content}]
    stop = "tool_calls" if message.get("tool_calls") else choice.get("finish_reason")
    return _ended(stop, [_text(part) for part in parts if "text" in part], body)


def _response(body: dict[str, Any]) -> SavedReply:
    blocks: list[Block] = []
    stop = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    for item in body["output"]:
        kind = item.get("type", "message")
        if kind == "message" and item.get("phase") != "commentary":
            blocks += map(_text, item["content"])
        elif kind in ("function_call", "custom_tool_call"):
            stop = kind
        elif kind.endswith("_call"):
            blocks.append(_tool_use(kind))
    return _ended(stop, blocks, body)


def _message(body: dict[str, Any]) -> SavedReply:
    content = body["content"]
    whole = {"type": "text", "text": content, "annotations": body.get("annotations")}
    parts = [whole] if isinstance(content, str) else content
    blocks = [
        _text(part) if part["type"] == "text" else _tool_use(part["type"])
        for part in parts
        if part["type"] == "text" or part["type"].endswith("tool_use")
    ]
    return _ended(body.get("stop_reason"), blocks, body)


def _ended(stop: str | None, blocks: list[Block], body: dict[str, Any]) -> SavedReply:
    if stop not in _FINISHED:
        return _failed(f"it stopped before its end ({stop})")
    lists = {name: body.get(name) for name in ("sources", "citations", "references")}
    lists["search_results"] = body.get("search_results") or body.get("citations")
    return SavedReply(blocks=tuple(blocks), lists={k: v for k, v in lists.items() if v})


def _failed(error: Any) -> SavedReply:
    while isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        error = inner
    return SavedReply(failure=without_keys(str(error))[:200].rstrip("."))


def _text(part: dict[str, Any]) -> ContentText:
    notes = part.get("annotations") or part.get("citations") or []
    citations = [_citation(note.get("url_citation") or note) for note in notes]
    return ContentText(text=part.get("refusal") or part["text"], citations=citations or None)


def _citation(note: dict[str, Any]) -> Citation:
    """Anthropic quotes the source, and OpenAI gives a place in the answer."""
    end = note.get("end_index") or note.get("index")
    cited = note.get("cited_text") or ((note.get("start_index", end), end) if end else None)
    title = note.get("title") or note.get("document_title") or note.get("filename")
    address = note.get("url") or note.get("source") or ""
    if address.startswith("http"):
        return UrlCitation(url=address, title=title, cited_text=cited)
    return DocumentCitation(title=title or address or None, cited_text=cited)


def _tool_use(name: str) -> ContentToolUse:
    """It marks where the talk before a search ends."""
    return ContentToolUse(tool_type="web_search", id="", name=name, arguments="", result="")
