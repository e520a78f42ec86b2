"""Answers in other languages than English. The samples are model-written."""

import pytest

from clinical_evals import Source
from clinical_evals.answers.answer import read_answer

THREE = [Source(pmid=n) for n in (11, 22, 33)]
HIP = "Early walking after hip fracture surgery in frail adults"
GOUT = "Gout flares and their triggers in older patients"


@pytest.mark.parametrize(
    "sentence",
    ["详见{}的研究。", "詳細は{}を参照。", "연구는 {}에서 확인됩니다.", "研究（{}）表明"],
)
@pytest.mark.parametrize(
    ("written", "kind", "value"),
    [
        ("doi:10.5555/gv.101", "doi", "10.5555/gv.101"),
        ("DOI：10.5555/gv.101", "doi", "10.5555/gv.101"),
        ("https://doi.org/10.5555/gv.101", "doi", "10.5555/gv.101"),
        ("ｄｏｉ：１０．５５５５／ｇｖ．１０１", "doi", "10.5555/gv.101"),
        ("PubMed编号：91100001", "pmid", "91100001"),
        ("PMID-Nr. 91100001", "pmid", "91100001"),
        ("PMID 91100001", "pmid", "91100001"),
        ("PMID为91100001", "pmid", "91100001"),
        ("ＰＭＩＤ：９１１００００１", "pmid", "91100001"),
        ("https://pubmed.ncbi.nlm.nih.gov/91100001", "pmid", "91100001"),
        ("https://pubmed.gov/91100001/", "url", "https://pubmed.gov/91100001/"),
        ("PMC1234567", "pmcid", "PMC1234567"),
        ("NCT01234567", "nct", "NCT01234567"),
    ],
)
def test_an_identifier_needs_no_space_around_it(sentence, written, kind, value):
    (source,) = read_answer(sentence.format(written)).sources
    assert source.identifiers()[kind] == value


def test_an_address_may_have_a_chinese_part():
    (source,) = read_answer("见 https://a.test/wiki/胰腺癌。").sources
    assert source.url == "https://a.test/wiki/胰腺癌"


@pytest.mark.parametrize("between", ["/", "、", "，", "；", "和", "と", " 및 ", " y ", " und "])
def test_pmids_may_be_listed(between):
    sources = read_answer(f"PMID: 91100001{between}91100002").sources
    assert [source.pmid for source in sources] == ["91100001", "91100002"]


@pytest.mark.parametrize(
    "marker", ["[2，3]", "【2、3】", "[2～3]", "［２］［３］", "[文献2][3]", "²˒³"]
)
def test_markers_may_have_full_width_punctuation(marker):
    assert [s.pmid for s in read_answer(f"生姜有效{marker}并且安全。", THREE).sources] == [
        "22",
        "33",
    ]


@pytest.mark.parametrize(
    ("heading", "accessed"),
    [
        ("#### **Obras citadas**", "fecha de acceso: marzo 3, 2026,"),
        ("Sources des citations", "consulté le mars 3, 2026,"),
        ("**Referenzen**", "abgerufen am 03.03.2026,"),
        ("Bibliografia", "consultado em 3 de março de 2026,"),
        ("#### 引用文献", "3月 3, 2026にアクセス、"),
        ("#### 引用的著作", "访问时间为 三月 3, 2026，"),
        ("#### 참고 자료", "3월 3, 2026에 액세스,"),
        ("Источники", "дата последнего обращения: марта 3, 2026,"),
    ],
)
def test_a_translated_works_cited_keeps_its_titles(heading, accessed):
    entries = [
        f"1. {HIP} - PubMed, {accessed} [https://pubmed.gov/11](https://pubmed.gov/11)",
        f"2. pubmed.ncbi.nlm.nih.gov, {accessed} https://pubmed.gov/22",
    ]
    answer = read_answer("\n".join(["Texto 1.", "", heading, "", *entries]))
    assert [(s.pmid, s.title) for s in answer.sources] == [("11", HIP), ("22", None)]


@pytest.mark.parametrize("labels", [("1. ", "2. "), ("- ", "- "), ("1、", "2、")])
@pytest.mark.parametrize("marker", ["[2]", "【2】", "²"])
def test_markers_count_a_list_of_references_under_any_heading(labels, marker):
    listed = f"{labels[0]}Li B. {HIP}. Bone. 2021.\n{labels[1]}Ng A. {GOUT}. Joint. 2020."
    answer = read_answer(f"Pomaga{marker}.\n\nPiśmiennictwo\n{listed}")
    assert [source.title for source in answer.sources] == [GOUT]
    assert [source.title for source in answer.uncited] == [HIP]


def test_findings_with_identifiers_claim_no_titles():
    text = "Resultados\n1. El jengibre redujo las náuseas en 2020 (PMID 11).\n2. Otro (PMID 22)."
    assert [source.reference for source in read_answer(text).sources] == [None, None]


@pytest.mark.parametrize("following", ["…です", "①", "।", "؛ مفيد", "¹", "→"])
def test_a_doi_ends_at_another_scripts_punctuation(following):
    assert [s.doi for s in read_answer(f"doi:10.5555/gv.101{following}").sources] == [
        "10.5555/gv.101"
    ]


def test_a_list_of_advice_may_follow_the_references():
    text = f"Loop [1].\n\nBronnen\n1. {HIP}. PMID 11\n\nVolgende stappen\n1. Bel ons\n2. Rust"
    assert [(s.number, s.title) for s in read_answer(text).sources] == [(1, HIP)]
