"""Reading a provider's saved reply, alone or as a line of a batch's results.

Inspect's converters refuse a reply that lacks any field, as trimmed files and other servers' do.
"""

from typing import Any

from inspect_ai.model import Citation, ContentText, ContentToolUse, DocumentCitation, UrlCitation
from pydantic import Field

from clinical_evals.files.tables import column_name
from clinical_evals.keys import without_keys
from clinical_evals.records import Record
from clinical_evals.solvers.saved.usage import reported_tokens

_FINISHED = ("stop", "eos", "completed", "end_turn", "stop_sequence")

Block = ContentText | ContentToolUse


class SavedReply(Record):
    blocks: tuple[Block, ...] = ()
    failure: str | None = None
    """Why it holds no answer."""
    lists: dict[str, Any] = Field(default_factory=dict)
    """Its lists of sources, such as Perplexity's, by column name."""
    tokens: dict[str, int] = Field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if isinstance(block, ContentText))


def read_reply(saved: dict[str, Any]) -> SavedReply | None:
    """None if this is not a reply of OpenAI's, Anthropic's or Gemini's API."""
    try:
        return _parse(saved)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def failed(error: Any) -> SavedReply:
    """A request that ended in this error, which is a message or a provider's error object."""
    while isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        error = inner
    return SavedReply(failure=without_keys(str(error))[:200].rstrip(".") or "an error")


def _parse(saved: dict[str, Any]) -> SavedReply:
    if "body" in saved:  # OpenAI's batch
        status, body = saved.get("status_code") or 200, saved["body"] or {}
        return _parse(body) if status == 200 else failed(body.get("error") or f"HTTP {status}")
    if error := saved.get("error"):
        return failed(error)
    if saved.get("type") in ("errored", "canceled", "expired"):  # Anthropic's batch
        return failed(saved["type"])
    if saved.get("type") == "succeeded":
        return _parse(saved["message"])
    if "choices" in saved:
        return _openai_chat(saved)
    if saved.keys() & {"candidates", "promptFeedback", "prompt_feedback"}:
        return _gemini(_snake_case(saved))
    return _openai_response(saved) if "output" in saved else _anthropic_message(saved)


def _openai_chat(body: dict[str, Any]) -> SavedReply:
    if len(body["choices"]) != 1:
        return failed(f"it has {len(body['choices'])} choices, and an answer needs exactly one")
    choice = body["choices"][0]
    message = choice["message"]
    content = message.get("content") or message.get("refusal") or ""
    parts = content if isinstance(content, list) else [message | {"text": content}]
    stop = "tool_calls" if message.get("tool_calls") else choice.get("finish_reason")
    return _reply(stop, [_text(part) for part in parts if "text" in part], body)


def _openai_response(body: dict[str, Any]) -> SavedReply:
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
    return _reply(stop, blocks, body)


def _anthropic_message(body: dict[str, Any]) -> SavedReply:
    content = body["content"]
    whole = {"type": "text", "text": content, "annotations": body.get("annotations")}
    parts = [whole] if isinstance(content, str) else content
    blocks = [
        _text(part) if part["type"] == "text" else _tool_use(part["type"])
        for part in parts
        if part["type"] == "text" or part["type"].endswith("tool_use")
    ]
    return _reply(body.get("stop_reason"), blocks, body)


def _gemini(body: dict[str, Any]) -> SavedReply:
    if blocked := body.get("prompt_feedback", {}).get("block_reason"):
        return failed(f"the prompt was blocked ({blocked})")
    if len(candidates := body.get("candidates", [])) != 1:
        return failed(f"it has {len(candidates)} candidates, and an answer needs exactly one")
    parts = candidates[0].get("content", {}).get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    citations = _grounding(text, candidates[0].get("grounding_metadata", {}))
    calls = any("function_call" in part for part in parts)
    stop = "function_call" if calls else candidates[0].get("finish_reason")
    return _reply(stop, [ContentText(text=text, citations=citations or None)], body)


def _grounding(text: str, metadata: dict[str, Any]) -> list[Citation]:
    """Gemini ties spans of the answer, counted in UTF-8 bytes, to the pages that it read."""
    encoded, citations = text.encode(errors="replace"), []
    for support in metadata.get("grounding_supports", []):
        end = len(encoded[: support.get("segment", {}).get("end_index")].decode(errors="ignore"))
        for index in support.get("grounding_chunk_indices", []):
            for chunk in metadata.get("grounding_chunks", [])[index : index + 1]:
                page = chunk.get("web") or chunk.get("retrieved_context") or {}
                citations.append(_citation(page | {"url": page.get("uri"), "end_index": end}))
    return citations


def _snake_case(value: Any) -> Any:
    """Gemini's API writes camelCase. Its SDK writes snake_case, and None for absent fields."""
    if isinstance(value, dict):
        return {column_name(k): _snake_case(v) for k, v in value.items() if v is not None}
    return [_snake_case(item) for item in value] if isinstance(value, list) else value


def _reply(stop: str | None, blocks: list[Block], body: dict[str, Any]) -> SavedReply:
    tokens = reported_tokens(body.get("usage") or body.get("usage_metadata"))
    if stop and stop.lower() not in _FINISHED:
        return SavedReply(failure=f"it stopped before its end ({stop})", tokens=tokens)
    lists = {name: body.get(name) for name in ("sources", "citations", "references")}
    lists["search_results"] = body.get("search_results") or body.get("citations")
    lists = {name: listed for name, listed in lists.items() if listed}
    return SavedReply(blocks=tuple(blocks), lists=lists, tokens=tokens)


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
    """A placeholder that separates a model's remarks before a search from its answer."""
    return ContentToolUse(tool_type="web_search", id="", name=name, arguments="", result="")
