"""Choosing the passages of sources that would bear out, or refute, the statements citing them."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from clinical_evals.limits import CHARACTERS_OF_ALL_SOURCES, SOURCE_CHARACTERS
from clinical_evals.passages.excerpt import fill, in_order
from clinical_evals.passages.ranking import relevance
from clinical_evals.passages.sentences import Sentence, sentences_in
from clinical_evals.passages.word_index import WordIndex

METHOD = 1
"""Part of the citation check's prompt hash. Raise it when other passages would be chosen."""

_NUMBER = re.compile(r"\d+(?:[.·,]\d+)*|(?<!\w)\.\d+")
_MARKER = re.compile(r"\[\^?\d{1,3}(?:[,–-] ?\d{1,3})*\]")
_SENTENCES_FOR_FIGURES = 4  # for each statement


class Paper:
    """A source's text, as sentences that can be searched. The abstract's come first."""

    def __init__(self, abstract: str, body: str) -> None:
        self._abstract = abstract
        self.whole = "\n\n".join(filter(None, [abstract, body]))

    @functools.cached_property
    def sentences(self) -> list[Sentence]:
        return sentences_in(self.whole)

    @functools.cached_property
    def abstract(self) -> range:
        """Empty for a page or a document that is all one long text."""
        is_short = len(self._abstract) <= SOURCE_CHARACTERS
        return range(len(sentences_in(self._abstract)) if is_short else 0)

    @functools.cached_property
    def index(self) -> WordIndex:
        return WordIndex([sentence.text for sentence in self.sentences])

    @functools.cached_property
    def places(self) -> dict[str, list[int]]:
        """The sentences in which each number stands, as it is written or rounded."""
        places = defaultdict(list)
        for place, sentence in enumerate(self.sentences):
            for number in {form for n in _numbers(sentence.text) for form in _roundings(n)}:
                places[number].append(place)
        return dict(places)

    def text(self, chosen: set[int]) -> str:
        """These sentences in the source's order, with each gap marked."""
        is_all = len(chosen) == len(self.sentences)
        return self.whole if is_all else in_order(self.sentences, chosen)


def choose_passages(
    papers: Mapping[int, Paper],
    statements: Sequence[tuple[str, Collection[int]]],
    limit: int | None = None,
) -> dict[int, set[int]]:
    """By number, the sentences to show of each source that these statements cite.

    The abstract and the sentences with the statements' figures come first, and may go over a
    source's usual share. Only `limit`, for all sources together, cuts those too. What room is left
    goes to each statement's best matches in turn.
    """
    cited = sorted({number for _, numbers in statements for number in numbers if number in papers})
    share = min(SOURCE_CHARACTERS, (limit or CHARACTERS_OF_ALL_SOURCES) // max(len(cited), 1))
    long = {number: papers[number] for number in cited if len(papers[number].whole) > share}
    for_figures: dict[int, list[int]] = defaultdict(list)
    rankings: dict[int, list[list[int]]] = defaultdict(list)
    for text, numbers in statements:
        scores = {
            n: relevance(long[n].sentences, [text], long[n].index) for n in numbers if n in long
        }
        for number, place in _with_its_figures(text, long, scores):
            for_figures[number].append(place)
        for number, own in scores.items():
            rankings[number].append(sorted(range(len(own)), key=own.__getitem__, reverse=True))

    chosen = {number: set(range(len(papers[number].sentences))) for number in cited}
    for number, paper in long.items():
        chosen[number] = set()
        first = [*for_figures[number], *paper.abstract]
        spent = fill(
            chosen[number], paper.sentences, first, share if limit else 2 * len(paper.whole)
        )
        in_turn = dict.fromkeys(itertools.chain(*zip(*rankings[number], strict=True)))
        fill(chosen[number], paper.sentences, in_turn, share - spent)
    return chosen


def _with_its_figures(
    statement: str, papers: Mapping[int, Paper], scores: Mapping[int, Sequence[float]]
) -> Iterator[tuple[int, int]]:
    """The few sentences, as source and place, that hold most of the statement's rarest numbers."""
    wanted = _numbers(_MARKER.sub(" ", statement))
    for _ in range(_SENTENCES_FOR_FIGURES):
        weights: dict[tuple[int, int], float] = defaultdict(float)
        for figure in sorted(wanted):
            holders = [(n, place) for n in scores for place in papers[n].places.get(figure, ())]
            for holder in holders:
                weights[holder] += len(holders) ** -0.5
        if not weights:
            return
        # A number can stand in a sentence by chance, so the sentence's words count too.
        number, place = max(weights, key=lambda at: weights[at] * (0.5 + scores[at[0]][at[1]]))
        yield number, place
        wanted -= {f for n in _numbers(papers[number].sentences[place].text) for f in _roundings(n)}


def _numbers(text: str) -> set[str]:
    """In one form: ".50", "0·5" and "0,5" are all 0.5, and "1,200" is 1200."""
    written = (re.sub(r"(?<!^0),(?=\d{3}\b)", "", found) for found in _NUMBER.findall(text))
    parts = (re.sub("[·,]", ".", number).partition(".") for number in written)
    return {f"{whole or 0}.{decimals.rstrip('0')}".rstrip(".") for whole, _, decimals in parts}


def _roundings(number: str) -> set[str]:
    """12.46 may be quoted as 12.5 or 12."""
    if number.count(".") != 1:
        return {number}
    return {number, *(f"{round(float(number) + 1e-9, digits):g}" for digits in range(3))}
