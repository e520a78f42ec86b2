"""How often a right reference is accused and a swapped one caught; the corpus search's recall."""

import json
import os
import random
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio

from benchmarks.processes import Rows
from clinical_evals import paper_search
from clinical_evals.answer import read_answer
from clinical_evals.lookup.resolve import resolve
from tests.shared import DATA, lines
from tests.stand_ins.registries import Registries

Paper = dict[str, Any]
Style = Callable[[Paper, str], str]

_URL = "https://pubmed.ncbi.nlm.nih.gov"


def _apa(paper: Paper) -> str:
    names = [name.rpartition(" ") for name in paper["authors"]]
    return ", ".join(f"{family}, {'. '.join(initials)}." for family, _, initials in names)


def _listed(entry: str) -> str:
    return f"It works [1].\n\nReferences\n1. {entry}"


TITLED: dict[str, Style] = {
    "Vancouver": lambda p, pmid: _listed(
        f"{', '.join(p['authors'])}. {p['title']}. {p['journal']}. {p['year']};1:2. PMID: {pmid}"
    ),
    "APA": lambda p, pmid: _listed(
        f"{_apa(p)} ({p['year']}). {p['title']}. *{p['journal']}*. {_URL}/{pmid}/"
    ),
    "link": lambda p, pmid: f"It works ([{p['title']}]({_URL}/{pmid}/)).",
    "search result": lambda p, pmid: f"It works [1].\n\n[1] {_URL}/{pmid}/ - {p['title']} - PubMed",
    "first eight words": lambda p, pmid: _listed(
        f"{' '.join(p['title'].split()[:8])}... PMID {pmid}"
    ),
    "before the colon": lambda p, pmid: _listed(f"{p['title'].partition(':')[0]}. PMID {pmid}"),
}
UNTITLED: dict[str, Style] = {
    "acronym": lambda p, pmid: _listed(f"The SALT-2 randomised controlled trial. PMID {pmid}"),
    "link text": lambda p, pmid: f"It works ([PubMed]({_URL}/{pmid}/)).",
    "author and year": lambda p, pmid: _listed(
        f"{p['authors'][0]} et al., {p['journal']}, {p['year']}. PMID {pmid}"
    ),
    "identifier alone": lambda p, pmid: f"It works (PMID {pmid}).",
}


def trial_papers() -> list[Paper]:
    return [
        p | {"authors": p.get("authors") or ["Anonymous"]} for p in lines("trials/abstracts.jsonl")
    ]


def accused(style: Style, pairs: list[tuple[Paper, Paper]]) -> float:
    """The share called mismatched or not found, when each first paper gets the second's PMID."""
    answers = [read_answer(style(named, linked["pmid"])) for named, linked in pairs]
    found = anyio.run(resolve, [source for answer in answers for source in answer.sources])
    if len(found) != len(pairs) or {s.status for s in found} & {"unreachable", "unverified"}:
        raise RuntimeError("Not every reference was read as one source and looked up.")
    return statistics.fmean(source.status != "verified" for source in found)


def swapped(papers: list[Paper]) -> list[tuple[Paper, Paper]]:
    shuffled = random.Random(0).sample(papers, len(papers))
    return list(zip(shuffled, shuffled[1:] + shuffled[:1], strict=True))


def measure(scratch: Path) -> Rows:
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
