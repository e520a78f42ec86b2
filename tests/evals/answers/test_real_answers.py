"""Answers that products wrote, and cases drawn from them, read and then looked up."""

import collections
import re
import shutil
from pathlib import Path

import anyio
import pytest

from clinical_evals import Source
from clinical_evals.answers.answer import read_answer
from clinical_evals.judging.replies import entries_by_id
from clinical_evals.lookup import web
from clinical_evals.lookup.resolve import resolve
from clinical_evals.solvers.saved import saved_answers
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from stand_ins.public_data import lines
from stand_ins.server import Http
from tests.needs import needs_data
from tests.running import JURY, run, values, write_lines

pytestmark = [needs_data, pytest.mark.usefixtures("registries", "impatient")]


def products(name=None):
    for row in lines("cited_answers/products.jsonl"):
        if name in (None, row["product"]):
            attached = [Source(url=url) for url in row.get("citations", [])]
            yield row, read_answer(row["answer"], attached)


def looked_up(sources):
    """In the registries alone, since the pages that these answers link are not on loopback."""
    in_registries = [s for s in sources if s.identifiers().keys() != {"url"}]
    return anyio.run(resolve, [s.model_copy(update={"url": None}) for s in in_registries])


def found_in(answer, expected):
    """The answer's value for each thing that a case expects."""
    sources = answer.sources
    checked = looked_up(sources) if expected.keys() & {"status", "real_text"} else ()
    titles = {source.url: source.title or "" for source in sources}
    values = {
        "count": len(sources),
        "pmids": [source.pmid for source in sources],
        "dois": [source.doi for source in sources],
        "text_holds": [words for words in expected.get("text_holds", []) if words in answer.text],
        "urls": [source.url for source in sources],
        "titles": [source.title for source in sources],
        "dangling": list(answer.dangling),
        "has_dangling": bool(answer.dangling),
        "status": [source.status for source in checked],
        "real_text": [source.real_text for source in checked],
        "no_title_word_on": [
            [url, word]
            for url, word in expected.get("no_title_word_on", [])
            if word not in titles[url]
        ],
    }
    return {name: values[name] for name in expected}


def test_every_case_that_was_misread_gives_its_value(registries, monkeypatch, tmp_path):
    cases = [c for c in lines("cited_answers/failing_cases.jsonl") if "answer" in c["input"]]
    assert len(cases) == 19
    for number, case in enumerate(cases):
        monkeypatch.setenv("CLINICAL_EVALS_CACHE_DIR", str(tmp_path / str(number)))
        registries.papers.clear()
        registries.add(*case["input"].get("pubmed_holds", []))
        answer = read_answer(case["input"]["answer"])
        assert found_in(answer, case["expected"]) == case["expected"], case["kind"]


@pytest.mark.parametrize(
    "kind",
    [
        "quote_markers_double_the_sources",
        "pmid_in_cjk_prose_missed",
        "doi_runs_on_into_cjk_text",
        "localised_works_cited_loses_titles",
        "list_of_foods_read_as_references",
        "translated_title_called_mismatched",
        "invented_trial_id_beside_a_pmid",
        "invented_study_behind_a_real_one",
        "dangling_marker_credits_every_attached_source",
        "visible_line_taken_for_a_comment",
        "doi_in_a_nature_address",
        "new_preprint_prefix",
    ],
)
def test_each_failing_input_about_reading_gives_its_value(kind, registries):
    (case,) = (case for case in lines("failing_inputs/cases.jsonl") if case["kind"] == kind)
    given = case["input"]
    registries.add(*given.get("pubmed_holds", []))
    answer = read_answer(given["answer"], [Source(**s) for s in given.get("sources", [])])
    assert found_in(answer, case["expected"]) == case["expected"]


def test_the_cases_about_records_and_verdicts_give_their_values(registries):
    """Those about files are with `saved_answers`."""
    cases = lines("cited_answers/failing_cases.jsonl")
    cases = [case for case in cases if not case["input"].keys() & {"answer", "file"}]
    assert len(cases) == 4
    for case in cases:
        ((kind, given),) = case["input"].items()
        if kind == "pubmed_xml":
            registries.override = lambda call, xml=given: Http(200, xml)
            got = {"text": looked_up(read_answer("PMID 1").sources)[0].real_text}
        elif kind == "crossref_message":
            registries.override, registries.works = lambda call: None, [given]
            got = {"retracted": looked_up(read_answer(given["DOI"]).sources)[0].retracted}
        else:
            got = {"met": entries_by_id(given)["1"][0]["met"]}
        assert got == case["expected"], case["kind"]


def falcons_papers(answer):
    """A record for each paper in its list, by its key. The key ends in the title's first words."""
    papers = {}
    entry = r"^\d+\. \((\D+?(\d{4}|Unknownyear)(\S+)) pages [\d-]+\): (.*)"
    for key, year, start, written in re.findall(entry, answer, re.M):
        letters = r"\W*".join(re.sub(r"\W", "", start))
        authors, title = re.match(rf"(.*?)\.? ?({letters}.*?)[.?] ", written, re.I).groups()
        doi = re.search(r"doi:(\S+)\.(?: |$)", written.replace("\\", ""))
        names = [f"{name.split()[-1]} A" for name in re.split(",? and |, ", authors) if name]
        paper = {
            "title": title,
            "abstract": "It helped those who took it.",
            "doi": doi and doi[1],
            "authors": names,
        }
        papers[key] = paper | {"year": year if year.isdecimal() else ""}
    return papers


@pytest.mark.slow
def test_all_products_are_graded_with_each_work_once(providers, registries, monkeypatch):
    async def no_such_host(host):
        raise OSError

    monkeypatch.setattr(web, "addresses", no_such_host)
    rows = list(lines("cited_answers/products.jsonl"))
    held = {n: falcons_papers(row["answer"]) for n, row in enumerate(rows)}
    for number, paper in enumerate((p for papers in held.values() for p in papers.values()), 1):
        registries.add(paper | {"pmid": str(number)})
    shutil.copy(SAMPLE / "rubric.json", ".")
    questions = "".join(f"{n},Question {n}?\n" for n in held)
    Path("questions.csv").write_text(f"question_id,question\n{questions}")
    saved = [
        {"question_id": n, "answer": row["answer"], "citations": row.get("citations", [])}
        for n, row in enumerate(rows)
    ]

    log = run(
        precision_evidence_task("questions.csv", citation_check=True),
        solver=saved_answers(write_lines("answers.jsonl", saved)),
        model_roles={"jurors": JURY},
    )

    for scorer in ("pico_jury", "citation_check"):
        assert [value["graded"] for value in values(log, scorer)] == [1] * 26
    assert not any(value["mismatched"] for value in values(log, "citation_check"))
    for sample in log.samples:
        sources = sample.scores["pico_jury"].metadata["answer"]["sources"]
        for kind in ("pmid", "pmcid", "doi", "url", "real_title"):
            named = [source[kind].lower() for source in sources if source.get(kind)]
            assert len(named) == len(set(named)), (sample.id, kind)
        titles = {paper["title"] for paper in held[int(sample.id)].values()}
        assert titles <= {source.get("real_title") for source in sources}, sample.id
    assert sum(map(len, held.values())) > 30


def test_every_real_pmid_is_read_in_brackets():
    papers = [*lines("trials/abstracts.jsonl"), *lines("trials/medevidence_abstracts.jsonl")]
    for pmid in {paper["pmid"] for paper in papers}:
        assert [s.pmid for s in read_answer(f"It works [{pmid}].").sources] == [pmid]


def test_every_products_answer_can_be_graded_and_has_each_identifier_once():
    for row, answer in products():
        assert answer.problem is None, row["path"]
        assert answer.text == row["answer"].strip(), row["path"]
        assert answer.sources, row["path"]
        works = [*answer.sources, *answer.uncited]
        assert len({work.number for work in works}) == len(works), row["path"]
        ids = [(kind, id.lower()) for work in works for kind, id in work.identifiers().items()]
        assert [id for id, n in collections.Counter(ids).items() if n > 1] == [], row["path"]


def test_geminis_sources_are_the_links_that_its_prose_marks():
    for row, answer in products("gemini_deep_research"):
        body, _, listed = row["answer"].rpartition("**Sources:**")
        links = dict(re.findall(r"^(\d+)\. \[.*?\]\((.*)\)$", listed, re.M))
        prose = re.split(r"^## (?:\d+\. )?References", body, flags=re.M)[0]
        marked = re.findall(r"\d+", " ".join(re.findall(r"\[cite: [\d, ]+\]", prose)))
        assert {s.url for s in answer.sources} == {links[n] for n in marked}, row["path"]
        for source in answer.sources:
            if source.title and "[cite:" in source.reference:
                pointers = re.findall(
                    r"\d+", source.reference.rpartition("[cite:")[2].split("]")[0]
                )
                assert source.url in [links.get(n) for n in pointers], source.reference


def test_falcons_titles_are_not_its_authors():
    """Each of its keys ends in the first words of the title."""
    entries = [s for _, a in products("falcon") for s in a.sources if s.markers]
    assert len(entries) > 30
    for source in entries:
        start = re.match(r"\(\D+(?:\d{4}|Unknownyear)(\S+) pages", source.reference)[1]
        assert re.sub(r"\W", "", source.title.lower()).startswith(re.sub(r"\W", "", start))
