"""A source's text as sentences, from which those that decide a case are chosen."""

import functools
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinical_evals.answers.sentences import sentence_spans
from clinical_evals.limits import SOURCE_CHARACTERS
from clinical_evals.passages.figures import figures_backed_by
from clinical_evals.passages.word_index import WordIndex

ELISION = "[…]"
"""Stands where some of a text is left out."""

Part = Literal["background", "methods", "results", "discussion", "other"]
Scores = NDArray[np.float64]

_LONGEST_SENTENCE = 600
_LONGEST_HEADING = 120
_JOINT = len(f"\n{ELISION}\n")
_ITEM = re.compile(r"[-*•] |\d{1,2}[.)] ")  # as under "Exclusion criteria:"
_PART_NAMES: dict[Part, str] = {
    "results": r"results?|findings",
    "methods": r"([a-z, ]+ (and|&) )?method(s|ology)?|(study|research) design",
    "background": r"introduction|background",
    "discussion": r"discussion|conclusions?",
}
_PART_WEIGHTS: dict[Part, float] = {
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
_POPULATION = re.compile(
    r"eligib|inclusion|exclu[ds]|enrol|recruit|\baged?\b|years old|diagnos|\bwere included"
    r"|baseline characteristics|subgroup",
    re.IGNORECASE,
)


class _Sentence(NamedTuple):
    text: str
    line: int
    part: Part
    heading: int
    """The index of its heading or its table's first row, which point to themselves, or else -1."""
    weight: float


class Paper:
    """A source's text, as sentences that can be searched. The abstract's come first."""

    def __init__(self, abstract: str, body: str) -> None:
        self._abstract = abstract
        self.whole = "\n\n".join(filter(None, [abstract, body]))

    @functools.cached_property
    def sentences(self) -> list[_Sentence]:
        return _read_sentences(self.whole)

    @functools.cached_property
    def abstract(self) -> range:
        """The indices of the abstract's sentences. A text that is too long for one has none."""
        is_short = len(self._abstract) <= SOURCE_CHARACTERS
        return range(len(_read_sentences(self._abstract)) if is_short else 0)

    @functools.cached_property
    def figures(self) -> dict[str, list[int]]:
        """For each figure that a statement might give, the sentences that could back it."""
        indices = defaultdict(list)
        for index, sentence in enumerate(self.sentences):
            for figure in figures_backed_by(sentence.text):
                indices[figure].append(index)
        return dict(indices)

    def relevance(self, *queries: str) -> Scores:
        """BM25 for each sentence, with more weight on what a paper found than on what it planned.

        Each query counts the same, so that a long answer cannot drown out the question.
        """
        matches = np.zeros(len(self.sentences))
        for query in queries:
            scores = np.array(self._index.scores(query))
            matches += scores / (scores.max(initial=0) or 1)
        # "It did not differ" is about whatever the heading and the sentence before it name.
        padded = np.append(matches, 0)  # which the index -1 leads to
        context = np.maximum(np.roll(padded, 1)[:-1], padded[[s.heading for s in self.sentences]])
        weights = [sentence.weight for sentence in self.sentences]
        relevance: Scores = (matches + _CONTEXT_WEIGHT * context) * weights
        return relevance

    def closest(self, query: str) -> int:
        """The index of the sentence with most of the query's words, in whichever part it stands."""
        return int(np.argmax(self._index.scores(query)))

    def rank(self, relevance: Scores) -> list[int]:
        """The indices of its sentences, best first, and among equals the earlier."""
        return list(np.argsort(-relevance, kind="stable").tolist())

    def population(self, ranked: Iterable[int]) -> list[int]:
        """Those of the sentences that say who was studied, the most telling first."""
        signs = {
            index: len({sign.lower() for sign in _POPULATION.findall(self.sentences[index].text)})
            for index in ranked
            if self.sentences[index].part not in ("background", "discussion")
        }
        return sorted(filter(signs.get, signs), key=lambda index: -signs[index])

    def fill(self, chosen: set[int], wanted: Iterable[int], room: float) -> int:
        """Add the wanted sentences that fit, each with its heading, and return what they take."""
        spent = 0
        for index in wanted:
            new = {index, self.sentences[index].heading} - {-1} - chosen
            cost = sum(len(self.sentences[n].text) + _JOINT for n in new)
            if spent + cost <= room:
                chosen |= new
                spent += cost
        return spent

    def text(self, chosen: set[int]) -> str:
        """These sentences in the source's order, with each elision marked."""
        if len(chosen) == len(self.sentences):
            return self.whole
        pieces, last = [], -1
        for index in sorted(chosen):
            same_line = last >= 0 and self.sentences[last].line == self.sentences[index].line
            joint = (" " if same_line else "\n") if index == last + 1 else f"\n{ELISION}\n"
            pieces += [joint, self.sentences[index].text]
            last = index
        ending = "" if last == len(self.sentences) - 1 else f"\n{ELISION}"
        return "".join([*pieces, ending]).strip()

    @functools.cached_property
    def _index(self) -> WordIndex:
        return WordIndex([sentence.text for sentence in self.sentences])


def _read_sentences(text: str) -> list[_Sentence]:
    """Cut a text into sentences. Each of its lines is a paragraph, a table's row or a heading."""
    found: list[_Sentence] = []
    part: Part = "other"
    heading, header = -1, None
    for number, line in enumerate(filter(None, map(str.strip, text.splitlines()))):
        if line == ELISION:
            continue
        if "|" not in line:
            header = None
        elif header is None:
            header = len(found)
        is_item = _ITEM.match(line) and heading >= 0 and found[heading].text.endswith(":")
        if _is_heading(line) and (_part_named(line) or not is_item):
            part, heading = _part_named(line) or part, len(found)
        above = heading if header is None else header
        for piece in _cut(line):
            weight = _PART_WEIGHTS[part] * (_FINDING_WEIGHT if _FINDING.search(piece) else 1)
            found.append(_Sentence(piece, number, part, above, weight))
    return found


def _cut(line: str) -> Iterator[str]:
    for sentence in [line[start:end] for start, end in sentence_spans(line)] or [line]:
        if len(sentence) <= _LONGEST_SENTENCE:
            yield sentence
        else:
            yield from textwrap.wrap(sentence, _LONGEST_SENTENCE, break_on_hyphens=False)


def _is_heading(line: str) -> bool:
    """Whether a line is like "3.1 Primary outcome", and is no row of a table."""
    return len(line) <= _LONGEST_HEADING and line[-1] not in ".!?)" and "|" not in line


def _part_named(heading: str) -> Part | None:
    name = heading.lower().strip("#*:. 0123456789")
    return next((p for p, names in _PART_NAMES.items() if re.match(rf"({names})\b", name)), None)
