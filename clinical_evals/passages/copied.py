"""How much of an answer is copied from its sources."""

import itertools
from collections.abc import Iterable, Iterator

from clinical_evals.answers.sentences import prose_words

_SHORTEST_RUN = 5  # words


def copied_share(statement_texts: Iterable[str], source_texts: Iterable[str]) -> float:
    """The share of the statements' words that lie in a run of five or more which a source has too.

    Case, punctuation, markers and links do not count.
    """
    words = [word.casefold() for text in statement_texts for word in prose_words(text)]
    own = set(_runs(words))
    shared = set[tuple[str, ...]]()
    for text in source_texts:
        shared |= own.intersection(_runs([word.casefold() for word in prose_words(text)]))
    starts = (start for start, run in enumerate(_runs(words)) if run in shared)
    copied = {start + step for start in starts for step in range(_SHORTEST_RUN)}
    return len(copied) / max(len(words), 1)


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(
        *(itertools.islice(words, step, None) for step in range(_SHORTEST_RUN)), strict=False
    )
