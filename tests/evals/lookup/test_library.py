"""The user's own documents."""

import csv
import json
from pathlib import Path

import anyio
import pytest

from clinical_evals.answers.citation import Citation
from clinical_evals.errors import InputError
from clinical_evals.lookup.library import read_library
from clinical_evals.lookup.resolve import resolve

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
def test_a_document_is_judged_by_the_librarys_text_with_no_request(registries, cited):
    found = look_up(text="It cured everyone.", **cited)
    assert found.status == "verified"
    assert found.from_library
    assert found.real_title == TITLE
    assert found.real_text == "It helped."
    assert found.full_text == "Methods\nWe asked."
    assert registries.calls == []


@pytest.mark.parametrize(
    "cited", [{"title": "Sepsis protocol"}, {"url": "http://wiki.test/sepsis?utm_source=x"}]
)
def test_a_document_with_only_text_has_no_abstract(cited):
    found = look_up(**cited)
    assert found.real_text is None
    assert found.full_text == "Give fluids."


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


def test_a_documents_identifier_under_another_title_is_mismatched():
    found = look_up(pmid="7", title="Yoga improves mood among night nurses")
    assert found.status == "mismatched"


def test_a_documents_title_does_not_vouch_for_another_identifier():
    assert look_up(pmid="8", title=TITLE).status == "not_found"


def test_a_retracted_document_is_flagged():
    assert look_up(doi="10.5555/z").retracted
    assert not look_up(pmid="7").retracted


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
