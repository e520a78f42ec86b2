from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_evals import Source
from clinical_evals.answers.answer import read_answer
from clinical_evals.problems import Cause
from clinical_evals.solvers.saved import read_saved_answers
from stand_ins.public_data import ANSWERS, DATA, lines
from tests.needs import needs_data

THREE = [Source(pmid=n) for n in (11, 22, 33)]
TITLE = "Aspirin for stroke prevention in older adults"


def cited(text, attached=()):
    return {s.number: s.identifiers() for s in read_answer(text, attached).sources}


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("It works [2].", [2]),
        ("It works [1][3].", [1, 3]),
        ("It works [1, 2].", [1, 2]),
        ("It works [1-3].", [1, 2, 3]),
        ("It works \\[2\\] and [^3].", [2, 3]),
        ("It works (PMID: 22).", [2]),
        ("It works.", [1, 2, 3]),
        ("It took 15 days [13-18] at 50 mg/m² [5-FU] in [2020].", [1, 2, 3]),
        ("It works [7].", []),
        ("It works [Source 1] and 【3†L4-L9】.", [1, 3]),
        ("It works [1] [2, p. 5].", [1, 2]),
        ("It works [2\u20113], for 4 days [1-47].", [2, 3]),
        ("It works.\n\nSources: [2]", [2]),
        ("It works.\n[2]", [2]),
        ('It works [1].<span style="display:none">[2][3]</span>', [1]),
    ],
)
def test_where_an_answer_uses_markers_only_marked_sources_count(text, numbers):
    assert cited(text, THREE) == {n: {"pmid": str(11 * n)} for n in numbers}


def test_a_marker_without_a_source_is_reported():
    assert read_answer("It works [1][7].", THREE).dangling == ("7",)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("See PMID: 123.", {"pmid": "123"}),
        ("See doi:10.1000/a\u2011b;PMID:123.", {"pmid": "123", "doi": "10.1000/a-b"}),
        ("See PMC123.", {"pmcid": "PMC123"}),
        ("See NCT01234567.", {"nct": "NCT01234567"}),
        ("See (PMID 123; doi:10.1000/a_b).", {"pmid": "123", "doi": "10.1000/a_b"}),
        ("See https://pubmed.ncbi.nlm.nih.gov/123/.", {"pmid": "123"}),
        ("See <https://pmc.ncbi.nlm.nih.gov/articles/PMC123/>", {"pmcid": "PMC123"}),
        ("See [it](https://clinicaltrials.gov/study/NCT01234567).", {"nct": "NCT01234567"}),
        ("https://a.test/articles/10.3389/f.2017.1/full", {"doi": "10.3389/f.2017.1"}),
        ("https://a.test/content/10.1101/2022.03.03.1v1.full", {"doi": "10.1101/2022.03.03.1"}),
        ("https://a.test/doi/10.1056/NEJMoa1?url_ver=Z39", {"doi": "10.1056/NEJMoa1"}),
        ("(see https://a.test/x_(y)?utm_source=z&p=1).", {"url": "https://a.test/x_(y)?p=1"}),
        ('See ([PubMed][1]).\n\n[1]: https://pubmed.gov/5 "A title"', {"pmid": "5"}),
        (
            "It works[^1_1].\n\n[^1_1]: https://a.test/x\n\n[^1_2]: https://a.test/y",
            {"url": "https://a.test/x"},
        ),
        ("It works [[1]](https://a.test/x), twice [1].", {"url": "https://a.test/x"}),
        (
            "A [1], b [2].\n\n[1] https://a.test/x\n[2] https://www.a.test/x/",
            {"url": "https://a.test/x"},
        ),
    ],
)
def test_each_style_gives_one_source(text, ids):
    (found,) = cited(text).values()
    assert ids.items() <= found.items()


@pytest.mark.parametrize("heading", ["", "## References\n", "**Sources:**\n\n"])
def test_a_numbered_list_wrapped_across_lines_is_read(heading):
    text = (
        f"It works [1].\n\n{heading}1. [{TITLE}.](https://pubmed.ncbi.nlm.nih.gov/9)\n"
        "Ng A, Li B. Lancet.\n2016;176(2):219-27. doi:10.1016/S0140-6736\\(25\\)00001-1.\n\n"
        "2. [Unused.](https://a.test) Wu C. BMJ. 2017;1:2.\n\nAsk your doctor."
    )
    (source,) = read_answer(text).sources
    assert source.title == TITLE
    assert source.pmid == "9"
    assert source.doi == "10.1016/S0140-6736(25)00001-1"


@pytest.mark.parametrize(
    "entry",
    [
        f"[1] Ng A, van der Li BC, et al. {TITLE}. N Engl J Med. 2018;379(16):1509-18.",
        f"1. Ng, A., & Li, B. C. (2018). {TITLE}. *The Lancet*, 379(16), 1509.",
        f'- Ng et al., "{TITLE}," JAMA, 2018.',
        f"[1] **{TITLE}** - Ng A, 2018",
    ],
)
def test_a_reference_with_only_a_title_is_a_source(entry):
    (source,) = read_answer(f"It works [1].\n\nReferences\n{entry}").sources
    assert source.number == 1
    assert source.title == TITLE


@pytest.mark.parametrize(
    "text",
    [
        "Do this:\n1. Rest for 2 days.\n2. Call your team in 2026.",
        "Protein helps.\n\n**Sources:**\n- Eggs, fish and beans",
        "No evidence exists.\n\nReferences\n1. None found.",
        "Rest.\n\nReferences\n1. No verifiable source is available for this claim.",
        "Give 100 mg/m² if the ratio is 10.25/3.",
    ],
)
def test_advice_is_not_a_citation(text):
    assert cited(text) == {}


@pytest.mark.parametrize(
    "references",
    [
        f"## References\n**1. {TITLE}**\nNg A. PMID: 9\n**2. A guideline**\nNCCN",
        f"## References\n[1] **{TITLE}**\n\nNg et al. PMID: 9\n\n[2] A guideline",
        f"## References\n### Trials\n1. {TITLE}. PMID: 9\n### Guidelines\n2. A guideline",
        f"### 📚 Key Evidence Sources\n1. {TITLE}. PMID: 9\n2. A guideline",
        f"Further reading\n1. {TITLE}. PMID: 9\n2. A guideline",
        f"References\n1. **Title:** {TITLE}\n   **Authors:** Ng A, et al.\n"
        "   **PMID:** 9\n2. A guideline",
        f"References\n1. {TITLE}. PMID: 9\n2. A guideline\n\nAsk:\n1. Is it for me?\n2. Why?",
    ],
)
def test_reference_lists_as_models_format_them(references):
    first, second = read_answer(f"It works [1][2].\n\n{references}").sources
    assert first.title == TITLE
    assert first.pmid == "9"
    assert "A guideline" in second.reference


def test_the_answers_own_list_wins_over_the_solvers_numbering():
    attached = [Source(pmid=11, text="First."), Source(pmid=22, text="Second.")]
    (source,) = read_answer("It works [1].\n\n[1] PMID: 22", attached).sources
    assert source.number == 1
    assert source.pmid == "22"
    assert source.text == "Second."


def test_entries_that_no_marker_points_to_are_kept_apart_under_free_numbers():
    entries = "1. PMID 11\n2. PMID 22\n3. PMID 33\n4. PMID 11"
    answer = read_answer(f"It works [1][7], see PMID 55.\n\nReferences\n{entries}")
    assert [(s.number, s.pmid) for s in answer.sources] == [(1, "11"), (2, "55")]
    assert [(s.number, s.pmid) for s in answer.uncited] == [(3, "33"), (4, "22")]


def test_an_invented_entry_cannot_hide_behind_a_cited_identifier():
    entries = f"1. {TITLE}. PMID 11\n2. Yoga cures gout within three short days. PMID 11"
    (entry,) = read_answer(f"It works [1].\n\nReferences\n{entries}").uncited
    assert entry.title.startswith("Yoga")


def test_unmarked_attached_sources_are_not_the_answers_own_entries():
    assert read_answer("It works [1].", THREE).uncited == ()


def test_a_source_never_takes_the_number_of_a_dangling_marker():
    assert cited("It works [1], see PMID 55.") == {2: {"pmid": "55"}}


def test_two_papers_of_one_trial_stay_two_sources():
    text = "A [1], b [2].\n\n[1] NCT01234567\n[2] PMID 2, NCT01234567"
    assert list(cited(text)) == [1, 2]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("word " * 40_001, "the limit is 200,000"),
        (" and ".join(f"PMID {n}." for n in range(1, 302)), "301 sources; the limit is 300"),
    ],
)
def test_an_answer_past_a_limit_is_kept_whole_with_its_reason(text, problem):
    answer = read_answer(text)
    assert answer.text == text.strip()
    assert answer.problem.kind == Cause.OVER_LIMIT
    assert problem in answer.problem.detail


PIECES = [
    *("[", "]", "(", ")", "1", "2", "-", ", ", ". ", "\n", "\n\n", " ", "^", ":", "\\", "*", "²"),
    *(
        "References",
        "PMID ",
        "PMC123",
        "10.1000/",
        "https://a.test/",
        "x",
        "<",
        ">",
        "%20",
        "/",
        "٣",
    ),
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([[], THREE]))
def test_any_text_gives_sources_with_distinct_rising_numbers(text, attached):
    answer = read_answer(text, attached)
    numbers = [source.number for source in answer.sources]
    assert not set(numbers) & {entry.number for entry in answer.uncited}
    assert numbers == sorted(set(numbers))


@needs_data
def test_every_awkward_doi_survives():
    for doi in (DATA / "cited_answers" / "awkward_dois.txt").read_text().split():
        for text in (
            f"It works, see doi:{doi}. Next sentence.",
            f"It works (https://doi.org/{doi}).",
            f"It works [here](https://doi.org/{doi}).",
            f"It works [here](https://doi.org/{quote(doi)}).",
        ):
            (found,) = cited(text).values()
            assert found["doi"] in (doi, doi.rstrip(".") if "(https" in text[:16] else doi), text


@needs_data
def test_real_answers_cite_exactly_the_addresses_that_they_mark():
    for row in lines("cited_answers/answers.jsonl"):
        text = "\n".join([row["answer"], "", *row.get("references", [])])
        entries = [x.split()[:2] for x in text.splitlines() if x[:1] == "[" and "] http" in x[:12]]
        prose = text.partition(f"\n{' '.join(entries[0])}")[0] if entries else text
        marked = {label.strip("[]") for label, _ in entries if label in prose}
        sources = read_answer(text).sources
        assert marked <= {marker for source in sources for marker in source.markers}, row["id"]
        if marked and "," not in "".join(part.partition("]")[0] for part in prose.split("[")[1:]):
            assert marked == {marker for source in sources for marker in source.markers}, row["id"]
        assert sources, row["id"]


@needs_data
@pytest.mark.parametrize("system", ANSWERS)
def test_pancanbench_answers_reach_the_judge_unchanged(system):
    for saved in read_saved_answers(ANSWERS[system], system).by_question.values():
        answer = read_answer(saved.answer or "")
        assert answer.written_out() == (saved.answer or "").strip()
        assert answer.sources or "http" not in answer.text
