"""Sources as people save them, and as solvers give them to `cite`."""

import csv
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from inspect_ai.model import ModelName
from inspect_ai.solver import TaskState

from clinical_evals import InputError, Source, cite
from clinical_evals.answers.answer import answer_in, read_answer
from clinical_evals.answers.attached import attached_sources
from clinical_evals.answers.source_lists import listed_sources
from clinical_evals.solvers.saved import read_saved_answers
from stand_ins.public_data import DATA
from tests.needs import needs_data
from tests.running import write_lines

A, B = "https://a.test/walk", "https://b.test/rest"
TITLE = "Walking after a Whipple operation in older adults"
REFERENCE = f"Ng A, Li B. {TITLE}. Gut Notes. 2020;3:1-9."


def saved(answer="Walk [1][2].", **columns):
    return read_saved_answers(write_lines("a.jsonl", [{"id": 1, "answer": answer, **columns}]))


def fields(sources):
    return [source.model_dump(exclude_none=True) for source in sources]


def read(**columns):
    return fields(saved(**columns).by_question["1"].sources.numbered)


def cited(sources):
    state = TaskState("none/none", 1, 1, "Why?", [])
    cite(state, sources)
    return fields(attached_sources(state))


DOCUMENT = {"text": "It helps.", "url": A, "title": TITLE}
ENTRIES = [
    (A, {"url": A}),
    ("www.a.test/walk", {"url": "https://www.a.test/walk"}),
    (90000001, {"pmid": "90000001"}),
    ("90000001.0", {"pmid": "90000001"}),
    ("90,000,001", {"pmid": "90000001"}),
    ("90 000 001", {"pmid": "90000001"}),
    ("PMID: 7", {"pmid": "7"}),
    ("PMC1234567", {"pmcid": "PMC1234567"}),
    ("NCT01234567", {"nct": "NCT01234567"}),
    ("10.1000/abc", {"doi": "10.1000/abc"}),
    (REFERENCE, {"reference": REFERENCE, "title": TITLE}),
    (f"{REFERENCE} PMID 7", {"reference": f"{REFERENCE} PMID 7", "title": TITLE, "pmid": "7"}),
    (f"[{TITLE}]({A})", {"reference": f"[{TITLE}]({A})", "title": TITLE, "url": A}),
    ({"Title": TITLE, "link": A, "snippet": "It helps.", "source": "web"}, DOCUMENT),
    ({"page_content": "It helps.", "metadata": {"source": A, "title": TITLE}}, DOCUMENT),
    ({"lc": 1, "kwargs": {"page_content": "It helps.", "metadata": DOCUMENT}}, DOCUMENT),
    ({"node": {"text": "It helps.", "metadata": {"URL": A, "title": TITLE}}, "score": 1}, DOCUMENT),
    ({"node": {"text_resource": {"text": "It helps."}}}, {"text": "It helps."}),
    ([{"page_content": "It helps."}, 0.5], {"text": "It helps."}),
    ({"metadata": {"uid": "7", "Published": "2020"}}, {"pmid": "7"}),
    ({"text": "So.", "metadata": {"source": "a.pdf"}}, {"text": "So.", "reference": "a.pdf"}),
    ({"pmid": 7.0, "title": float("nan")}, {"pmid": "7"}),
]


@pytest.mark.parametrize(("entry", "expected"), ENTRIES, ids=lambda value: str(value)[:30])
def test_an_entry_gives_one_source_from_a_file_or_from_cite(entry, expected):
    assert read(sources=[entry]) == [expected]
    assert read(sources=str([entry])) == [expected]
    assert cited([entry]) == [expected]


def test_cite_takes_the_frameworks_own_objects():
    langchain = SimpleNamespace(page_content="It helps.", metadata={"source": A, "title": TITLE})
    node = SimpleNamespace(text="It helps.", metadata={"url": A, "title": TITLE})
    given = [langchain, (langchain, 0.5), SimpleNamespace(node=node), Source(**DOCUMENT)]
    assert [cited(iter([each])) for each in given] == [[DOCUMENT]] * 4


@pytest.mark.parametrize(
    "listed",
    [
        *(separator.join([A, B]) for separator in ("\n", "\n\n", " ", ", ", ";", " | ")),
        *(f"{a} {A}{gap}{b} {B}" for a, b in (("1.", "2."), ("[1]", "[2]")) for gap in "\n "),
        f"Sources:\n- {A}\n- {B}",
        f"1.\n{A}\n2.\n{B}",
        f"[2] {B}\n[1] {A}",
        [f"[2] {B}", f"[1] {A}"],
        [{"number": 2, "url": B}, {"number": 1, "url": A}],
        {"2": B, "1": A},
        json.dumps([A, B]),
        f"{{'{A}', '{B}'}}",
        f"['{A}'\n '{B}']",
        f"[{{'url': '{A}', 'doi': nan}}\n {{'url': np.str_('{B}')}}]",
        f"[Document(metadata={{'source': '{A}'}}), Document(metadata={{'source': '{B}'}})]",
        f"[Result(node=TextNode(metadata={{'url': '{A}'}}, r={{<R.SOURCE: '1'>: 2}})), '{B}']",
    ],
    ids=str,
)
def test_a_list_in_any_form_keeps_its_order(listed):
    assert read(sources=listed) == [{"url": A}, {"url": B}]


@pytest.mark.parametrize(
    "cell",
    [
        "90000001, 90000002",
        "[90000001 90000002]",
        "9000000\uff11\n90000002",
        "PMIDs 90000001, 90000002",
        "PMID 90000001, doi:10.1000/a\nPMID 90000002",
        "Ng A. Walking. PMID 90000001; Li B. Resting. PMID 90000002",
        "1. Ng A. Walking.\nPMID 90000001\n2. Li B. Resting.\nPMID 90000002",
    ],
)
def test_a_cell_with_two_papers_gives_both(cell):
    assert [source["pmid"] for source in read(sources=cell)] == ["90000001", "90000002"]


@pytest.mark.parametrize("listed", [[A, None, B], [A, "", B], [A, {}, B], f"1. {A}\n3. {B}"])
def test_a_gap_shifts_no_number(listed):
    sources = saved(sources=listed).by_question["1"].sources.numbered
    assert [(s.number, s.url) for s in read_answer("Rest [3].", sources).sources] == [(3, B)]


@pytest.mark.parametrize("cell", [None, "", "[]", "None", "n/a", float("nan")])
def test_an_empty_cell_has_no_sources(cell):
    assert read(citations=cell) == []


@pytest.mark.parametrize("cell", ["#N/A", "<NA>", "\u2014", "no", "(none)", "No sources given."])
def test_saying_that_there_is_no_source_does_not_cite_one(cell):
    assert read(sources=cell) == []


@pytest.mark.parametrize("where", [{"source": {"url": A}}, {"web": {"uri": A}}, {"identifier": A}])
def test_a_passage_keeps_its_address(where):
    assert read(sources=[{"content": "It helps."} | where]) == [{"text": "It helps.", "url": A}]


def test_a_title_that_begins_with_no_is_still_a_source():
    assert len(read(sources="No evidence of harm from walking")) == 1


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ([A, 2], "source 2: 2 could be a marker or a count"),
        ([{"rank": 1}], "source 1: .* is not a source"),
        ([[A, B]], "source 1: .* is not a source"),
        ([[TITLE, 12345678]], "source 1: .* is not a source"),
        ([True], "source 1: True is not a source"),
        (f"['{A}', ..., '{B}']", "source 2: Ellipsis is not a source"),
        (f"[1] {A}\n[1] {B}", "two sources have the number 1"),
        ({"1000": A}, "a source has the number 1000"),
    ],
)
def test_what_cannot_be_read_is_refused(listed, message):
    with pytest.raises(InputError, match=f"a.jsonl, line 1, references.*{message}"):
        read(references=listed)


RESULTS = [{"url": B, "title": "Page 2 of 9", "snippet": "Rest."}, {"url": A, "snippet": "Walk."}]


def test_search_results_describe_the_citations_and_claim_no_title():
    assert read(citations=[A, B], search_results=RESULTS) == [
        {"url": A, "text": "Walk."},
        {"url": B, "text": "Rest.", "link_title": "Page 2 of 9"},
    ]


def cited_and_attached(answer, **columns):
    state = TaskState(ModelName("none/none"), 1, 1, "Why?", [])
    saved(answer, **columns).fill(state)
    return [s.url for s in answer_in(state).sources], [s.url for s in attached_sources(state)]


@pytest.mark.parametrize(
    "columns",
    [
        {"retrieved": [B, A]},
        {"retrieved": f"{B}\n{A}", "sources": []},
        {"contexts": [B, A]},
        {"retrieved_contexts": [f"1. Rest is best. {B}", f"1. Walk. {A}"]},
        {"search_results": RESULTS},
        {"search_results": RESULTS, "citations": [B, A]},
    ],
)
def test_what_was_retrieved_is_kept_and_is_cited_only_where_it_is_marked(columns):
    assert cited_and_attached("I found nothing.", **columns) == ([], [B, A])
    assert cited_and_attached("Walk [2].", **columns) == ([A], [B, A])


def test_an_entrys_id_is_its_number_where_the_markers_show_it():
    citations = [{"id": 2, "url": A}, {"id": 5, "url": B}]
    assert cited_and_attached("Rest [5].", citations=citations) == ([B], [A, B])


def test_markers_point_to_the_cited_list_and_never_past_it_to_the_retrieved():
    assert cited_and_attached("Walk [1][2].", sources=[A], retrieved=[A, B]) == ([A], [A, B])


def test_a_retrieved_source_lends_nothing_to_the_answers_own_reference():
    answer = f"Walk [1].\n\nReferences\n1. {REFERENCE}"
    assert cited_and_attached(answer, retrieved=[A]) == ([None], [A])


def test_a_passage_is_not_read_as_a_reference():
    assert read(contexts=["Walking helps. It shortens the stay."]) == [
        {"text": "Walking helps. It shortens the stay."}
    ]


def test_a_second_list_is_kept_and_noted():
    assert read(sources=[A], references=[B, A]) == [{"url": A}, {"url": B}]
    assert [n.kind for n in saved(sources=[A], references=[B]).notes()] == ["ambiguous_columns"]


def test_two_pmids_under_one_title_are_two_sources():
    one, other = ([{"title": TITLE, "pmid": pmid}] for pmid in ("11111111", "22222222"))
    assert read(sources=one, citations=other) == one + other


@pytest.mark.parametrize(
    "column",
    [
        {"retrieved_docs": [A]},
        {"bibliography": f"{REFERENCE} {A}"},
        {"hits": [A]},
        {"sources_cited": REFERENCE},
        {"documents_used": "policy.pdf"},
        {"extra": {"sources": [{"url": A}]}},
    ],
)
def test_a_list_of_links_under_any_name_is_noticed(column):
    others = {"notes": f"See {B}", "doctor": "Ng", "context": "ward", "reference_contexts": [B]}
    unread, unused = saved(f"[Walk]({A}).", **others, **column).notes()
    assert (unread.kind, unused.kind) == ("unread_sources", "unused_columns")
    assert [name for name in others | column if f" {name} (" in unread.fact] == list(column)


@pytest.mark.parametrize(
    "column",
    [
        *({name: A} for name in ("trace_url", "Conversation link", "reference_answer", "base_url")),
        {"link": "https://chatgpt.com/share/abc"},
        {"reference": "Walking is advised (NCCN 2024)."},
        {"context_window": 1000000},
    ],
)
def test_what_only_looks_like_a_source_is_just_a_column(column):
    assert saved("Walk.", **column).notes() == []


def test_a_count_of_citations_is_just_a_column():
    answer = saved(citations=3).by_question["1"]
    assert answer.sources.numbered == ()
    assert answer.columns == {"citations": "3"}


def shared(name):
    return map(json.loads, (DATA / "cited_answers" / name).read_text().rstrip().split("\n"))


@needs_data
def test_the_failing_files_give_their_values():
    cases = [case for case in shared("failing_cases.jsonl") if "file" in case["input"]]
    assert len(cases) == 4
    for case in cases:
        Path(case["input"]["file"]).write_text(case["input"]["text"])
        answer = read_saved_answers(case["input"]["file"]).by_question["1"]
        got = {"sources": len(answer.sources.numbered), "answer": answer.answer}
        assert case["expected"].items() <= got.items()


@needs_data
@pytest.mark.parametrize("as_cell", [str, json.dumps, "\n".join])
def test_real_lists_keep_every_entry_in_its_place(as_cell):
    rows = [*shared("products.jsonl"), *shared("answers.jsonl")]
    lists = [listed for row in rows if (listed := row.get("citations") or row.get("references"))]
    with Path("a.csv").open("w", newline="") as file:
        table = ([n, "Rest.", as_cell(listed)] for n, listed in enumerate(lists))
        csv.writer(file).writerows([["id", "output", "citations"], *table])
    for listed, answer in zip(lists, read_saved_answers("a.csv").by_question.values(), strict=True):
        for entry, source in zip(listed, answer.sources.numbered, strict=True):
            assert source.url.partition("?")[0] in entry


def test_a_reference_in_a_cell_has_the_title_that_it_would_have_in_an_answer():
    cell = "Key sources:\n(ng2020gout pages 1-2): Al Ng. Gout flares in older men. Gut, 2020."
    (source,) = listed_sources("here", cell)
    assert source.title == "Gout flares in older men"


def test_a_link_that_is_called_a_source_is_no_heading():
    (source,) = listed_sources("here", "Source (https://a.test/gout)")
    assert source.url == "https://a.test/gout"
