"""BM25 over a list of texts."""

import functools
from collections.abc import Sequence


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        import bm25s

        documents = _terms(texts)
        self._size, self.is_empty = len(texts), not any(documents)
        self._index = bm25s.BM25()
        if not self.is_empty:
            self._index.index(documents, show_progress=False)

    def scores(self, query: str) -> list[float]:
        """How well each text matches."""
        wanted = _query_terms(query)
        if self.is_empty or not wanted:
            return [0.0] * self._size
        return list(self._index.get_scores(wanted).tolist())


@functools.lru_cache(100)  # a statement is held against each source that it cites
def _query_terms(query: str) -> list[str]:
    return _terms([query])[0]


def _terms(texts: Sequence[str]) -> list[list[str]]:
    import bm25s
    import Stemmer

    stemmer = Stemmer.Stemmer("english")
    return list(bm25s.tokenize(list(texts), stemmer=stemmer, return_ids=False, show_progress=False))
