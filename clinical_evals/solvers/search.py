"""Searching PubMed, or a user's own corpus."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from clinical_evals.errors import InputError
from clinical_evals.files.tables import read_table
from clinical_evals.files.text import user_path
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.source import Source, source_in

Search = Callable[[str], Awaitable[list[Source]]]


def paper_search(corpus: str | Path | None = None, results: int = 5) -> Search:
    """An async function from a query to its best sources, in `corpus` or else in PubMed.

    It raises if PubMed is down, so that an outage never reads as "there is no evidence".
    """
    if corpus is not None:
        return _corpus_search(user_path(corpus), results)

    async def search(query: str) -> list[Source]:
        works = await pubmed().search(query, results) if query.strip() else []
        return [Source(title=w.title, text=w.text, pmid=w.pmid) for w in works if not w.retracted]

    return search


def _corpus_search(path: Path, results: int) -> Search:
    import bm25s
    import Stemmer

    def terms(texts: list[str]) -> list[list[str]]:
        stemmer = Stemmer.Stemmer("english")
        return list(bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False))

    papers = [source_in(row) for row in read_table(path, ["title", "abstract|text"])]
    documents = terms([f"{paper.title or ''} {paper.text or ''}" for paper in papers])
    if not any(documents):
        raise InputError(f"{path} has no words to search. Fill in title and abstract.")
    index = bm25s.BM25()
    index.index(documents, show_progress=False)

    async def search(query: str) -> list[Source]:
        if not (wanted := terms([query])[0]):
            return []
        scores = index.get_scores(wanted)
        return [papers[n] for n in (-scores).argsort(kind="stable")[:results] if scores[n] > 0]

    return search
