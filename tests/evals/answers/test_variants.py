"""Other spellings of markers, identifiers and lists. The samples are model-written."""

import pytest

from clinical_evals import Source
from clinical_evals.answers.answer import read_answer

THREE = [Source(pmid=n) for n in (11, 22, 33)]
HIP = "Early walking after hip fracture surgery in frail adults"
GOUT = "Gout flares and their triggers in older patients"
FIRST = f"Li B, Wu C. {HIP}. Bone Care. 2021;3:1-9."
SECOND = f"Ng A. {GOUT}. Joint Rep. 2020;2:4."


@pytest.mark.parametrize(
    "cited",
    [
        *(" (Source 2)", " (ref. 2)", " [doc_2]", " [ID: 2]", " [search_result:2]", " [#2]"),
        *("[^2^]", " [**2**]", "［2］", " [2, Table 3]", "<cite>2</cite>"),
        *("²", ".²", "<sup>2</sup>", '<sup><a href="#ref2">2</a></sup>'),
        *(" PMID=22", " PMID：22", " PMID (22)", " PMID: `22`", " PMID:\u200b22", " pubmed.gov/22"),
        " https://pubmed.ncbi.nlm.nih.gov/?term=22",
        " https://www.google.com/url?q=https://pubmed.ncbi.nlm.nih.gov/22/&sa=D",
        " [Ng 2020, PMID 22](https://a.test/paper)",
    ],
)
def test_each_spelling_points_to_its_source(cited):
    answer = read_answer(f"Walking helps{cited} in all.", THREE)
    assert [source.pmid for source in answer.sources] == ["22"]
    assert answer.dangling == ()


@pytest.mark.parametrize(
    "words",
    ["5 mg/m²", "cm<sup>2</sup>", "10³", "I² and tau²", "Na,²³Na", "a scale [1-3]", "2 days [1-3]"],
)
@pytest.mark.parametrize("attached", [[], THREE[:2]])
def test_powers_and_intervals_mark_nothing(words, attached):
    answer = read_answer(f"It gave {words} in all.", attached)
    assert len(answer.sources) == len(attached)
    assert answer.dangling == ()


@pytest.mark.parametrize(
    "marker",
    [
        *("[1, 2]", "[4–6]", "[post:3]", "【F:notes.md†L1-L3】", "【123456789012†L10】"),
        *("``【oaicite:0】``", "[oai_citation:1‡a.pdf](file-service://1)"),
        '<{0} index="1-2">a lot</{0}>'.format("cite"),
    ],
)
def test_a_marker_with_no_source_dangles(marker):
    assert read_answer(f"Walking helps {marker}.").dangling


def test_a_range_that_runs_past_the_list_still_cites_what_it_covers():
    answer = read_answer("Walking helps [1], and so does food [3-4].", THREE)
    assert [source.pmid for source in answer.sources] == ["11", "33"]
    assert answer.dangling == ("4",)


@pytest.mark.parametrize(
    "listed",
    [
        "References\nSource 1: {}\nSource 2: {}",
        "References\n[Source 1] {}\n[Source 2] {}",
        "References\n1 {}\n2 {}",
        "References\n1.{}\n2.{}",
        "References\n【1】{}\n【2】{}",
        "References\n<sup>1</sup> {}\n<sup>2</sup> {}",
        "## References\n### 1. {}\n### 2. {}",
        "References: 1. {} 2. {}",
        "References\n[1] {} [2] {}",
        "<h2>References</h2><ol><li>{}</li><li>{}</li></ol>",
        "VII. Literature cited\n- {}\n- {}",
    ],
)
def test_each_layout_gives_both_entries_their_numbers(listed):
    answer = read_answer("Walk [1]. Eat [2].\n\n" + listed.format(FIRST, SECOND))
    assert [(s.markers, s.title) for s in answer.sources] == [(("1",), HIP), (("2",), GOUT)]
    assert answer.uncited == ()


@pytest.mark.parametrize(
    "text",
    [
        "Walk (Li 2021).\n\nHere is what I read:\n- {}\n- {}",
        "Walk.\n\nSource: {}\n\nEat.\n\n**Source:** {}",
        "Walk.¹ Eat.²\n\n¹ {}\n² {}",
        "Walk [Li2021, S2].\n\nReferences\n[Li2021] {}\n[S2] {}\n[S3] PMID 33",
    ],
)
def test_references_need_neither_numbers_nor_a_known_heading(text):
    assert [source.title for source in read_answer(text.format(FIRST, SECOND)).sources] == [
        HIP,
        GOUT,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Hepatitis B, C and D are viruses. They were found in many patients, 2020. Call us.",
        "- Vitamin D. Take one tablet every day with food, as advised since (2018). Ask.",
        "Phase II, III trials show a benefit. This was reported in JAMA. 2020;323:1.",
        "Eat protein.\n\nSources: 1. Eggs 2. Fish",
    ],
)
def test_prose_in_the_shape_of_a_reference_is_none(text):
    assert read_answer(text).sources == ()


@pytest.mark.parametrize(
    "more",
    [
        "Erratum in: Gut. 2021;2:3. doi: 10.1000/b",
        "https://a.test/doi/10.1000/a/12345",
        "doi:10.1000/A..",
    ],
)
def test_an_erratum_or_a_respelled_doi_is_no_second_work(more):
    (source,) = read_answer(f"Walk [1].\n\n[1] {FIRST} doi:10.1000/a {more}").sources
    assert source.doi == "10.1000/a"


@pytest.mark.parametrize("marker", ["[cite: 1; 2]", "[cite: 1-2]", "[cite: 1, cite: 2]"])
def test_geminis_markers_count_its_links_however_they_are_joined(marker):
    links = "Sources:\n1. [a.test](https://a.test/1)\n2. [a.test](https://a.test/2)"
    text = f"Walk {marker}.\n\nKey papers\n- {FIRST} [cite: 1]\n\nReferences\n1. {GOUT}.\n\n{links}"
    assert [s.url for s in read_answer(text).sources] == ["https://a.test/1", "https://a.test/2"]


def test_a_copied_page_has_title_authors_and_journal_in_paragraphs_of_their_own():
    entry = f"1.\n{HIP}.\n\nLi B, Wu C.\n\nBone Care. 2021;3:1-9. doi:10.1000/a.\n\nNew Research"
    answer = read_answer(f"Walk.\n[1]\n\nReferences\n{entry}")
    assert [(source.title, source.doi) for source in answer.sources] == [(HIP, "10.1000/a")]
    assert answer.uncited == ()


@pytest.mark.parametrize("heading", ["PMID", "**PMIDs**", "PubMed ID", "Source (PMID)"])
def test_a_tables_column_of_pmids_is_read_and_its_other_columns_are_not(heading):
    rows = ["| A | 120000 | 1234567, 2345678 |", "| B | 2019 | **345678** |", "| C | 5 | none |"]
    table = "\n".join([f"| Study | Size | {heading} |", "|---|---|---|", *rows])
    answer = read_answer(f"{table}\n\n| Study | Size | Cost |\n|---|---|---|\n| A | 1 | 7654321 |")
    assert [source.pmid for source in answer.sources] == ["1234567", "2345678", "345678"]


def test_a_vitamin_is_no_author():
    assert read_answer("Eat.\n\nKey sources:\n1. Eggs\n2. Vitamin D. Found in milk").sources == ()


def test_an_indented_reference_does_not_continue_the_advice_above_its_heading():
    answer = read_answer(f"1. Walk [1].\n2. Eat.\n\nReferences\n  - {FIRST} PMID 11")
    assert [(s.markers, s.title, s.pmid) for s in answer.sources] == [(("1",), HIP, "11")]
    assert answer.dangling == ()


def test_an_entry_goes_on_after_a_line_that_only_says_source():
    answer = read_answer(f"Walk [1].\n\nReferences\n1. {HIP}.\nSource:\nhttps://a.test/hip")
    assert [(s.title, s.url) for s in answer.sources] == [(HIP, "https://a.test/hip")]
