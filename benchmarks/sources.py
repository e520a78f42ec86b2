"""How often a right reference is accused and a swapped one caught; the corpus search's recall."""

import json
import os
import re
import statistics
from pathlib import Path
from unittest import mock

import anyio

from benchmarks.processes import Rows
from clinical_evals import Source, paper_search
from clinical_evals.answers.answer import read_answer
from clinical_evals.lookup.web import publisher_ids
from stand_ins.public_data import DATA, lines
from stand_ins.references import (
    TITLED,
    UNTITLED,
    WHOLE_REFERENCES,
    Paper,
    accused,
    by_other_authors,
    found_by_search,
    swapped,
    trial_papers,
    with_a_word_changed,
)
from stand_ins.registries import Registries

# Publishers and paper-sharing sites, taken to turn programs away, and PDFs.
_UNREADABLE = re.compile(
    r"\b(?:sciencedirect|cell|thelancet|nature|mdpi|oup|bmj|jamanetwork|lww|karger|biologists"
    r"|uptodate|scribd)\.com/|\b(?:science|rupress|ashpublications|diabetesjournals|aap|rsc"
    r"|cambridge|onlinejacc|aacnjournals|semanticscholar)\.org/|researchgate\.net/|academia\.edu/"
    r"|nih\.gov/books/|\.pdf\b"
)


def measure(scratch: Path) -> Rows:
    yield from _links()
    papers = trial_papers()
    by_pmid = {paper["pmid"]: paper for paper in papers}
    similar = paper_search(DATA / "trials/abstracts.jsonl", results=2)
    nearest = [
        (
            paper,
            next(
                by_pmid[s.pmid]
                for s in anyio.run(similar, paper["title"])
                if s.pmid != paper["pmid"]
            ),
        )
        for paper in papers
    ]
    with Registries() as registries:
        registries.add(*papers)
        os.environ.update(registries.environment)
        for name, style in (TITLED | UNTITLED).items():
            share = accused(style, [(paper, paper) for paper in papers])
            yield f"Falsely accused: {name}", f"{share:.1%}", "under 1%"
        for name, style in TITLED.items():
            caught = (
                f"{accused(style, swapped(papers)):.1%} (same topic: {accused(style, nearest):.1%})"
            )
            yield f"Swaps caught: {name}", caught, "over 95%"
        yield from _searches(papers)

    everything = {p["pmid"]: p for p in lines("trials/medevidence_abstracts.jsonl")} | by_pmid
    (corpus := scratch / "corpus.json").write_text(json.dumps(list(everything.values())))
    search, recalls = paper_search(corpus, results=5), []
    for question in lines("trials/medevidence_questions.jsonl"):
        hits = {source.pmid for source in anyio.run(search, question["question"])}
        recalls.append(len(hits & set(question["pmids"])) / len(set(question["pmids"])))
    yield (
        f"Recall at 5, {len(recalls)} questions, {len(everything)} abstracts",
        f"{statistics.fmean(recalls):.3f}",
        "",
    )


def _links() -> Rows:
    sources = [
        source
        for row in [*lines("cited_answers/answers.jsonl"), *lines("cited_answers/products.jsonl")]
        for source in read_answer(
            "\n\n".join([row["answer"], "\n".join(row.get("references", []))]),
            [Source(url=url) for url in row.get("citations", [])],
        ).sources
    ]
    links = [str(s.url) for s in sources if s.identifiers().keys() == {"url"}]
    unread = [url for url in links if _UNREADABLE.search(url) and not publisher_ids(url)]
    share = f"{len(unread) / len(sources):.1%} ({len(unread)})"
    yield f"Of {len(sources):,} real sources, unreadable by their address alone", share, ""


def _searches(papers: list[Paper]) -> Rows:
    kinds = {
        "Found with no identifier": (papers, "over 95%"),
        "Wrongly found, a word changed": (
            list(map(with_a_word_changed, papers)),
            "0%",
        ),
        "Wrongly found, by other authors": (list(map(by_other_authors, papers)), "under 1%"),
    }
    # At the registries' own pace, these searches would take hours.
    with mock.patch("clinical_evals.lookup.service._MARGIN", 0):
        for kind, (cited, target) in kinds.items():
            for name in WHOLE_REFERENCES:
                yield f"{kind}: {name}", f"{found_by_search(TITLED[name], cited):.1%}", target
