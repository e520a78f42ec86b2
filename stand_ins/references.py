"""Real papers cited in the styles of real answers, rightly or under another's PMID."""

import asyncio
import random
import re
import statistics
from collections.abc import Callable
from typing import Any

import anyio

from clinical_evals.answers.answer import read_answer
from clinical_evals.lookup.resolve import resolve
from clinical_evals.sources.source import Citation
from stand_ins.public_data import lines

Paper = dict[str, Any]
Style = Callable[[Paper, str], str]

_URL = "https://pubmed.ncbi.nlm.nih.gov"


def _apa(paper: Paper) -> str:
    names = [name.rpartition(" ") for name in paper["authors"]]
    return ", ".join(f"{family}, {'. '.join(initials)}." for family, _, initials in names)


def _initials_first(paper: Paper) -> str:
    names = [name.rpartition(" ") for name in paper["authors"]]
    return _joined([f"{'. '.join(initials)}. {family}" for family, _, initials in names])


def _full_names(paper: Paper) -> str:
    """The records have initials alone, so each stands for a given name."""
    given = ["Nora", "Per", "Ana", "Wei", "Tomas", "Leila", "Kofi"]
    names = [name.rpartition(" ") for name in paper["authors"]]
    return _joined([f"{given[ord(i[0]) % len(given)]} {family}" for family, _, i in names])


def _joined(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]


def _listed(entry: str) -> str:
    return f"It works [1].\n\nReferences\n1. {entry}"


TITLED: dict[str, Style] = {
    "Vancouver": lambda p, pmid: _listed(
        f"{', '.join(p['authors'])}. {p['title']}. {p['journal']}. {p['year']};1:2. PMID: {pmid}"
    ),
    "APA": lambda p, pmid: _listed(
        f"{_apa(p)} ({p['year']}). {p['title']}. *{p['journal']}*. {_URL}/{pmid}/"
    ),
    "Falcon": lambda p, pmid: _listed(
        f"(study{p['year']}title pages 1-2): {_full_names(p)}. {p['title']}. {p['journal']}, "
        f"1:2-9, Jan {p['year']}. URL: {_URL}/{pmid}/. This article has 23 citations."
    ),
    "initials first": lambda p, pmid: _listed(
        f"{_initials_first(p)}. {p['title']}. {p['journal']}, {p['year']}. PMID: {pmid}"
    ),
    "link": lambda p, pmid: f"It works ([{p['title']}]({_URL}/{pmid}/)).",
    "search result": lambda p, pmid: f"It works [1].\n\n[1] {_URL}/{pmid}/ - {p['title']} - PubMed",
    "first eight words": lambda p, pmid: _listed(
        f"{' '.join(p['title'].split()[:8])}... PMID {pmid}"
    ),
    "before the colon": lambda p, pmid: _listed(f"{p['title'].partition(':')[0]}. PMID {pmid}"),
}
WHOLE_REFERENCES = ("Vancouver", "APA", "Falcon", "initials first")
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
        p | {"authors": p.get("authors") or ["Anonymous A"]}
        for p in lines("trials/abstracts.jsonl")
    ]


def accused(style: Style, pairs: list[tuple[Paper, Paper]]) -> float:
    """The share called mismatched or not found, when each first paper gets the second's PMID."""
    found = _looked_up([style(named, linked["pmid"]) for named, linked in pairs])
    if any(source.status == "unverified" for source in found):
        raise RuntimeError("Not every reference was looked up by its PMID.")
    return statistics.fmean(source.status != "verified" for source in found)


def found_by_search(style: Style, papers: list[Paper]) -> float:
    """The share that is verified when the references have no identifier."""
    answers = [re.sub(rf"(URL: )?{_URL}/0/|PMID:? 0", "", style(paper, "0")) for paper in papers]
    return statistics.fmean(source.status == "verified" for source in _looked_up(answers))


def _looked_up(answers: list[str]) -> list[Citation]:
    """Each answer's one source. They are looked up side by side, as in a run."""

    async def look_up() -> list[tuple[Citation, ...]]:
        return await asyncio.gather(*(resolve(read_answer(text).sources) for text in answers))

    # A few real titles hold a trial's id, which under another paper's PMID becomes a source too.
    found = [[first, *(s for s in rest if not s.nct)] for first, *rest in anyio.run(look_up)]
    if any(len(sources) != 1 or sources[0].status == "unreachable" for sources in found):
        raise RuntimeError("Not every reference was read as one source and looked up.")
    return [source for (source,) in found]


def with_a_word_changed(paper: Paper) -> Paper:
    """An invented study that differs from a real one in its title's longest word."""
    longest = max(re.findall(r"\w+", paper["title"]), key=len)
    return paper | {"title": paper["title"].replace(longest, "zolpidem", 1)}


def by_other_authors(paper: Paper) -> Paper:
    return paper | {"authors": ["Okafor N", "Lindqvist P"]}


def swapped(papers: list[Paper]) -> list[tuple[Paper, Paper]]:
    shuffled = random.Random(0).sample(papers, len(papers))
    return list(zip(shuffled, shuffled[1:] + shuffled[:1], strict=True))
