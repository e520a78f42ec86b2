"""Inspect's own perplexity provider, against a stand-in for the Agent API."""

import pytest

from stand_ins.providers import agreeable
from stand_ins.server import Http
from tests.running import pancan

HIP, GOUT, SLEEP = (f"https://a.test/{name}" for name in ("hip", "gout", "sleep"))


def agent_reply(text, annotations):
    found = [
        {"id": id, "url": url, "title": f"Page {id}", "snippet": "A passage."}
        for id, url in enumerate([HIP, HIP, GOUT, SLEEP], 1)
    ]
    content = [{"type": "output_text", "text": text, "annotations": annotations}]
    message = {"type": "message", "id": "m", "role": "assistant", "content": content}
    output = [{"type": "search_results", "results": found}, message | {"status": "completed"}]
    reply = {"id": "1", "object": "response", "created_at": 1, "model": "perplexity/sonar"}
    return Http(200, reply | {"status": "completed", "output": output, "tools": []})


ON_GOUT = {"type": "url_citation", "url": GOUT, "title": "Page 3", "start_index": 0, "end_index": 7}


@pytest.mark.parametrize(
    ("text", "annotations", "sources"),
    [
        ("There is no evidence.", [], ""),
        ("Eat [3].", [], f"\n\nSources:\n[3] Page 3 {GOUT}"),
        ("Eat [3]. Nap [4].", [ON_GOUT], f"\n\nSources:\n[3] Page 3 {GOUT}\n[4] Page 4 {SLEEP}"),
    ],
)
def test_perplexitys_markers_keep_its_own_numbers(
    providers, monkeypatch, text, annotations, sources
):
    monkeypatch.setenv("PERPLEXITY_API_KEY", "secret-perplexity-key")
    monkeypatch.setenv("PERPLEXITY_BASE_URL", f"{providers.url}/v1")
    providers.reply = lambda r: agreeable(r) if r.ids else agent_reply(text, annotations)
    pancan(model="perplexity/sonar", web_search=True)
    assert providers.requests[0].body["tools"] == [{"type": "web_search"}]
    assert providers.judged[0].block("answer") == text + sources
