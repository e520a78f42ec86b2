"""OpenAI, Anthropic and Gemini, as far as their SDKs need them."""

import json
import re
import time
from dataclasses import dataclass, field

from stand_ins.server import Http, Server

KEYS = {f"{p}_API_KEY": f"secret-{p.lower()}-key-123" for p in ("OPENAI", "ANTHROPIC", "GOOGLE")}


@dataclass
class Request:
    provider: str
    model: str
    body: dict
    text: str
    started: float = field(default_factory=time.monotonic)

    @property
    def ids(self):
        return re.findall(r'^<criterion[\w-]* id="(\w+)">', self.text, re.M)

    @property
    def is_check(self):
        return "Water is wet." in self.text

    @property
    def statements(self):
        """For the citation check: by each statement's id, the real texts of its sources."""
        cites = re.findall(
            r"(\d+) cites source (.+)", self.block("criteria-and-their-sources") or ""
        )
        return {
            id: [
                self.block(f"source-{number}").partition("Real text:")[2]
                for number in cited.split(", ")
            ]
            for id, cited in cites
        }

    def block(self, name):
        found = re.search(rf"<({name}-[0-9a-f]{{16}})>\n(.*?)\n</\1>", self.text, re.S)
        return found and found[2]


@dataclass
class Reply:
    text: str = ""
    stop: str = "stop"
    cites: str | None = None
    """An address that the provider's own search found for the text."""
    searches: str | None = None
    """A query for the solver's search tool."""
    category: str | None = None
    """What Anthropic's safety classifier objected to."""
    served_by: str | None = None
    """The model that Anthropic fell back on."""


def verdicts(met, ids=None, sources=(1, 2, 3)):
    """A judge's reply: from a mapping of id to verdict, or one verdict for all `ids`.

    A juror's yes on a match names these sources.
    """
    met = dict.fromkeys(ids, met) if ids else met
    listed = [
        {"id": id, "rationale": f"Reason {id}.", "met": m}
        | ({"sources": list(sources) if m else []} if str(id).endswith("_match") else {})
        for id, m in met.items()
    ]
    return json.dumps({"verdicts": listed})


def findings(request, support="full", quote=None, kind="finding"):
    """The statement judge's reply. Unless given a quote, it quotes each source's first words,
    and finds no support in a text that is too short to quote."""

    def first_words(text):
        text = text.split("[…]")[0].strip()
        return text if len(text) <= 80 else text[:80].rpartition(" ")[0]

    listed = [
        {
            "id": id,
            "kind": kind,
            "quotes": [quote] if quote else [first_words(text) for text in texts if text],
            "rationale": f"Reason {id}.",
            "support": support if max(map(len, texts)) > 25 else "none",
        }
        for id, texts in request.statements.items()
    ]
    return json.dumps({"verdicts": listed})


def agreeable(request):
    if request.statements:
        return findings(request)
    shown = map(int, re.findall(r"^<source-(\d+)-", request.text, re.M))
    return verdicts(True, request.ids, list(shown)) if request.ids else "See a doctor."


def by_answer(request):
    """The answer "12" meets items 1 and 2, and "?" gets no verdict."""
    answer = request.block("answer")
    return "Unsure." if answer == "?" else verdicts({id: id in answer for id in request.ids})


def error(status, message="It failed."):
    body = {"error": {"message": message, "type": "error", "code": status}}
    return Http(status, body, {"retry-after-ms": "1"})


class Providers(Server):
    """`reply(request)` returns text, a Reply or an Http."""

    def __init__(self, reply=agreeable):
        super().__init__()
        self.reply, self.requests, self.batches = reply, [], []
        self.keys = set()
        self.rejects_batches = False

    @staticmethod
    def settings(url):
        urls = {"OPENAI": f"{url}/v1", "ANTHROPIC": url, "GOOGLE": url}
        return KEYS | {f"{name}_BASE_URL": base for name, base in urls.items()}

    @property
    def judged(self):
        return [request for request in self.requests if request.ids and not request.is_check]

    @property
    def answered(self):
        return [request for request in self.requests if request.model == "tested"]

    def respond(self, method, path, headers, body):
        sent = (headers.get(name) for name in ("Authorization", "x-api-key", "x-goog-api-key"))
        self.keys.update(key.removeprefix("Bearer ") for key in sent if key)
        if re.search(r"/v1beta/(files|batches)|:batchGenerateContent|^/upload", path):
            return self._gemini_batch(path, body)
        if "/batches" in path or "/files" in path:
            return self._batch(method, path, body)
        if bedrock := re.search(r"/model/(.+)/invoke$", path):
            return self._complete("/messages", json.loads(body) | {"model": bedrock[1]})
        return self._complete(path, json.loads(body))

    def _complete(self, path, body):
        gemini = re.search(r"models/(.+):(\w+)", path)
        provider = "google" if gemini else "anthropic" if "/messages" in path else "openai"
        if "count_tokens" in path or "input_tokens" in path or "countTokens" in path:
            return Http(200, {"input_tokens": 1, "totalTokens": 1})
        model = gemini[1] if gemini else body["model"]
        parts = ("system", "systemInstruction", "instructions", "messages", "input", "contents")
        request = Request(provider, model, body, "".join(_texts([body.get(p) for p in parts])))
        if provider == "openai" and "'hello, world'" in request.text.lower():
            return error(400)  # Inspect's own probe for reasoning summaries
        self.requests.append(request)
        reply = self.reply(request)
        if isinstance(reply, Http):
            return reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        tokens = len(request.text) // 4, len(reply.text) // 4
        if gemini:
            whole = _gemini(reply, *tokens)
            return _events([whole]) if "stream" in gemini[2] else Http(200, whole)
        if provider == "anthropic":
            whole = _anthropic(model, reply, *tokens)
            return _events(_anthropic_events(whole)) if body.get("stream") else Http(200, whole)
        return Http(200, (_chat if "/chat/" in path else _responses)(model, reply, *tokens))

    def _gemini_batch(self, path, body):
        """A file is announced, uploaded and run, and then its results are downloaded."""
        if path.endswith("/files"):
            return Http(200, {}, {"X-Goog-Upload-URL": f"{self.url}/upload/content"})
        if path.startswith("/upload"):
            self.batches.append([json.loads(line) for line in body.splitlines()])
            file = {"name": f"files/{len(self.batches) - 1}"}
            return Http(200, {"file": file}, {"X-Goog-Upload-Status": "final"})
        id = re.search(r"(files|batches)/(\d+)", f"{path} {body}")[2]
        lines = self.batches[int(id)]
        if ":batchGenerateContent" in path:
            for line in lines:
                line["response"] = self._complete(path, line.pop("request")).body
        if ":download" in path:
            return Http(200, "".join(json.dumps(line) + "\n" for line in lines))
        done = {"state": "BATCH_STATE_SUCCEEDED", "output": {"responsesFile": f"files/{id}"}}
        return Http(200, {"name": f"batches/{id}", "metadata": done})

    def _batch(self, method, path, body):
        anthropic = "/messages/" in path
        if method == "POST" and "/files" in path:
            upload = [json.loads(x) for x in body.splitlines() if x.startswith(b"{")]
            self.batches.append(
                [
                    {
                        "custom_id": line["custom_id"],
                        "response": {"body": self._complete(line["url"], line["body"]).body},
                    }
                    for line in upload
                ]
            )
            return Http(200, {"id": str(len(self.batches) - 1)})
        if method == "POST" and anthropic:
            self.batches.append(
                [
                    {
                        "custom_id": line["custom_id"],
                        "result": {
                            "type": "succeeded",
                            "message": self._complete("/messages", line["params"]).body,
                        },
                    }
                    for line in json.loads(body)["requests"]
                ]
            )
            id = str(len(self.batches) - 1)
        elif method == "POST":
            id = json.loads(body)["input_file_id"]
        else:
            id = re.search(r"/(\d+)", path)[1]
        lines = self.batches[int(id)]
        if re.search("/(results|content)", path):
            return Http(200, "".join(json.dumps(line) + "\n" for line in lines))
        counts = dict.fromkeys(["failed", "errored", "canceled", "expired", "processing"], 0)
        counts |= dict.fromkeys(["completed", "succeeded", "total"], len(lines))
        status = {
            "id": id,
            "created_at": "2026-01-01T00:00:00Z" if anthropic else 1,
            "status": "failed" if self.rejects_batches else "completed",
            "processing_status": "ended",
            "output_file_id": id,
            "results_url": f"{self.url}/v1/messages/batches/{id}/results",
            "request_counts": counts,
        }
        return Http(200, status)


def _texts(node):
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from _texts(child)
    elif isinstance(node, dict):
        yield from _texts([node.get(key) for key in ("text", "content", "parts", "output")])


def _events(events):
    lines = []
    for event in events:
        name = f"event: {event['type']}\n" if "type" in event else ""
        lines.append(f"{name}data: {json.dumps(event)}\n\n")
    return Http(200, "".join(lines), {"Content-Type": "text/event-stream"})


def _chat(model, reply, tokens_in, tokens_out):
    message = {"role": "assistant", "content": reply.text}
    if reply.searches:
        call = {"name": "search", "arguments": json.dumps({"query": reply.searches})}
        message["tool_calls"] = [{"id": "call", "type": "function", "function": call}]
    stop = {"cut": "length", "filter": "content_filter"}.get(reply.stop, "stop")
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": stop}],
        "usage": {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
        },
    }


def _responses(model, reply, tokens_in, tokens_out):
    span = {"start_index": 0, "end_index": len(reply.text), "title": "A page", "url": reply.cites}
    notes = [{"type": "url_citation", **span}] if reply.cites else []
    content = [{"type": "output_text", "text": reply.text, "annotations": notes}]
    output = {"type": "message", "role": "assistant", "content": content}
    if reply.searches:
        arguments = json.dumps({"query": reply.searches})
        output = {"type": "function_call", "call_id": "c", "name": "search", "arguments": arguments}
    cause = {"cut": "max_output_tokens", "filter": "content_filter"}.get(reply.stop)
    return {
        "id": "1",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if cause else "completed",
        "incomplete_details": cause and {"reason": cause},
        "output": [{"id": "m", "status": "completed", **output}],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": tokens_in,
            "output_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def _anthropic(model, reply, tokens_in, tokens_out):
    content = [{"type": "text", "text": reply.text}]
    if reply.cites:
        page = {"url": reply.cites, "title": "A page"}
        quote = {"type": "web_search_result_location", "cited_text": "A quote.", **page}
        found = [{"type": "web_search_result", "encrypted_content": "x", **page}]
        head, _, rest = reply.text.partition(" ")
        content = [
            {"type": "text", "text": "Let me search for that."},
            {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "q"}},
            {"type": "web_search_tool_result", "tool_use_id": "s", "content": found},
            {"type": "text", "text": f"{head} "},
            {"type": "text", "text": rest, "citations": [{**quote, "encrypted_index": "x"}]},
        ]
    if reply.served_by:
        handed_on = {"from": {"model": model}, "to": {"model": reply.served_by}}
        content.insert(0, {"type": "fallback", **handed_on})
    stops = {"stop": "end_turn", "cut": "max_tokens", "filter": "refusal"}
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": reply.served_by or model,
        "content": content,
        "stop_reason": stops.get(reply.stop, reply.stop),
        "stop_details": reply.category and {"type": "refusal", "category": reply.category},
        "usage": {"input_tokens": tokens_in, "output_tokens": tokens_out},
    }


def _anthropic_events(message):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_stop", "index": index}
    delta = {key: message[key] for key in ("stop_reason", "stop_details")}
    yield {"type": "message_delta", "delta": delta, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _gemini(reply, tokens_in, tokens_out):
    candidate = {
        "content": {"role": "model", "parts": [{"text": reply.text}]},
        "finishReason": {"cut": "MAX_TOKENS", "filter": "SAFETY"}.get(reply.stop, "STOP"),
    }
    if reply.cites:
        support = {"segment": {"endIndex": len(reply.text)}, "groundingChunkIndices": [0]}
        candidate["groundingMetadata"] = {
            "groundingChunks": [{"web": {"uri": reply.cites, "title": "A page"}}],
            "groundingSupports": [support],
            "webSearchQueries": ["q"],
        }
    usage = {"promptTokenCount": tokens_in, "candidatesTokenCount": tokens_out}
    return {"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": tokens_in}}
