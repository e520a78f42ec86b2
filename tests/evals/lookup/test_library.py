"""The user's own documents."""

import csv
import json
from pathlib import Path

import anyio
import pytest

from clinical_evals import Source
from clinical_evals.answers.answer import read_answer
from clinical_evals.lookup.library import read_library
from clinical_evals.lookup.resolve import resolve
from clinical_evals.problems import InputError
from clinical_evals.sources.source import Citation
from stand_ins.public_data import DATA, lines
from stand_ins.server import Http
from tests.needs import needs_data

pytestmark = pytest.mark.usefixtures("registries", "impatient")

TITLE = "Diet and sleep in older adults after hip surgery"
ROWS = [
    {"title": TITLE, "abstract": "It helped.", "text": "Methods\n\nWe asked.", "pmid": "7"},
    {"title": "Sepsis protocol", "text": "Give fluids.", "url": "https://wiki.test/sepsis/"},
    {"title": "Zinc for colds in children", "abstract": "No.", "doi": "10.5555/Z", "retracted": 1},
]


def library(rows=ROWS):
    Path("library.json").write_text(json.dumps(rows))
    return read_library("library.json")


def look_up(rows=ROWS, **cited):
    return anyio.run(resolve, [Citation(**cited)], library(rows))[0]


@pytest.mark.parametrize(
    "cited",
    [
        {"pmid": "7"},
        {"title": TITLE.upper()},
        {"title": TITLE, "url": "https://intranet.test/42"},
        {"reference": f"Okafor N, et al. {TITLE}. Data on file, 2024.", "title": "Data on file"},
        {"reference": f"Nora Okafor and Per Lindqvist, {TITLE}, internal report."},
        {"reference": f"**{TITLE}**: the main source."},
    ],
)
def test_a_document_is_judged_by_the_librarys_text(registries, cited):
    registries.add(PAPER)
    found = look_up(text="It cured everyone.", **cited)
    assert found.status == "verified"
    assert found.from_library
    assert found.real_title == TITLE
    assert found.real_text == "It helped."
    assert found.full_text == "Methods\nWe asked."


@pytest.mark.parametrize(
    "cited", [{"title": "Sepsis protocol"}, {"url": "http://wiki.test/sepsis?utm_source=x"}]
)
def test_an_internal_document_is_read_with_no_request(registries, cited):
    found = look_up(**cited)
    assert found.real_text is None
    assert found.full_text == "Give fluids."
    assert registries.calls == []


@pytest.mark.parametrize(
    "reference",
    [
        TITLE.replace("hip", "knee"),
        TITLE.replace(" after hip surgery", ""),
        f"{TITLE} with diabetes",
        f"{TITLE}, with or without diabetes",
        f"{TITLE}: ten-year results",
        f"Exercise, {TITLE}",
        f"Low-salt {TITLE}",
        "Ng A. Steroids halve deaths on the ward. Sepsis Protocol. 2020.",
    ],
)
def test_a_near_miss_is_not_the_document(reference):
    found = look_up(reference=reference)
    assert found.status == "unverified"
    assert not found.from_library


@pytest.mark.parametrize("is_registered", [False, True])
def test_a_documents_identifier_under_another_title_is_mismatched(registries, is_registered):
    registries.add(*[PAPER] * is_registered)
    found = look_up(pmid="7", title="Yoga improves mood among night nurses")
    assert found.status == "mismatched"


def test_a_row_with_no_title_does_not_vouch_for_an_invented_one(registries):
    registries.add(PAPER)
    rows = [{"title": "", "abstract": "Ours.", "pmid": "7"}]
    found = look_up(rows, pmid="7", title="Yoga improves mood among night nurses")
    assert (found.status, found.real_title) == ("mismatched", TITLE)


def test_a_documents_title_does_not_vouch_for_another_identifier():
    assert look_up(pmid="8", title=TITLE).status == "not_found"


def test_a_retracted_document_is_flagged():
    assert look_up(doi="10.5555/z").retracted
    assert not look_up(pmid="7").retracted


@pytest.mark.parametrize("row", [{"pmid": "7"}, {"doi": "10.5555/D"}, {"journal": "Gut Notes"}])
def test_a_row_with_text_does_not_hide_its_papers_retraction(registries, row):
    rows = [{"title": TITLE, "abstract": "Ours."} | row]
    registries.add(PAPER | {"retracted": True})
    registries.override = lambda call: Http(503)
    assert look_up(rows, title=TITLE).status == "unreachable"
    registries.override = lambda call: None
    found = look_up(rows, title=TITLE)
    assert (found.status, found.retracted, found.real_text) == ("verified", True, "Ours.")


OWN_TITLE = "Main results summary for the ward handbook"


@pytest.mark.parametrize("abstract", ["Ours.", ""])
@pytest.mark.parametrize("ids", [{"pmid": "7"}, {"doi": "10.5555/d"}])
def test_a_title_of_the_users_own_does_not_hide_a_retraction(registries, ids, abstract):
    registries.add(PAPER | {"retracted": True})
    assert look_up([{"title": OWN_TITLE, "abstract": abstract} | ids], **ids).retracted


@pytest.mark.parametrize("title", [OWN_TITLE, TITLE])
def test_a_paper_may_be_cited_by_the_users_title_or_its_real_one(registries, title):
    registries.add(PAPER)
    found = look_up([{"title": OWN_TITLE, "abstract": "Ours.", "pmid": "7"}], pmid="7", title=title)
    assert (found.status, found.real_text, found.retracted) == ("verified", "Ours.", False)


def test_a_rows_title_can_say_that_it_is_retracted():
    rows = [{"title": f"RETRACTED: {TITLE}", "abstract": "Ours."}]
    assert look_up(rows, title=TITLE).retracted
    assert library(rows).find(Citation(title=TITLE)).retracted


def test_a_cited_documents_hash_follows_its_own_rows_alone():
    cited = look_up(title=TITLE).document_hash
    assert look_up(ROWS[:1], title=TITLE).document_hash == cited
    assert look_up([ROWS[0] | {"text": "New."}], title=TITLE).document_hash not in (cited, None)


def test_an_address_that_several_sections_share_cites_them_all():
    url = "https://wiki.test/sepsis"
    rows = [{"title": title, "text": f"On {title}.", "url": url} for title in ("Doses", "Signs")]
    assert look_up(rows, url=url).full_text == "On Doses.\nOn Signs."


def test_rows_that_are_passages_of_one_document_are_joined():
    rows = [{"title": TITLE, "text": text} for text in ("We asked.", "It helped.")]
    assert look_up(rows, title=TITLE).full_text == "We asked.\nIt helped."


def test_the_hash_ignores_order_format_and_other_columns():
    with Path("library.csv").open("w", newline="") as file:
        columns = ["shelf", "retracted", "url", "doi", "pmid", "text", "abstract", "title"]
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(row | {"shelf": "B"} for row in reversed(ROWS))
    assert read_library("library.csv").sha256 == library().sha256


@pytest.mark.parametrize("column", ["title", "abstract", "text", "pmid", "retracted"])
def test_the_hash_follows_all_that_jurors_could_be_shown(column):
    assert library([ROWS[0] | {column: "1"}]).sha256 != library(ROWS[:1]).sha256


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"title": TITLE}, "entry 1: needs the fields title, abstract or text"),
        ({"title": "", "text": ""}, "entry 1: the document is empty"),
        (ROWS[0] | {"pmid": "seven"}, "entry 1: pmid is 'seven'"),
        (ROWS[0] | {"retracted": "maybe"}, "entry 1: retracted is 'maybe'"),
        (ROWS[0] | {"text": ["a"]}, "entry 1: text is .* plain text"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(InputError, match=message):
        library([row])


PAPER = {"pmid": "7", "doi": "10.5555/d", "title": TITLE, "abstract": "PubMed's."}


@pytest.mark.parametrize("abstract", ["", None, "NA", "[No abstract available]"])
@pytest.mark.parametrize(
    ("ids", "cited"),
    [
        ({"pmid": "7"}, {"pmid": "7"}),
        ({"pmid": "7"}, {"doi": "10.5555/d"}),
        ({"doi": "10.5555/d"}, {"title": TITLE}),
        ({}, {"title": TITLE}),
    ],
)
def test_a_row_with_no_text_is_completed_from_the_registry(registries, abstract, ids, cited):
    registries.add(PAPER)
    found = look_up([{"title": TITLE, "abstract": abstract} | ids], **cited)
    assert (found.status, found.real_text) == ("verified", "PubMed's.")


def test_a_row_with_no_text_gets_no_other_papers_and_waits_out_an_outage(registries):
    rows = [{"title": TITLE, "abstract": "", "pmid": "7"}]
    registries.override = lambda call: Http(503)
    assert look_up(rows, pmid="7").status == "unreachable"
    registries.override = lambda call: None
    registries.add(PAPER | {"title": "Yoga improves mood among night nurses"})
    found = look_up(rows, pmid="7")
    assert (found.status, found.real_text) == ("verified", None)


OURS = {
    **{"title": TITLE, "abstract": "It helped.", "authors": "Okafor NB; Berg P", "year": 2024},
    **{"journal": "Gut Notes", "pmid": "7", "pmcid": "PMC70", "doi": "10.5555/d"},
}
EXPORTS = {
    "Zotero": {
        **{"Key": "AB12", "Publication Year": 2024, "Author": "Okafor, Nora B.; Berg, Per"},
        **{"Title": TITLE, "Publication Title": "Gut Notes", "DOI": "10.5555/d", "Url": ""},
        **{"Abstract Note": "It helped.", "Extra": "Place: Oslo PMID: 7 PMCID: PMC70"},
    },
    "Embase": {
        **{"Title": TITLE, "Author Names": "Okafor N.B., Berg P.", "Source title": "Gut Notes"},
        **{"Publication Year": 2024, "Abstract": "It helped.", "DOI": "10.5555/d", "PMCID": 70},
        "Medline PMID": "7 http://www.ncbi.nlm.nih.gov/pubmed/7",
    },
    "OpenAlex": {
        **{"display_name": TITLE, "publication_year": 2024, "abstract": "It helped."},
        **{"doi": "https://doi.org/10.5555/d", "is_retracted": False},
        "authorships.author.display_name": "Nora B. Okafor|Per Berg",
        "primary_location.source.display_name": "Gut Notes",
        "ids.pmid": "https://pubmed.ncbi.nlm.nih.gov/7",
        "ids.pmcid": "https://www.ncbi.nlm.nih.gov/pmc/articles/70",
    },
}


@pytest.mark.parametrize("row", EXPORTS.values(), ids=EXPORTS)
def test_an_export_is_the_same_library_as_our_own_layout(row):
    with Path("export.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([row.keys(), row.values()])
    assert read_library("export.csv").sha256 == library([OURS]).sha256


@pytest.mark.parametrize(
    "row",
    [
        {
            **{"title": TITLE, "abstract": "It helped.", "DOI": "10.5555/d"},
            **{"note": "PMID: 7\nPMCID: PMC70", "issued": {"date-parts": [["2024"]]}},
            "author": [{"family": "Okafor", "given": "Nora"}, {"family": "Berg"}],
            "container-title": "Gut Notes",
        },
        {
            **{"title": TITLE, "publication_year": 2024, "journal": "Gut Notes"},
            "abstract_inverted_index": {"helped.": [1], "It": [0]},
            "doi": "https://doi.org/10.5555/d",
            "ids": {"pmid": "https://pubmed.ncbi.nlm.nih.gov/7", "pmcid": "PMC70"},
            "authorships": [{"author": {"display_name": n}} for n in ("Nora Okafor", "Per Berg")],
        },
    ],
    ids=["CSL", "OpenAlex"],
)
def test_an_export_as_json_is_the_same_library_too(row):
    assert library([row]).sha256 == library([OURS]).sha256


NBIB = f"""PMID- 7
DP  - 2024 Mar
TI  - {TITLE}
LID - 10.5555/d [doi]
AB  - It
      helped.
FAU - Okafor, Nora B
AU  - Okafor NB
FAU - Berg, Per
PT  - Journal Article
JT  - Gut Notes
PMC - PMC70"""
RIS = f"""Provider: A database

TY  - JOUR
DB  - PubMed
AN  - 7
AU  - Okafor, Nora B.
AU  - Berg, Per
T1  - {TITLE}
JO  - Gut Notes
PY  - 2024/03//
AB  - It
helped.
DO  - https://doi.org/10.5555/d
ER  -
"""


def tagged(text):
    Path("export.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return read_library("export.txt")


def test_nbib_and_ris_files_are_the_same_library_too():
    assert tagged(NBIB).sha256 == library([OURS]).sha256
    assert tagged(NBIB.replace("TI  - ", "TI\xa0 – ")).sha256 == library([OURS]).sha256
    assert tagged(RIS).sha256 == library([OURS | {"pmcid": None}]).sha256


@pytest.mark.parametrize("line", ["PT  - Retracted Publication", "RIN - Gut Notes. 2025;1:2"])
def test_an_nbib_record_shows_its_retraction(line):
    documents = tagged(f"{NBIB}\n\nPMID- 8\nTI  - Gout\nAB  - It hurt.\n{line}\n")
    assert [documents.find(Citation(pmid=pmid)).retracted for pmid in "78"] == [False, True]


@pytest.mark.parametrize("text", [f"{NBIB}\n{NBIB}", RIS.replace("ER  -", "") + RIS])
def test_records_that_run_together_are_refused(text):
    with pytest.raises(InputError, match=r"export\.txt"):
        tagged(text)


@needs_data
def test_the_nbib_export_that_was_refused_is_read():
    (case,) = (c for c in lines("failing_inputs/statements.jsonl") if "library_file" in c)
    attached = [Source(pmid=pmid) for pmid in case["sources"]]
    cited = read_answer(case["answer"], attached).sources
    found = anyio.run(resolve, cited, tagged(case["library_file"]["text"]))
    assert sum(source.was_read for source in found) == case["right"]["verified"]


def test_an_authors_accent_may_be_a_separate_character():
    rows = ([OURS | {"authors": name}] for name in ("M\u00fcller K", "Mu\u0308ller K"))
    assert len({library(row).sha256 for row in rows}) == 1


def test_a_title_with_an_exports_markup_is_found():
    rows = [{"title": "Eradicating <i>H. pylori</i> in older adults", "abstract": "Ours."}]
    assert look_up(rows, title="Eradicating H. pylori in older adults").real_text == "Ours."


def test_an_export_with_identifiers_needs_no_column_of_abstracts(registries):
    registries.add(PAPER)
    assert look_up([{"Title": TITLE, "PMID": 7}], pmid="7").real_text == "PubMed's."


def test_a_librarys_hash_is_what_earlier_releases_recorded():
    linked = {"title": "Gout", "text": "It hurt.", "url": "https://www.nature.com/articles/s1"}
    recorded = "88605059284dc717dd82b7e5189342fcfae075e7fe455ddbd90724911de5f1c5"
    assert library([*ROWS, OURS, linked]).sha256 == recorded


@needs_data
@pytest.mark.parametrize("name", ["library_without_abstract.csv", "library_export_columns.csv"])
def test_the_libraries_that_were_misread_give_their_values(registries, name):
    case = json.loads((DATA / "failing_inputs/expected.json").read_text())[name]
    registries.add(*case["pubmed_holds"])
    documents = read_library(DATA / "failing_inputs" / name)
    (found,) = anyio.run(resolve, read_answer(case["answer"]).sources, documents)
    assert [found.status] == case["expected"]["status"]
    assert [found.retracted] == case["expected"].get("retracted", [False])
    assert case["expected"].get("real_text_holds", "Dim light") in found.real_text
