"""One source's text, cut to a budget: the abstract whole, then the passages that matter."""

from collections.abc import Iterable, Sequence

from clinical_evals.passages.ranking import about_who_was_studied, relevance
from clinical_evals.passages.sentences import GAP, Sentence, sentences_in

_POPULATION_SHARE = 0.18
_JOINT = len(f"\n{GAP}\n")


def excerpt(abstract: str, body: str, queries: Sequence[str], budget: int) -> str:
    """At most `budget` characters, in the source's order, with each gap marked."""
    whole = "\n\n".join(filter(None, [abstract, body]))
    if len(whole) <= budget:
        return whole
    room = budget - len(abstract) - len("\n\n")
    if not abstract or room < len(GAP):
        return _passages(whole, queries, budget)
    return f"{abstract}\n\n{_passages(body, queries, room)}"


def _passages(text: str, queries: Sequence[str], budget: int) -> str:
    sentences = sentences_in(text)
    scores = relevance(sentences, queries)
    # The sort is stable, so among equals the earlier sentence wins.
    by_relevance = sorted(range(len(sentences)), key=lambda n: -scores[n])
    by_relevance = [n for n in by_relevance if sentences[n].heading != n] or by_relevance
    signs = {n: about_who_was_studied(sentences[n]) for n in by_relevance}
    population = sorted((n for n in by_relevance if signs[n]), key=lambda n: -signs[n])
    chosen: set[int] = set()
    room = budget - len(GAP)
    spent = fill(chosen, sentences, population, int(_POPULATION_SHARE * room))
    fill(chosen, sentences, by_relevance, room - spent)
    return in_order(sentences, chosen)


def fill(chosen: set[int], sentences: Sequence[Sentence], wanted: Iterable[int], room: int) -> int:
    """Add the wanted sentences that fit, each with its heading, and return what they take."""
    spent = 0
    for index in wanted:
        new = {n for n in (index, sentences[index].heading) if n is not None} - chosen
        cost = sum(len(sentences[n].text) + _JOINT for n in new)
        if spent + cost <= room:
            chosen |= new
            spent += cost
    return spent


def in_order(sentences: Sequence[Sentence], chosen: set[int]) -> str:
    pieces, last = [], -1
    for index in sorted(chosen):
        follows = index == last + 1
        same_line = last >= 0 and sentences[last].line == sentences[index].line
        joint = (" " if same_line else "\n") if follows else f"\n{GAP}\n"
        pieces += [joint, sentences[index].text]
        last = index
    ending = "" if last == len(sentences) - 1 else f"\n{GAP}"
    return "".join([*pieces, ending]).strip()
