"""Reading a provider's saved reply, alone or as a line of a batch's results.

Inspect's converters refuse a reply that lacks any field, as trimmed files and other servers' do.
"""

import re
from typing import Any

from inspect_ai.model import Citation, ContentText, ContentToolUse, DocumentCitation, UrlCitation
from pydantic import Field

from clinical_evals.answers.native_citations import locate_segment
from clinical_evals.files.tables import column_name, plain_id
from clinical_evals.keys import without_keys
from clinical_evals.records import Record
from clinical_evals.solvers.saved.sources import source_cells

STOP_FIELDS = ("stop_reason", "finish_reason", "done_reason")
CUT_OFF = re.compile(r"length|max_\w*tokens|incomplete|content_filter|safety", re.IGNORECASE)
# LangChain repeats the reason when it joins a stream's chunks.
_FINISHED = re.compile(r"(stop(_sequence)?|eos(_token)?|end_turn|completed?)+", re.IGNORECASE)
# What Anthropic, OpenAI and Gemini call the parts that add up to each count.
_TOKEN_FIELDS = {
    "input_tokens": (
        *("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
        *("prompt_tokens", "prompt_token_count", "tool_use_prompt_token_count"),
    ),
    "output_tokens": (
        *("output_tokens", "completion_tokens", "candidates_token_count", "thoughts_token_count"),
    ),
}

_Block = ContentText | ContentToolUse


class Reply(Record):
    """What a system gave for one question."""

    answer: str | None = None
    blocks: tuple[_Block, ...] = ()
    """The answer with its native citations, if a provider's whole reply was saved."""
    failure: str | None = None
    """Why the request gave no answer. It is None for a reply that is merely empty."""
    stopped: bool = False
    """Whether the failure is that a limit or a filter ended the reply, and not an error."""
    source_cells: dict[str, Any] = Field(default_factory=dict)
    """Its lists of sources by column, to be parsed once the first marker is known."""
    usage: dict[str, int | float] = Field(default_factory=dict)


def read_reply(saved: Any) -> Reply | None:
    """Read a reply of OpenAI's, Anthropic's or Gemini's API, or LangChain's. None for any other."""
    try:
        return _parse(saved)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def failed_reply(error: Any) -> Reply:
    """A request that ended in this error, which is a message or a provider's error object."""
    while isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        error = inner
    return Reply(failure=without_keys(str(error))[:200].rstrip(".") or "an error")


def cut_off_reply(cells: dict[str, Any]) -> Reply | None:
    """The failure, if a row's column for the reason to stop names a limit or a filter."""
    stops = (plain_id(cells.get(name)) for name in STOP_FIELDS)
    return next((_reply(stop, [], {}) for stop in stops if CUT_OFF.fullmatch(stop)), None)


def _parse(saved: dict[str, Any]) -> Reply:
    if "body" in saved:  # OpenAI's batch
        status, body = saved.get("status_code") or 200, saved["body"] or {}
        return _parse(body if status == 200 else {"error": body.get("error") or f"HTTP {status}"})
    if error := saved.get("error"):  # which is also how Azure tells that it filtered a prompt
        is_filtered = isinstance(error, dict) and error.get("code") == "content_filter"
        return _reply("content_filter", [], {}) if is_filtered else failed_reply(error)
    if saved.get("type") in ("errored", "canceled", "expired"):  # Anthropic's batch
        return failed_reply(saved["type"])
    if saved.get("type") == "succeeded":
        return _parse(saved["message"])
    if saved.get("type") in ("ai", "constructor") and "content" not in saved:  # LangChain's dumps
        return _parse(saved.get("data") or saved["kwargs"])
    if "choices" in saved:
        return _read_openai_chat(saved)
    if saved.keys() & {"candidates", "promptFeedback", "prompt_feedback"}:
        return _read_gemini(_snake_case(saved))
    return _read_openai_response(saved) if "output" in saved else _read_message(saved)


def _read_openai_chat(body: dict[str, Any]) -> Reply:
    if len(choices := body["choices"]) != 1:
        return failed_reply(f"it has {len(choices)} choices, and an answer needs exactly one")
    message = choices[0]["message"]
    content = message.get("content") or message.get("refusal") or ""
    parts = content if isinstance(content, list) else [message | {"text": content}]
    stop = "tool_calls" if message.get("tool_calls") else choices[0].get("finish_reason")
    # Azure lists all that it retrieved, whether or not the answer marks it as [doc1].
    context = message.get("context")
    found = {"retrieved": context.get("citations")} if isinstance(context, dict) else {}
    found["search_results"] = body.get("search_results") or body.get("citations")  # Perplexity's
    # Other servers put their sources beside the message, or in it.
    beside = choices[0] | message | {"citations": None} | body | found
    return _reply(stop, [_text(part) for part in parts if "text" in part], beside)


def _read_openai_response(body: dict[str, Any]) -> Reply:
    blocks: list[_Block] = []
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


def _read_message(body: dict[str, Any]) -> Reply:
    """Anthropic's reply, or a message alone. LangChain's has its provider's fields as metadata."""
    content = body["content"]
    whole = {"type": "text", "text": content, "annotations": body.get("annotations")}
    parts = [whole] if isinstance(content, str) else content
    blocks = [
        _text(part) if part["type"] == "text" else _tool_use(part["type"])
        for part in parts
        if part["type"] == "text" or part["type"].endswith("tool_use")
    ]
    metadata = (body.get("additional_kwargs") or {}) | (body.get("response_metadata") or {})
    ending = _snake_case(body | metadata)
    stops = [ending.get(name) for name in STOP_FIELDS]
    stops.append(ending.get("incomplete_details", {}).get("reason"))
    stops.append(ending.get("status") == "incomplete" and "incomplete")
    stop = "tool_calls" if body.get("tool_calls") else next(filter(None, stops), None)
    return _reply(stop, blocks, body)


def _read_gemini(body: dict[str, Any]) -> Reply:
    if blocked := body.get("prompt_feedback", {}).get("block_reason"):
        return failed_reply(f"the prompt was blocked ({blocked})")
    if len(candidates := body.get("candidates", [])) != 1:
        return failed_reply(f"it has {len(candidates)} candidates, and an answer needs exactly one")
    parts = candidates[0].get("content", {}).get("parts", [])
    texts = ["" if part.get("thought") else part.get("text", "") for part in parts]
    citations = _grounding(texts, candidates[0].get("grounding_metadata", {}))
    calls = any("function_call" in part for part in parts)
    stop = "function_call" if calls else candidates[0].get("finish_reason")
    return _reply(stop, [ContentText(text="".join(texts), citations=citations or None)], body)


def _grounding(parts: list[str], metadata: dict[str, Any]) -> list[Citation]:
    """The pages that Gemini read, each with the span of the answer that it is cited for."""
    citations = []
    for support in metadata.get("grounding_supports", []):
        segment = support.get("segment", {})
        whole = len("".join(parts).encode(errors="replace"))
        span = segment.get("start_index", 0), segment.get("end_index", whole)
        start, end = locate_segment(
            parts, span, segment.get("part_index", 0), segment.get("text", "")
        )
        for index in support.get("grounding_chunk_indices", []):
            for chunk in metadata.get("grounding_chunks", [])[index : index + 1]:
                page = chunk.get("web") or chunk.get("retrieved_context") or {}
                place = {"url": page.get("uri"), "start_index": start, "end_index": end}
                citations.append(_citation(page | place))
    return citations


def _snake_case(value: Any) -> Any:
    """Gemini and Bedrock write camelCase. SDKs write snake_case, and None for absent fields."""
    if isinstance(value, dict):
        return {column_name(k): _snake_case(v) for k, v in value.items() if v is not None}
    return [_snake_case(item) for item in value] if isinstance(value, list) else value


def _reply(stop: str | None, blocks: list[_Block], body: dict[str, Any]) -> Reply:
    tokens = _tokens(body.get("usage") or body.get("usage_metadata"))
    if stop and not _FINISHED.fullmatch(stop):
        return Reply(failure=f"it stopped before its end ({stop})", stopped=True, usage=tokens)
    named = {column_name(name): value for name, value in body.items() if value}
    text = "\n".join(block.text for block in blocks if isinstance(block, ContentText))
    return Reply(answer=text, blocks=tuple(blocks), source_cells=source_cells(named), usage=tokens)


def _tokens(usage: Any) -> dict[str, float]:
    """The token counts in a provider's usage object, with cached and reasoning tokens included."""
    given = usage if isinstance(usage, dict) else {}
    counts = {field: n for field, n in given.items() if type(n) is int and n >= 0}
    if "prompt_tokens" in counts:  # a gateway's total, which may repeat Anthropic's parts beside it
        counts = {f: n for f, n in counts.items() if f in ("prompt_tokens", "completion_tokens")}
    return {
        name: sum(counts.get(field, 0) for field in fields)
        for name, fields in _TOKEN_FIELDS.items()
        if counts.keys() & fields
    }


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
    which = {"document_index": note.get("document_index")}  # tells untitled documents apart
    return DocumentCitation(title=title or address or None, cited_text=cited, internal=which)


def _tool_use(name: str) -> ContentToolUse:
    """A placeholder that separates a model's remarks before a search from its answer."""
    return ContentToolUse(tool_type="web_search", id="", name=name, arguments="", result="")
