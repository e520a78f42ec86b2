"""Choosing what jurors and the judge of statements read of each source.

Both get its abstract, then the sentences that hold the figures of the statements that cite it, and
then the best matches of those statements, until its share of the room is full.
"""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.sentences import strip_citations
from clinical_evals.answers.statements import statements
from clinical_evals.limits import CHARACTERS_OF_ALL_SOURCES, SOURCE_CHARACTERS
from clinical_evals.passages.figures import figures_backed_by, figures_stated_in
from clinical_evals.passages.paper import Paper, Scores
from clinical_evals.sources.source import Citation

METHOD = 2
"""Part of the judges' prompt hashes. Raise it when other passages would be chosen."""

_SENTENCES_FOR_FIGURES = 4  # for each statement
_BEST_MATCHES = 3  # for each statement and source
_HOLDERS_OF_A_RARE_FIGURE = 4
_POPULATION_SHARE = 0.18
_LONGEST_QUERY = 4000


def with_passages(question: str, answer: Answer, budget: int = CHARACTERS_OF_ALL_SOURCES) -> Answer:
    """For jurors, cut the sources' real texts and the system's own passages to the budget.

    Abstracts are served first. What is left goes in equal parts to the rest of each source.
    """
    sources = answer.sources
    # Of a work that is not the one cited, the abstract is enough to show that.
    bodies = [(s.full_text or "") if s.status == "verified" else "" for s in sources]
    papers = [Paper(s.real_text or "", body) for s, body in zip(sources, bodies, strict=True)]
    abstracts = [min(len(s.real_text or ""), SOURCE_CHARACTERS) for s in sources]
    for_abstracts = _equal_parts(abstracts, budget)
    rests = [min(len(p.whole), SOURCE_CHARACTERS) - abstracts[n] for n, p in enumerate(papers)]
    rests += [min(len(s.text or ""), SOURCE_CHARACTERS) for s in sources]
    for_rests = _equal_parts(rests, budget - sum(for_abstracts))
    said = statements(answer, trust_references=True) if any(abstracts) or any(rests) else []

    def cut(n: int, source: Citation) -> Citation:
        citing = [s.text for s in said if s.marked and source.number in s.sources]
        query = strip_citations(" ".join(citing or (s.text for s in said))[:_LONGEST_QUERY])
        real = excerpt(papers[n], question, query, for_abstracts[n] + for_rests[n])
        own = excerpt(Paper("", source.text or ""), question, query, for_rests[len(sources) + n])
        texts = {"real_text": real or None, "full_text": None, "text": own or None}
        return source.model_copy(update=texts)

    return answer.model_copy(update={"sources": tuple(map(cut, range(len(sources)), sources))})


def excerpt(paper: Paper, question: str, citing: str, budget: int) -> str:
    """At most `budget` characters: the abstract if it fits, who was studied, and what was found."""
    if len(paper.whole) <= budget:
        return paper.whole
    chosen: set[int] = set()
    abstract = paper.text(set(paper.abstract))
    if len(abstract) <= budget:
        chosen.update(paper.abstract)
    room = budget - len(paper.text(chosen))
    relevance = paper.relevance(question, citing)
    ranked = [n for n in paper.rank(relevance) if n not in chosen]
    ranked = [n for n in ranked if paper.sentences[n].heading != n] or ranked
    spent = paper.fill(chosen, paper.population(ranked), _POPULATION_SHARE * room)
    figures = (n for _, n in _backing_its_figures(citing, {0: paper}, {0: relevance}))
    paper.fill(chosen, itertools.chain(figures, ranked), room - spent)
    return paper.text(chosen)


def _equal_parts(wanted: Sequence[int], budget: int) -> list[int]:
    """What each gets when all get the same, and those that want less leave it to the others."""
    caps = range(1, SOURCE_CHARACTERS + 1)
    most = bisect.bisect(caps, budget, key=lambda cap: sum(min(size, cap) for size in wanted))
    return [min(size, most) for size in wanted]


def choose_passages(
    papers: Mapping[int, Paper],
    statements: Sequence[tuple[str, Collection[int]]],
    limit: int | None = None,
) -> dict[int, set[int]]:
    """For the judge of statements, the sentences to show of each of the papers that they cite.

    The abstract, the sentences with the statements' figures and each statement's best matches may
    go over a source's usual share. Only `limit`, for all sources together, cuts those too.
    """
    cited = sorted({number for _, numbers in statements for number in numbers if number in papers})
    share = min(SOURCE_CHARACTERS, (limit or CHARACTERS_OF_ALL_SOURCES) // max(len(cited), 1))
    long = {number: papers[number] for number in cited if len(papers[number].whole) > share}
    for_figures: dict[int, list[int]] = defaultdict(list)
    rankings: dict[int, list[list[int]]] = defaultdict(list)
    for written, numbers in statements:
        text = strip_citations(written)
        scores = {number: long[number].relevance(text) for number in numbers if number in long}
        for number, index in _backing_its_figures(text, long, scores):
            for_figures[number].append(index)
        for number, own in scores.items():
            rankings[number].append(_rank_for_statement(long[number], text, own))

    chosen = {number: set(range(len(papers[number].sentences))) for number in cited}
    for number, paper in long.items():
        chosen[number] = set()
        best = (index for ranked in rankings[number] for index in ranked[:_BEST_MATCHES])
        first = [*for_figures[number], *paper.abstract, *best]
        spent = paper.fill(chosen[number], first, share if limit else math.inf)
        in_turn = dict.fromkeys(itertools.chain(*zip(*rankings[number], strict=True)))
        paper.fill(chosen[number], in_turn, share - spent)
    return chosen


def _rank_for_statement(paper: Paper, statement: str, relevance: Scores) -> list[int]:
    """The closest sentence, all that hold a rare figure which the abstract lacks, and the rest.

    Relevance alone favours results, though a statement may be on a dose or on who was left out.
    And it cannot tell a trial's ratio from the same ratio in a subgroup.
    """
    holders = filter(None, map(paper.figures.get, figures_stated_in(statement)))
    rare = (each for each in holders if len(each) <= _HOLDERS_OF_A_RARE_FIGURE)
    first = {index for each in rare if each[0] not in paper.abstract for index in each}
    return [paper.closest(statement), *sorted(paper.rank(relevance), key=lambda n: n not in first)]


def _backing_its_figures(
    statement: str, papers: Mapping[int, Paper], scores: Mapping[int, Scores]
) -> Iterator[tuple[int, int]]:
    """The few sentences, by source and index, that hold most of the statement's rarest figures."""
    wanted = figures_stated_in(statement)
    for _ in range(_SENTENCES_FOR_FIGURES):
        weights: dict[tuple[int, int], float] = defaultdict(float)
        for figure in sorted(wanted):
            holders = [(n, index) for n in scores for index in papers[n].figures.get(figure, ())]
            for holder in holders:
                weights[holder] += len(holders) ** -0.5
        if not weights:
            return
        # A number can stand in a sentence by chance, so the sentence's words count too.
        number, index = max(weights, key=lambda at: weights[at] * (0.5 + scores[at[0]][at[1]]))
        yield number, index
        wanted -= figures_backed_by(papers[number].sentences[index].text)
