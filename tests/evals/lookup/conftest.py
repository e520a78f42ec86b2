import ipaddress

import anyio
import httpx
import pytest

from clinical_evals.lookup import web


@pytest.fixture(autouse=True)
def short_batching_window(monkeypatch):
    monkeypatch.setattr("clinical_evals.lookup.pubmed._GATHER_SECONDS", 0.005)


@pytest.fixture
def site(monkeypatch, impatient):
    """No socket is opened: `site.names` is the DNS, and `site.pages` the web."""

    class Site:
        def __init__(self):
            self.names, self.pages, self.requests = {"a.test": ["93.184.215.14"]}, {}, []

    async def addresses(host):
        return fake.names.get(host) or [str(ipaddress.ip_address(host))]

    async def handle(request):
        fake.requests.append(request)
        return fake.pages.get(request.url.path) or await anyio.sleep_forever()

    fake = Site()
    monkeypatch.setattr(web, "addresses", addresses)
    monkeypatch.setattr(web, "transport", lambda: httpx.MockTransport(handle))
    return fake
