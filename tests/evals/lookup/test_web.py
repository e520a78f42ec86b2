"""The guard on addresses that a model wrote, with a fake resolver and transport."""

import anyio
import httpx
import pytest

from clinical_evals.lookup import web
from clinical_evals.lookup.crossref import Crossref
from clinical_evals.lookup.resolve import resolve
from clinical_evals.sources.source import Citation
from stand_ins.server import Http

PUBLIC = "93.184.215.14"
TEXT = "Pancreatic enzymes help people to digest fat after surgery, and are taken with meals. " * 5
ARTICLE = (
    f"<html><title>Enzymes</title><body><nav>Menu</nav><article><p>{TEXT}</p></article></html>"
)


def fetch(url="https://a.test/", **cited):
    return anyio.run(resolve, [Citation(url=url, **cited)])[0]


def redirect(to):
    return httpx.Response(302, headers={"Location": to})


def test_the_main_text_comes_from_the_address_that_was_checked(site):
    site.pages = {"/": redirect("/moved"), "/moved": httpx.Response(200, html=ARTICLE)}
    found = fetch()
    assert found.status == "verified"
    assert found.real_title == "Enzymes"
    assert found.full_text == TEXT.strip()
    request = site.requests[-1]
    assert request.url.host == PUBLIC
    assert request.headers["Host"] == request.extensions["sni_hostname"] == "a.test"


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "10.0.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1",
     "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fec0::1"],
)  # fmt: skip
def test_no_private_address_is_reached_directly_or_by_redirect(site, address):
    site.names["b.test"] = [PUBLIC, address]
    site.pages["/"] = redirect("http://b.test/secret")
    for url in ("http://b.test/", "https://a.test/"):
        assert fetch(url).note == "the address is not a public one"
    assert [request.headers["Host"] for request in site.requests] == ["a.test"]


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        (redirect("file:///secret"), "only plain http"),
        (redirect("https://user:pass@a.test/"), "only plain http"),
        (redirect("/"), "redirects too often"),
        (httpx.Response(404), "HTTP 404"),
        (httpx.Response(200, html="x" * 5_000_001), "larger than 5 MB"),
        (httpx.Response(200, headers={"Content-Type": "application/pdf"}), "neither a web page"),
        (httpx.Response(200, html=ARTICLE.replace("Enzymes", "Just a moment...")), "captcha"),
        (httpx.Response(200, html=ARTICLE.replace("</p>", "Subscribe to read on.</p>")), "paywall"),
        (httpx.Response(200, html=""), "next to no text"),
        (None, "TimeoutError"),
    ],
)
def test_a_page_that_cannot_be_read_is_unverified_and_gives_no_text(site, monkeypatch, reply, note):
    monkeypatch.setattr(web, "PAGE_SECONDS", 20 if reply else 0.1)
    site.pages["/"] = reply
    found = fetch()
    assert found.status == "unverified"
    assert found.real_text is None
    assert note in found.note


def test_a_providers_redirect_to_a_registry_is_looked_up_there(site, registries):
    registries.add({"pmid": "7", "title": "Aspirin", "abstract": "It helped."})
    site.pages["/"] = redirect("https://pubmed.ncbi.nlm.nih.gov/7/")
    assert fetch().real_text == "It helped."
    assert len(site.requests) == 1


def test_a_page_about_something_else_is_not_verified_and_not_accused(site):
    site.pages["/"] = httpx.Response(200, html=ARTICLE)
    assert fetch(title="Yoga improves sleep among night nurses").status == "unverified"


@pytest.mark.parametrize(
    ("status", "was_down"),
    [(500, True), (503, True), (429, True), (None, True), (404, False), (403, False)],
)
def test_only_a_page_that_was_down_is_fetched_again(site, monkeypatch, status, was_down):
    monkeypatch.setattr(web, "PAGE_SECONDS", 20 if status else 0.2)
    site.pages["/"] = status and httpx.Response(status)

    async def twice():
        (first,) = await resolve([Citation(url="https://a.test/")])
        site.pages["/"] = httpx.Response(200, html=ARTICLE)
        return first, *await resolve([first])

    first, second = anyio.run(twice)
    assert first.status == "unverified"
    assert first.was_down is was_down
    assert second.status == ("verified" if was_down else "unverified")
    assert not second.was_down


def test_those_who_wait_for_a_page_that_is_down_share_its_attempts(site):
    site.pages["/"] = httpx.Response(503)
    found = anyio.run(resolve, [Citation(url="https://a.test/")] * 5)
    assert all(source.was_down for source in found)
    assert len(site.requests) == 3


def doi_at(registries, monkeypatch, site, page):
    """A DOI that only doi.org knows, and whose landing page redirects to `page`."""
    monkeypatch.setattr(Crossref, "landing_page", lambda self, doi: "https://a.test/doi")
    registries.override = lambda call: (
        Http(200, {"responseCode": 1}) if call.service == "doi" else None
    )
    site.pages["/doi"] = httpx.Response(302, headers={"Location": "/"})
    site.pages["/"] = page
    return "10.48550/arXiv.2304.05376"


@pytest.mark.parametrize(
    ("title", "status"),
    [(None, "verified"), ("Yoga improves the sleep of nurses on night shifts", "unverified")],
)
def test_a_doi_that_crossref_lacks_has_its_page_read(site, registries, monkeypatch, title, status):
    doi = doi_at(registries, monkeypatch, site, httpx.Response(200, html=ARTICLE))
    (found,) = anyio.run(resolve, [Citation(doi=doi, title=title)])
    assert (found.status, found.was_read) == (status, status == "verified")


def test_a_record_without_an_abstract_is_read_once_its_page_is_back(site, registries, monkeypatch):
    doi = doi_at(registries, monkeypatch, site, httpx.Response(503))
    registries.works.append({"DOI": doi, "title": ["Enzymes"]})
    (first,) = anyio.run(resolve, [Citation(doi=doi)])
    assert (first.status, first.was_read, first.was_down) == ("verified", False, True)
    site.pages["/"] = httpx.Response(200, html=ARTICLE)
    (second,) = anyio.run(resolve, [first])
    assert (second.was_read, second.was_down) == (True, False)


@pytest.mark.parametrize(
    ("reference", "status"),
    [
        ("Ng A. Signs of pancreatic cancer. BMJ. 2018.", "verified"),
        ("Signs of pancreatic cancer", "unverified"),
    ],
)
def test_a_paper_behind_a_publishers_barrier_is_read_in_pubmed(site, registries, reference, status):
    paper = {"pmid": "7", "title": "Signs of pancreatic cancer", "abstract": "Jaundice."}
    registries.add(paper | {"authors": ["Ng A"]})
    site.pages["/"] = httpx.Response(403)
    assert fetch(reference=reference).status == status


def test_a_papers_page_counts_once_beside_its_record(site, registries):
    registries.add({"pmid": "7", "doi": "10.1000/a", "title": "Enzymes", "abstract": "It helped."})
    page = ARTICLE.replace("<body>", '<meta name="citation_doi" content="10.1000/A"><body>')
    site.pages = {"/": httpx.Response(200, html=page), "/old": redirect("/")}
    cited = [
        Citation(url="https://a.test/old"),
        Citation(url="https://a.test/"),
        Citation(pmid="7"),
    ]
    (found,) = anyio.run(resolve, cited)
    assert found.real_text == "It helped."


def test_a_pages_superscripts_survive(site):
    site.pages["/"] = httpx.Response(200, html=ARTICLE.replace("</p>", "10<sup>9</sup>/L</p>"))
    assert fetch().full_text.endswith("10^9/L")
