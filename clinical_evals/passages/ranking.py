"""Which of a source's sentences decide a case."""

import functools
import re
from collections.abc import Sequence

from clinical_evals.passages.sentences import Part, Sentence
from clinical_evals.passages.word_index import WordIndex

_WEIGHTS: dict[Part, float] = {
    "results": 1.0,
    "other": 0.8,
    "discussion": 0.45,
    "methods": 0.25,
    "background": 0.15,
}
# "was significantly lower (P = 0.03)"
_FINDING = re.compile(
    r"signific|differ|similar|compared|\b(higher|lower|greater|less|more|fewer|versus|vs|CI)\b"
    r"|\bp ?[<=>≤]|increas|decreas|reduc|improv",
    re.IGNORECASE,
)
_FINDING_WEIGHT = 1.6
_CONTEXT_WEIGHT = 0.3
# "Patients were eligible if they were aged 75 or over ..."
_WHO = re.compile(
    r"eligib|inclusion|exclu[ds]|enrol|recruit|\baged?\b|years old|diagnos|\bwere included"
    r"|baseline characteristics|subgroup",
    re.IGNORECASE,
)


def relevance(
    sentences: Sequence[Sentence], queries: Sequence[str], words: WordIndex | None = None
) -> list[float]:
    """BM25 against each query, with more weight on what a paper found than on what it planned.

    `words` is the sentences' index, if there is one already.
    """
    words = words or WordIndex([sentence.text for sentence in sentences])
    matches = _matches(words, len(sentences), queries)
    scores = []
    for index, sentence in enumerate(sentences):
        # "It did not differ" is about whatever the heading and the sentence before it name.
        around = [matches[n] for n in (sentence.heading, index - 1) if n is not None and n >= 0]
        score = matches[index] + _CONTEXT_WEIGHT * max(around, default=0)
        if _reports_a_finding(sentence.text):
            score *= _FINDING_WEIGHT
        scores.append(score * _WEIGHTS[sentence.part])
    return scores


@functools.lru_cache(maxsize=10_000)  # a paper is ranked once for each statement that cites it
def _reports_a_finding(text: str) -> bool:
    return bool(_FINDING.search(text))


def about_who_was_studied(sentence: Sentence) -> int:
    """How many signs there are that it describes the population."""
    if sentence.part in ("background", "discussion"):
        return 0
    return len({sign[0].lower() for sign in _WHO.finditer(sentence.text)})


def _matches(index: WordIndex, size: int, queries: Sequence[str]) -> list[float]:
    """Each query counts the same, so that a long answer cannot drown out the question."""
    total = [0.0] * size
    for query in queries:
        scores = index.scores(query)
        if best := max(scores, default=0):
            total = [so_far + score / best for so_far, score in zip(total, scores, strict=True)]
    return total
