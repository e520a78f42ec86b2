"""Each product's way of citing, in model-written answers."""

import pytest

from clinical_evals import Source
from clinical_evals.answers.answer import read_answer

HIP = "Early walking after hip fracture surgery in frail adults"
GOUT = "Gout flares and their triggers in older patients"
LINKS = "**Sources:**\n1. [a.test](https://a.test/hip)\n2. [a.test](https://a.test/gout)"
TWO = [Source(pmid=11), Source(pmid=22)]


def pmids(sources):
    return [source.pmid for source in sources]


@pytest.mark.parametrize(
    "written",
    [
        f"1. [cite: 2] {GOUT}. *Joint*.\n2. [cite: 1] {HIP}. *Bone*.",
        f"1.  **[cite: 2]** {GOUT}.\n2.  **[cite: 1, 2]** {HIP}.",
        f"1. Ng A (2020). {GOUT}. [cite: 2]\n2. Li B (2021). {HIP}. [cite: 1]",
        f"[cite: 2] {GOUT}.\n[cite: 1] {HIP}.",
        f"[cite: 1] {GOUT}. [cite: 2]\n[cite: 47] {HIP}. [cite: 1]",
        f"* Ng A (2020). {GOUT}. [cite: 2]\n* Li B (2021). {HIP}. [cite: 1]",
    ],
)
def test_geminis_written_list_describes_the_links_that_it_points_to(written):
    answer = read_answer(f"Walk [cite: 1]. Eat [cite: 2].\n\n## References\n{written}\n\n{LINKS}")
    assert [(s.number, s.url, s.title) for s in answer.sources] == [
        (1, "https://a.test/hip", HIP),
        (2, "https://a.test/gout", GOUT),
    ]
    assert answer.uncited == ()


@pytest.mark.parametrize("marker", ["[cite: 1, 2]", "[1, 2]"])
def test_two_lists_are_never_paired_by_position(marker):
    answer = read_answer(f"Walk {marker}.\n\n## References\n1. {GOUT}.\n2. {HIP}.\n\n{LINKS}")
    assert [s.title for s in answer.sources if s.url] == [None, None]
    assert [s.title for s in (*answer.sources, *answer.uncited) if not s.url] == [GOUT, HIP]


def test_two_lists_are_paired_by_title_and_markers_count_the_one_with_their_brackets():
    links = f"[1] https://a.test/hip - {HIP}\n[2] https://a.test/gout - {GOUT}"
    answer = read_answer(f"Walk [1].\n\nReferences\n1. {GOUT}.\n2. {HIP}.\n\nSources\n{links}")
    assert [(s.url, s.title) for s in answer.sources] == [("https://a.test/hip", HIP)]
    assert [(s.url, s.title) for s in answer.uncited] == [("https://a.test/gout", GOUT)]


@pytest.mark.parametrize("marker", ["[cite: 2]", "[web:2]", "[citation:2]", "[doc2]", "[[2]]"])
def test_products_markers_point_to_attached_sources(marker):
    assert pmids(read_answer(f"[cite_start]Walk {marker}.", TWO).sources) == ["22"]


@pytest.mark.parametrize(
    ("marker", "dangling"),
    [
        ("[cite: 7, 12]", ("7", "12")),
        ("\ue200cite\ue202turn0search2\ue202turn1news5\ue201", ("turn1news5", "turn0search2")),
        ("fileciteturn0file0", ("turn0file0",)),
        (":contentReference[oaicite:3]{index=3}", ("oaicite:3",)),
        ("【4:0†source】", ("4:0",)),
        ("【12†L4-L9】", ("12",)),
        ('<grok:render type="render_inline_citation"></grok:render>', ("grok:render",)),
        ("[^1_4]", ("1_4",)),
    ],
)
def test_a_marker_that_leads_nowhere_dangles(marker, dangling):
    answer = read_answer(f"Walk.{marker}")
    assert answer.dangling == dangling
    assert answer.sources == ()


@pytest.mark.parametrize(
    ("brackets", "found"),
    [
        ("[12345678]", ["12345678"]),
        ("[12345678][2345678]", ["12345678", "2345678"]),
        ("[728575; 12345678]", ["728575", "12345678"]),
        ("[150000, 450000]", []),
        ("[1000000, 2500000]", []),
        ("[12345678-12345690]", []),
    ],
)
def test_long_numbers_in_brackets_are_pmids(brackets, found):
    assert pmids(read_answer(f"Walk {brackets}.").sources) == found


@pytest.mark.parametrize("number", ["{}.", "{}", "{})", "[{}]"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_copied_page_has_each_number_on_a_line_of_its_own(number, gap):
    lines = ["Walk.", "[1-2]", "In 2020 this changed.", "References"]
    lines += [number.format(1), HIP, "Bone Care. 2021. Li B, Wu C, et al."]
    lines += [number.format(2), f"{GOUT}.", "Joint Reports. 2020. Ng A.Review"]
    answer = read_answer(gap.join(lines))
    assert [source.title for source in answer.sources] == [HIP, GOUT]
    assert answer.sources[0].reference == f"{HIP} Bone Care. 2021. Li B, Wu C, et al."
    assert answer.uncited == ()


def test_falcons_entries_for_one_paper_are_one_source():
    entry = "(ng2020gout pages {}): Ada Ng and Bo Li. Gout. Joint Reports, 2020."
    references = f"References\n\n1. {entry.format('1-2')}\n\n2. {entry.format('4-5')}"
    (source,) = read_answer(f"Eat (ng2020gout pages 1-2).\n\n{references}").sources
    assert source.markers == ("1", "2")


def test_an_entry_that_is_cited_by_its_key_counts_beside_a_marked_one():
    references = "References\n1. PMID 11\n2. (ng2020gout pages 1-2): PMID 22\n3. PMID 33"
    answer = read_answer(f"Walk [1]. Eat (ng2020gout pages 1-2).\n\n{references}")
    assert pmids(answer.sources) == ["11", "22"]


def test_a_short_entry_gives_way_to_the_full_one():
    full = f"Ada Ng and Bo Li. {GOUT}. Joint, 2020. doi:10.1000/a"
    text = f"Eat.\n\nKey references\n- Ng et al., 2020; doi:10.1000/a\n\nReferences\n1. {full}"
    (source,) = read_answer(text).sources
    assert source.reference == full


def test_a_pmid_and_the_link_beside_it_are_one_source():
    link = "([pmc.ncbi.nlm.nih.gov](https://pmc.ncbi.nlm.nih.gov/articles/PMC123/#:~:text=a))"
    (source,) = read_answer(f"Walk (Li 2021, PMID 11) {link} {link}.").sources
    assert source.pmid == "11"
    assert source.pmcid == "PMC123"


def test_a_link_to_another_paper_is_no_identifier_of_the_entry():
    review = "https://pmc.ncbi.nlm.nih.gov/articles/PMC123/"
    entries = f"1. PMID 11 {review}\n2. PMID 22 {review}\n3. PMID 33 https://pubmed.gov/44"
    sources = read_answer(f"Walk.\n\nReferences\n{entries}").sources
    assert [source.identifiers() for source in sources[1:3]] == [{"pmid": "22"}, {"pmid": "33"}]
    assert pmids(sources[3:]) == ["44"]


@pytest.mark.parametrize(
    "text",
    [
        '<img src="https://a.test/logo.png" height="60"/>\n\nWalk [1].',
        "![Logo](https://a.test/logo.png) Walk [1].",
        "Walk [1].\n\n*Powered by [Acme](https://a.test)*",
        "Walk [1].\n\nAcme found these papers. Try it at https://a.test",
        "Walk [1]. https://www.perplexity.ai/search/walking-abc",
        "Walk [1].\n\n```\ndoses = [2]\n[2] 0.53\n```",
        "Walk [1], and set <code>doses[2]</code>.",
        "[![Acme](https://a.test/logo.png)](https://a.test) Walk [1].",
        "Walk [1], and set `doses[2]`.",
        "```markdown\nWalk [1].\n```",
        "The median stay was 2 days [1-2], IQR [1, 2] [1].",
    ],
)
def test_logos_footers_code_and_intervals_cite_nothing(text):
    assert [s.identifiers() for s in read_answer(text, TWO).sources] == [{"pmid": "11"}]


def test_a_reference_list_in_a_code_block_is_read():
    answer = read_answer("Walk [2].\n\n```\n[1] PMID 11\n[2] PMID 22\n```")
    assert pmids(answer.sources) == ["22"]


@pytest.mark.parametrize(
    ("text", "attached"),
    [
        ('Walk ([PubMed][1]).\n\n[1]: https://pubmed.gov/11 "Checking your browser"', []),
        ("Walk [1].", [Source(pmid=11, title="Checking your browser - reCAPTCHA")]),
    ],
)
def test_a_crawlers_title_claims_nothing(text, attached):
    (source,) = read_answer(text, attached).sources
    assert source.link_title.startswith("Checking your browser")
    assert "Checking" not in source.as_cited()
