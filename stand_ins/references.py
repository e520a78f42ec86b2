"""Real papers cited in the styles of real answers, rightly or under another's PMID."""

import random
import statistics
from collections.abc import Callable
from typing import Any

import anyio

from clinical_evals.answers.answer import read_answer
from clinical_evals.lookup.resolve import resolve
from stand_ins.public_data import lines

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
