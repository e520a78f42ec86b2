"""The registries: their recorded replies, their faults, and being a good client to them."""

import json
import logging
import re
import time

import anyio
import httpx
import pytest

from clinical_evals.lookup import cache
from clinical_evals.lookup.crossref import crossref
from clinical_evals.lookup.resolve import resolve
from clinical_evals.records import fingerprint
from clinical_evals.sources.source import Citation
from stand_ins.public_data import DATA
from stand_ins.registries import UNSERVED_PREFIX
from stand_ins.server import Http
from tests.needs import needs_data

pytestmark = pytest.mark.usefixtures("registries", "impatient")

TITLE = "Aspirin for stroke prevention in older adults"
PAPER = {"pmid": "7", "doi": "10.1000/a", "title": TITLE, "abstract": "It helped.", "year": 2018}
BY_SERVICE = {
    "pubmed": {"pmid": "8"},
    "crossref": {"doi": "10.1000/b"},
    "doi": {"doi": "10.1000/b"},
    "trials": {"nct": "NCT00000001"},
}


def look_up(**cited):
    return anyio.run(resolve, [Citation(**cited)])[0]


def recording(name):
    return (DATA / "services" / name).read_bytes()


def unsigned(text):
    """Without what marks superscripts and subscripts, which test_markup.py checks."""
    return re.sub(r"[\s^_()]", "", text)


def serve(registries, service, reply, db=None):
    def override(call):
        return reply if call.service == service and db in (None, call.params.get("db")) else None

    registries.override = override


@needs_data
def test_every_pubmed_recording_gives_its_own_title_abstract_and_retraction(registries):
    import lxml.etree

    files = sorted((DATA / "services/pubmed").glob("efetch_*.xml"))
    for file in files:
        serve(registries, "pubmed", Http(200, file.read_bytes()), db="pubmed")
        for entry in lxml.etree.parse(file).getroot():
            found = look_up(pmid=entry.xpath("string(*/PMID)"))
            assert found.status == "verified"
            assert unsigned(found.real_title) == unsigned(entry.xpath("string(.//ArticleTitle)"))
            assert found.retracted == ("retracted" in file.name)
            parts = [
                unsigned(p.xpath("string()")) for p in entry.findall(".//Abstract/AbstractText")
            ]
            assert all(part in unsigned(found.real_text) for part in parts)
            assert bool(parts) == bool(found.real_text)
    assert len(files) == 17


@needs_data
def test_a_reference_lists_identifiers_are_not_taken_for_the_papers(registries):
    from clinical_evals.lookup.pubmed import pubmed_articles

    (work,) = pubmed_articles(recording("pubmed/efetch_with_reference_list_29226023.xml")).values()
    own = (
        recording("pubmed/efetch_with_reference_list_29226023.xml")
        .decode()
        .partition("<ReferenceList")[0]
    )
    assert f">{work.doi}<" in own and f">{work.pmcid}<" in own


@needs_data
@pytest.mark.parametrize("cited", [{"pmcid": "PMC6329583"}, {"pmid": "30311380"}])
def test_open_full_text_is_given_whole_and_in_order(registries, cited):
    registries.add(PAPER | {"pmid": "30311380", "pmcid": "PMC6329583", "retracted": True})
    serve(registries, "pubmed", Http(200, recording("pmc/efetch_PMC6329583.xml")), db="pmc")
    found = look_up(**cited)
    assert found.status == "verified"
    assert found.retracted is True
    assert found.real_text == "It helped."
    lines = found.full_text.splitlines()
    assert lines.index("Introduction") < lines.index("Methods") < lines.index("Results")
    assert len(found.full_text) > 20_000


@needs_data
@pytest.mark.parametrize("name", ["one_hit", "many_hits"])
def test_a_recorded_search_leads_to_its_hit(registries, name):
    reply = Http(200, recording(f"pubmed/esearch_{name}.json"))
    registries.add(PAPER | {"pmid": json.loads(reply.body)["esearchresult"]["idlist"][0]})
    registries.override = lambda call: reply if call.path == "esearch.fcgi" else None
    assert look_up(title=TITLE).real_text == "It helped."


@needs_data
@pytest.mark.parametrize(
    ("name", "title", "has_abstract"),
    [
        ("work_plain", "Tempo and Mode", False),
        ("work_with_correction", "Methylphenidate Exposure", False),
        ("work_jats_abstract", "", True),
    ],
)
def test_crossref_recordings_are_read_and_a_correction_is_no_retraction(
    registries, name, title, has_abstract
):
    message = json.loads(recording(f"crossref/{name}.json"))["message"]
    serve(registries, "crossref", Http(200, {"message": message}))
    found = look_up(doi=message["DOI"])
    assert found.status == "verified"
    assert found.retracted is False
    assert found.real_title == message["title"][0]
    assert bool(found.real_text) == has_abstract and "<" not in (found.real_text or "")
    serve(
        registries,
        "crossref",
        Http(200, {"message": message | {"updated-by": [{"type": "retraction"}]}}),
    )
    assert look_up(doi="10.1000/retracted").retracted


@needs_data
@pytest.mark.parametrize(
    ("name", "title", "status"),
    [
        (
            "search_hit",
            "Effect of native oxide layers on copper thin-film tensile properties",
            "verified",
        ),
        ("search_wrong_top_hit", "Attention is All you Need", "unverified"),
        ("search_no_hits", TITLE, "unverified"),
    ],
)
def test_a_title_needs_a_sure_match(registries, name, title, status):
    serve(registries, "crossref", Http(200, recording(f"crossref/{name}.json")))
    assert look_up(title=title).status == status


@needs_data
@pytest.mark.parametrize(
    ("service", "code", "name", "status"),
    [
        ("pubmed", 200, "pubmed/efetch_not_found_37909814.xml", "not_found"),
        ("pubmed", 200, "pubmed/efetch_not_xml.html", "unreachable"),
        ("pubmed", 200, "pubmed/rate_limited.json", "unreachable"),
        ("crossref", 404, "crossref/work_not_found.txt", "not_found"),
        ("crossref", 400, "crossref/error_400.json", "not_found"),
    ],
)
def test_recorded_misses_and_errors(registries, service, code, name, status):
    serve(registries, service, Http(code, recording(name)))
    assert look_up(**BY_SERVICE[service]).status == status


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Http(200, {"responseCode": 1}), "unverified"),
        (Http(404, {"responseCode": 100}), "not_found"),
        (Http(503), "unreachable"),
    ],
)
def test_only_doi_org_can_say_that_a_doi_does_not_exist(registries, reply, status):
    serve(registries, "doi", reply)
    assert look_up(doi="10.48550/arXiv.2304.05376").status == status
    assert {call.service for call in registries.calls} == {"pubmed", "crossref", "doi"}


def test_an_article_that_pmc_holds_back_is_read_in_pubmed(registries):
    registries.add(PAPER | {"pmcid": "PMC70"})
    found = look_up(pmcid="PMC70")
    assert (found.status, found.real_text) == ("verified", "It helped.")


@pytest.mark.parametrize(
    ("title", "retracted"),
    [
        (f"RETRACTED: {TITLE}", True),
        (f"RETRACTED ARTICLE: {TITLE}", True),
        (f"{TITLE} [Retracted]", True),
        (f"Retracted - {TITLE}", True),
        (f"RETRACTED {TITLE}", True),
        ("Retracted nipples in the first week of nursing", False),
        ("RETRACTED NIPPLES IN THE FIRST WEEK OF NURSING", False),
    ],
)
def test_a_title_can_say_that_its_paper_is_retracted(registries, title, retracted):
    registries.works.append({"DOI": "10.5555/r", "title": [title], "abstract": "It helped."})
    assert look_up(doi="10.5555/r").retracted is retracted


@pytest.mark.parametrize("cited", [*BY_SERVICE.values(), {"pmcid": "PMC123"}])
def test_a_miss_is_not_found(cited):
    assert look_up(**cited).status == "not_found"


BOMB = '<!DOCTYPE x [<!ENTITY a "b">]><PubmedArticleSet>&a;</PubmedArticleSet>'
FAULTS = [
    *(Http(429), Http(503), Http(403), Http(200, "<html>Oops"), Http(200, {}), Http(200, BOMB)),
    Http(200, "<eFetchResult><ERROR>Try later</ERROR></eFetchResult>"),
    pytest.param("hang", marks=pytest.mark.slow),
]


@pytest.mark.parametrize("service", BY_SERVICE)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_unreachable_after_bounded_retries_and_is_never_cached(
    registries, monkeypatch, service, fault
):
    def override(call):
        if call.service == service:
            return registries.hang() if fault == "hang" else fault

    registries.override = override
    if fault == "hang":
        monkeypatch.setattr("clinical_evals.lookup.service.REQUEST_SECONDS", 0.3)
    assert look_up(**BY_SERVICE[service]).status == "unreachable"
    assert sum(call.service == service for call in registries.calls) <= 6
    registries.override = lambda call: None
    assert look_up(**BY_SERVICE[service]).status == "not_found"


def test_retry_after_is_honoured_and_the_key_stays_out_of_messages(registries, monkeypatch, caplog):
    monkeypatch.setenv("NCBI_API_KEY", "secret-ncbi-key")
    caplog.set_level(logging.INFO)
    waits = iter(["1", "3600", "3600"])
    registries.override = lambda call: Http(429, dict(call.params), {"Retry-After": next(waits)})
    found = look_up(pmid="7")
    first, second = registries.calls
    assert second.time - first.time >= 1
    assert found.status == "unreachable"
    assert first.params["api_key"] == "secret-ncbi-key"
    assert "secret" not in caplog.text + found.model_dump_json()


def test_one_identifier_that_breaks_pubmed_does_not_take_its_batch_along(registries):
    registries.add(PAPER)
    registries.override = lambda call: Http(500) if "8" in call.params["id"] else None
    found = anyio.run(resolve, [Citation(pmid="8"), Citation(pmid="7")])
    assert [source.status for source in found] == ["unreachable", "verified"]


def test_a_source_that_many_answers_cite_is_asked_for_once(registries):
    anyio.run(resolve, [Citation(nct="NCT00000001")] * 50)
    assert len(registries.calls) == 1


def test_the_cache_expires_and_survives_damage(registries, monkeypatch):
    registries.add(PAPER)
    assert look_up(pmid="7") == look_up(pmid="7") and len(registries.calls) == 1
    for file in cache.cache_folder().rglob("*.json"):
        file.write_text('{"expires": 9')
    assert look_up(pmid="7").status == "verified" and len(registries.calls) == 2
    later = time.time() + 31 * cache.DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert look_up(pmid="7").status == "verified" and len(registries.calls) == 3


def test_a_cache_that_release_0_1_wrote_is_read(registries):
    work = {"title": "Gout", "text": "Cached.", "full_text": "", "other_names": "", "authors": []}
    work |= {"year": None, "retracted": True, "pmid": "7"}
    work |= dict.fromkeys(["pmcid", "doi", "nct", "url"])
    name = fingerprint(f"{registries.url}/pubmed pmid 7")
    (folder := cache.cache_folder() / "sources-v1").mkdir(parents=True)
    (folder / f"{name}.json").write_text(json.dumps({"expires": time.time() + 60, "work": work}))
    found = look_up(pmid="7")
    assert (found.real_text, found.retracted, registries.calls) == ("Cached.", True, [])


def test_a_title_cannot_add_operators_to_a_search(registries):
    look_up(title='Aspirin" OR cancer[MeSH] NOT trial*')
    assert registries.calls[0].params["term"] == "aspirin cancer mesh trial[Title]"


@pytest.mark.slow
def test_requests_keep_each_services_pace(registries, monkeypatch):
    monkeypatch.setattr("clinical_evals.lookup.service._MARGIN", 1.1)
    anyio.run(resolve, [Citation(doi=f"10.1000/{n}") for n in range(7)])
    for service, per_second in {"pubmed": 3, "crossref": 5, "doi": 5}.items():
        times = [call.time for call in registries.calls if call.service == service]
        assert len(times) == 7
        assert times[-1] - times[0] >= (len(times) - 1) / per_second * 0.9


@pytest.mark.parametrize(
    ("contact", "kind", "per_second"),
    [
        ("", "by_reference", 1),
        ("", "by_doi", 5),
        ("me@example.org", "by_reference", 3),
        ("me@example.org", "by_doi", 10),
    ],
)
@pytest.mark.slow
def test_crossrefs_stated_limits_are_kept(registries, monkeypatch, contact, kind, per_second):
    monkeypatch.setattr("clinical_evals.lookup.service._MARGIN", 1.1)
    monkeypatch.setenv("CLINICAL_EVALS_CONTACT", contact)

    async def ask():
        await getattr(crossref(), kind)("10.1000/first")
        async with anyio.create_task_group() as group:
            for n in range(per_second + 1):
                group.start_soon(getattr(crossref(), kind), f"10.1000/{n}")

    anyio.run(ask)
    assert registries.calls[-1].time - registries.calls[0].time >= 1
    assert {call.params.get("mailto", "") for call in registries.calls} == {contact}


def test_clinicaltrials_gov_is_asked_under_our_own_name_and_not_by_httpx(registries):
    names = {"nctId": "NCT00000002", "briefTitle": TITLE}
    registries.studies["NCT00000002"] = {"protocolSection": {"identificationModule": names}}
    address = f"{registries.url}/trials/api/v2/studies/NCT00000002"
    alias = Http(301, headers={"Location": address})
    registries.override = lambda call: alias if call.path.endswith("NCT00000001") else None
    assert look_up(nct="NCT00000001").real_title == TITLE
    assert {call.agent for call in registries.calls} == {"clinical-evals"}
    assert httpx.get(address, headers={"User-Agent": "clinical-evals"}).status_code == 403


@pytest.mark.parametrize(
    "cited",
    [
        *({"pmid": pmid} for pmid in ("0", "00000000", "999999999999", "XXXXXXXX", "١٢٣", "7,8")),
        *({"pmcid": pmcid} for pmcid in ("PMC0", "PMC0000000", "PMC9999999999", "PMCX")),
        *({"nct": nct} for nct in ("NCT00000000", "NCT123", "NCT/../x")),
        *({"doi": doi} for doi in (f"{UNSERVED_PREFIX}/x", "10.1000/", "10.xxxx/y", "10.1000/\0")),
        {"doi": "10.1000/" + "x" * 70_000},
        {"doi": "10.1000/\ud83d"},
    ],
)
def test_an_impossible_identifier_is_not_found(cited):
    assert look_up(**cited).status == "not_found"


@pytest.mark.parametrize(
    ("service", "reply", "cited"),
    [
        ("pubmed", Http(400, "<eFetchResult><ERROR>ID list is empty!</ERROR>"), {"pmid": "8"}),
        ("pubmed", Http(200, {"esearchresult": {"ERROR": "Invalid query"}}), {"doi": "10.1000/("}),
        ("doi", Http(400, "<html>Bad Request</html>"), {"doi": "10.1000/%"}),
        ("trials", Http(400, "Parameter `nctId` has incorrect format"), {"nct": "NCT99999999"}),
    ],
)
def test_an_identifier_that_its_registry_calls_malformed_is_not_found(
    registries, service, reply, cited
):
    serve(registries, service, reply)
    assert look_up(**cited).status == "not_found"


def test_a_refusal_is_an_outage_only_if_pubmed_refuses_everything(registries):
    registries.add(PAPER)

    def refuse_odd_requests(call):
        if call.service == "pubmed" and call.params.get("id") not in ("1", "7"):
            return Http(400)

    registries.override = refuse_odd_requests
    cited = [*(Citation(doi=f"10.1000/{n}") for n in range(4)), Citation(pmid="8")]
    found = anyio.run(resolve, [*cited, Citation(pmid="7")])
    assert [source.status for source in found] == [*["not_found"] * 4, "unverified", "verified"]
    serve(registries, "pubmed", Http(400, {"error": "API key invalid"}))
    assert look_up(pmid="9").status == "unreachable"
    assert look_up(doi="10.1000/z").status == "unreachable"


@pytest.mark.parametrize(("updated", "retracted"), [("10.5555/R.1", True), ("10.5555/x", False)])
def test_a_crossref_record_that_retracts_itself_is_retracted(registries, updated, retracted):
    update = {"type": "retraction", "DOI": updated}
    registries.works.append({"DOI": "10.5555/r.1", "title": [TITLE], "update-to": [update]})
    assert look_up(doi="10.5555/r.1").retracted is retracted
