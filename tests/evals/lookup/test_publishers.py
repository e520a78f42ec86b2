"""Links to publishers, most of whom turn programs away. The papers are invented."""

import anyio
import httpx
import pytest

from clinical_evals.answers.answer import read_answer
from clinical_evals.lookup.resolve import resolve
from clinical_evals.sources.source import Citation
from stand_ins.public_data import DATA
from stand_ins.server import Http
from tests.needs import needs_data

TITLE = "Enzyme replacement and weight after resection of the pancreatic head"
PAPER = {"pmid": "7", "doi": "10.1038/s1", "title": TITLE, "abstract": "It helped."}
TEXT = "Enzyme replacement kept weight up after the pancreatic head was resected. " * 5


@pytest.fixture(autouse=True)
def held(registries, site):
    registries.add(PAPER | {"retracted": True})
    registries.add({"pmid": "8", "book": "NBK1403", "title": "Gout", "abstract": "It hurts."})
    registries.works.append({"DOI": "10.1038/s1", "alternative-id": ["S014067362030183X"]})


def page(text=TEXT, title=TITLE, status=200, **meta):
    tags = "".join(f'<meta name="{name}" content="{value}">' for name, value in meta.items())
    head = f"<head><title>{title}</title>{tags}</head>"
    return httpx.Response(status, html=f"<html>{head}<body><p>{text}</p></body></html>")


def look_up(**cited):
    (found,) = anyio.run(resolve, [Citation(**cited)])
    return found


@pytest.mark.parametrize("redirected", [False, True])
@pytest.mark.parametrize(
    ("url", "text"),
    [
        ("https://www.nature.com/articles/s1", "It helped."),
        ("https://www.sciencedirect.com/science/article/abs/pii/S014067362030183X", "It helped."),
        ("https://www.thelancet.com/article/PIIS0140-6736(20)30183-X/fulltext", "It helped."),
        ("https://www.cell.com/cell/pdf/S0140-6736%2820%2930183-X.pdf", "It helped."),
        ("https://www.ncbi.nlm.nih.gov/books/NBK1403/table/t1/", "It hurts."),
    ],
)  # fmt: skip
def test_a_publishers_address_leads_to_the_record_without_its_page(site, url, text, redirected):
    site.pages["/"] = httpx.Response(302, headers={"Location": url})
    answer = read_answer(f"See [this]({'https://a.test/' if redirected else url}).")
    (found,) = anyio.run(resolve, answer.sources)
    assert (found.status, found.real_text) == ("verified", text)
    assert found.retracted == (text == "It helped.")
    assert len(site.requests) == redirected


@pytest.mark.parametrize(
    ("url", "doi"),
    [
        ("https://www.bmj.com/content/372/bmj.n265.full", "10.1136/bmj.n265"),
        ("https://www.nature.com/articles/s1-2_reference.pdf", "10.1038/s1-2"),
        ("https://www.nature.com/articles/s1-2.epdf?token=a", "10.1038/s1-2"),
    ],
)
def test_an_address_that_ends_in_a_dois_suffix_gives_the_doi(url, doi):
    assert [source.doi for source in read_answer(f"See {url}.").sources] == [doi]


@needs_data
def test_a_recorded_bookshelf_chapter_is_found_by_its_accession(registries):
    record = Http(200, (DATA / "services/pubmed/efetch_book_20301577.xml").read_bytes())
    hit = Http(200, {"esearchresult": {"idlist": ["20301577"]}})
    registries.override = lambda call: hit if call.path == "esearch.fcgi" else record
    assert look_up(url="https://www.ncbi.nlm.nih.gov/books/NBK1403/").was_read


@pytest.mark.parametrize("path", ["/pii/S0000000000000000", "/doi/10.1038/s9"])
def test_an_identifier_that_we_read_out_of_a_link_is_never_called_invented(site, path):
    site.pages[path] = httpx.Response(403)
    sources = read_answer(f"See https://a.test{path}").sources
    assert anyio.run(resolve, sources)[0].status == "unverified"


def test_a_doi_that_the_reference_spells_out_is_no_guess():
    url = "https://a.test/doi/10.1038/s9"
    assert look_up(doi="10.1038/s9", url=url, reference="doi:10.1038/s9").status == "not_found"


@pytest.mark.parametrize("doi", ["10.1038/S1", "doi:10.1038/s1", "https://doi.org/10.1038/s1"])
@pytest.mark.parametrize(
    ("shown", "full_text"),
    [({}, TEXT.strip()), ({"text": "Subscribe to read on."}, None), ({"status": 403}, None)],
)
def test_a_pages_doi_leads_to_the_record_even_behind_a_paywall(site, doi, shown, full_text):
    site.pages["/"] = page(citation_doi=doi, **shown)
    found = look_up(url="https://a.test/")
    assert (found.real_text, found.full_text, found.retracted) == ("It helped.", full_text, True)


def test_a_paywall_with_an_unknown_doi_stays_unverified(site):
    site.pages["/"] = page("Subscribe to read on.", citation_doi="10.1038/s9")
    assert look_up(url="https://a.test/").status == "unverified"


def test_a_page_about_something_else_does_not_become_the_paper_of_its_doi(site):
    yoga = "Yoga improves the sleep of nurses on night shifts"
    site.pages["/"] = page(f"{yoga}. " * 9, yoga, citation_doi="10.1038/s1")
    assert look_up(url="https://a.test/", title=yoga).real_title == yoga


@pytest.mark.parametrize(
    ("link_title", "status"),
    [
        (f"{TITLE} | Gut Notes | Oxford Academic", "verified"),
        (f"(PDF) {TITLE}", "verified"),
        (TITLE.replace("head", "tail"), "unverified"),
        ("Just a moment...", "unverified"),
    ],
)
def test_a_blocked_page_is_sought_by_the_providers_title(site, link_title, status):
    site.pages["/"] = httpx.Response(403)
    assert look_up(url="https://a.test/", link_title=link_title).status == status


@pytest.mark.parametrize(
    ("landing", "text"),
    [
        (page(), TEXT.strip()),
        (page("Buy this article", citation_doi="10.1000/c", citation_abstract=TEXT), TEXT.strip()),
        (page("Welcome to our journal's new home page. " * 9, "Acme Press"), None),
        (httpx.Response(503), None),
    ],
)
def test_a_record_with_no_abstract_is_read_on_its_page(
    registries, site, monkeypatch, landing, text
):
    monkeypatch.setenv("CLINICAL_EVALS_DOI_URL", "https://a.test")
    registries.works.append({"DOI": "10.1000/c", "title": [TITLE]})
    site.pages = {"/10.1000/c": httpx.Response(302, headers={"Location": "/c"}), "/c": landing}
    found = look_up(doi="10.1000/c")
    assert (found.status, found.real_title, found.full_text) == ("verified", TITLE, text)


@pytest.mark.parametrize("prefix", ["10.1101", "10.64898"])
def test_a_preprints_version_is_no_part_of_its_doi(registries, prefix):
    doi = f"{prefix}/2026.01.05.26999999"
    registries.works.append({"DOI": doi, "title": [TITLE], "abstract": "Early."})
    assert look_up(doi=f"{doi}v2").real_text == "Early."
