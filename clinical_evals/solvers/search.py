"""Searching PubMed, or a user's own corpus."""

import heapq
from collections.abc import Awaitable, Callable
from pathlib import Path

from clinical_evals.answers.source_fields import source_in
from clinical_evals.event_loop import per_run
from clinical_evals.files.tables import read_table
from clinical_evals.files.text import user_path
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.passages.word_index import WordIndex
from clinical_evals.privacy import PRIVATE, Privacy, has_consent, is_private
from clinical_evals.problems import InputError
from clinical_evals.sources.source import Source

Search = Callable[[str], Awaitable[list[Source]]]

privacy_of_tasks = per_run(set[Privacy])
"""Whose questions this run's tasks ask. Each task's preflight adds its own."""


def paper_search(corpus: str | Path | None = None, results: int = 5) -> Search:
    """An async function from a query to its best sources, in `corpus` or else in PubMed.

    It raises if PubMed is down, so that an outage never reads as "there is no evidence".
    """
    if corpus is not None:
        return _corpus_search(user_path(corpus), results)
    if is_private():
        raise InputError(
            f"{PRIVATE} is set, so PubMed cannot be searched. Give a corpus of your own: "
            "-S corpus=FILE, or paper_search(corpus=FILE)."
        )

    async def search(query: str) -> list[Source]:
        require_consent_to_search()
        works = await pubmed().search(query, results) if query.strip() else []
        return [Source(title=w.title, text=w.text, pmid=w.pmid) for w in works if not w.retracted]

    return search


def require_consent_to_search() -> None:
    """Stop before a query about a user's own questions goes to PubMed."""
    if privacy_of_tasks() - {"public"} and not has_consent():
        raise InputError(
            "These are your own questions, which may be about patients, and the solver would send "
            f"PubMed queries made from them. None has been sent. Set {PRIVATE}=0 to allow this, or "
            "search a corpus of your own: -S corpus=FILE, or paper_search(corpus=FILE)."
        )


def _corpus_search(path: Path, results: int) -> Search:
    papers = [source_in(row) for row in read_table(path, ["title", "abstract|text"])]
    index = WordIndex([f"{paper.title or ''} {paper.text or ''}" for paper in papers])
    if index.is_empty:
        raise InputError(f"{path} has no words to search. Fill in title and abstract.")

    async def search(query: str) -> list[Source]:
        scores = index.scores(query)
        best = heapq.nlargest(results, range(len(papers)), key=scores.__getitem__)
        return [papers[n] for n in best if scores[n] > 0]

    return search
