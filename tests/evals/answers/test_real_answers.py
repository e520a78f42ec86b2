"""Answers that products wrote, and cases drawn from them, read and then looked up."""

import collections
import re

import anyio
import pytest

from clinical_evals import Source
from clinical_evals.answers.answer import read_answer
from clinical_evals.lookup.resolve import resolve
from stand_ins.public_data import lines
from tests.needs import needs_data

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


def test_every_products_answer_can_be_graded_and_has_each_identifier_once():
    for row, answer in products():
        assert answer.problem is None, row["path"]
        assert answer.text == row["answer"].strip(), row["path"]
        assert answer.sources, row["path"]
        works = [*answer.sources, *answer.uncited]
        assert len({work.number for work in works}) == len(works), row["path"]
        ids = [(kind, id.lower()) for work in works for kind, id in work.identifiers().items()]
        assert [id for id, n in collections.Counter(ids).items() if n > 1] == [], row["path"]


def test_no_products_source_is_left_unsettled_by_its_look_up():
    for row, answer in products():
        statuses = {source.status for source in looked_up([*answer.sources, *answer.uncited])}
        assert statuses <= {"not_found", "unverified"}, row["path"]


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
