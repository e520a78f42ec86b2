"""What the judge of statements is told, and how its verdicts are read and its quotes verified."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, get_args

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.statements import statements
from clinical_evals.judging.prompt import SHORTENED, Brief, hash_of_prompt
from clinical_evals.judging.replies import no_vote, rationale, verdicts_shape
from clinical_evals.judging.verdicts import (
    Assessment,
    Citing,
    Criterion,
    Quote,
    StatementKind,
    Support,
    Vote,
)
from clinical_evals.limits import CHARACTERS_OF_ALL_SOURCES, SOURCE_CHARACTERS
from clinical_evals.passages.choosing import METHOD, choose_passages
from clinical_evals.passages.paper import ELISION, Paper
from clinical_evals.passages.quotes import Quotable, copied_share
from clinical_evals.sources.source import Citation
from clinical_scorers.source_blocks import EXCERPTS, budgets, source_blocks, specimen

_INSTRUCTIONS = f"""\
You are checking whether a physician can act on every sentence of an answer. Each criterion at the \
end is one of its sentences, table rows or headings. Judge each only by the real text of the \
sources that are listed for it, never by what you know. The answer's block shows their context.
"kind" is one of:
- finding: a result or conclusion on the very thing asked, right or not. A bottom line is one.
- claim: anything else that a physician might act on: what a study or guideline found, a figure \
about a study, a benefit, a harm, safety, a dose, or whom a result holds for.
- other: textbook background, a remark on the limits or absence of evidence, advice that asserts \
nothing, a plain heading, or a mere mention of a paper. It needs no quotes; give "none".
A sentence of which any part is a finding or a claim is one, so a figure makes a heading or a \
caveat a claim. A source's year and authors, and what the question says of the patient, need no \
support.
"support" is one of:
- full: the text bears out all of it. A figure may be rounded or derived. A conclusion may follow \
from the sources together, at the strength with which it is stated.
- partial: the text bears out its point and all its figures, but not some detail that would change \
no decision.
- none: the text lacks its point, one of its figures, or a detail that could change a decision. \
Being on the same topic is not support, and a source that is retracted or not read gives none.
- contradicted: the text says otherwise, or gives another figure for the same thing.
Check every number, interval and p value in turn.
"quotes" are the words of the real text that decide it, from each source that does; with "none", \
the nearest passage, if there is one. Copy each exactly, as one unbroken passage of at least five \
words, and never across {ELISION}. A program checks them.

{EXCERPTS}"""
_REPLY = (
    "Reply with JSON only. Give one verdict for each criterion, in this order of fields:\n"
    '{"verdicts": [{"id": "its id", "kind": "finding, claim or other", "quotes": ["..."], '
    '"rationale": "one sentence", "support": "full, partial, none or contradicted"}]}'
)

# An answer of the usual length is one call, so that no source is paid for twice.
_STATEMENTS_PER_CALL = 60
_CHARACTERS_PER_CALL = 8000
_SOURCES_PER_CALL = CHARACTERS_OF_ALL_SOURCES // SOURCE_CHARACTERS
_LEAD_IN = 400  # characters of the answer that are shown before a call's first statement
_QUOTE_LETTERS, _QUOTE_WORDS = 20, 5  # a quote is long enough with either
# An answer of more words than this, with a greater share of them copied, is a search result.
_LONG_ANSWER, _COPIED = 100, 0.8


def statement_briefs(
    question: str, answer: Answer, uncut: Sequence[Citation]
) -> tuple[Answer, list[Brief]]:
    """The answer with all the passages that the judge is shown, and a brief for each call.

    `uncut` are the sources that were read, with all their text. An answer that cites nothing has
    nothing to be checked against, and gets no call.
    """
    found = statements(answer) if answer.sources and not answer.problem else []
    criteria = [
        Criterion(id=str(n), text=each.text, citing=Citing.model_validate(each._asdict()))
        for n, each in enumerate(found, 1)
    ]
    papers = {
        source.number: Paper(source.real_text or "", source.full_text or "")
        for source in uncut
        if source.was_read and not source.retracted
    }
    briefs: list[Brief] = []
    shown = defaultdict[int, set[int]](set)
    for group in _group_into_calls(criteria):
        passages = choose_passages(papers, _queries(group))
        brief = _StatementBrief(question=question, answer=answer, papers=papers, passages=passages)
        briefs.append(brief.only_for(group))
        for number, chosen in passages.items():
            shown[number] |= chosen
    read = {n: {"real_text": papers[n].text(chosen) or ELISION} for n, chosen in shown.items()}
    sources, uncited = (
        tuple(source.model_copy(update=read.get(source.number)) for source in group)
        for group in (answer.sources, answer.uncited)
    )
    texts = [criterion.text for criterion in criteria]
    originals = [f"{s.real_title}\n{s.real_text}\n{s.full_text}" for s in uncut]
    is_long = len(" ".join(texts).split()) > _LONG_ANSWER
    is_copied = is_long and copied_share(texts, originals) > _COPIED
    checked = {"sources": sources, "uncited": uncited, "copied": is_copied}
    return answer.model_copy(update=checked), briefs


@functools.cache
def statement_hash() -> str:
    """Hash a whole brief, so that no word that the judge gets can be left out."""
    answer = specimen().model_copy(update={"text": "Statement [1]. Another. A third [4]."})
    _, (brief,) = statement_briefs("Question", answer, answer.sources)
    return hash_of_prompt(brief.prefix, SHORTENED, budgets(), f"passages by method {METHOD}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class _StatementBrief(Brief):
    shape = verdicts_shape(kind=StatementKind, quotes=list[str], rationale=str, support=Support)
    verdict_tokens = 150

    instructions: str = _INSTRUCTIONS
    reply: str = _REPLY
    question: str
    answer: Answer
    papers: Mapping[int, Paper]
    """By number, the sources that can bear a statement out: read, and not retracted."""
    passages: Mapping[int, set[int]]
    """By source, which of its sentences are shown."""

    def only_for(self, criteria: Sequence[Criterion]) -> Self:
        cited = _cited(criteria)
        sources = [self._as_shown(s) for s in self.answer.listed if s.number in cited]
        listed = (f"{c.id} cites source {', '.join(map(str, _cited([c])))}" for c in criteria)
        material = [
            ("question", self.question),
            ("answer", _surroundings(self.answer.text, criteria)),
            ("criteria-and-their-sources", "\n".join(listed)),
            *source_blocks(sources),
        ]
        return dataclasses.replace(self, criteria=criteria, material=material)

    def _as_shown(self, source: Citation) -> Citation:
        """The source with its chosen passages, and without the system's own."""
        paper = self.papers.get(source.number)
        text = (paper.text(self.passages[source.number]) or ELISION) if paper else None
        return source.model_copy(update={"real_text": text, "full_text": None, "text": None})

    def shortened(self, characters: int) -> Self:
        passages = choose_passages(self.papers, _queries(self.criteria), characters)
        shorter = dataclasses.replace(self, passages=passages, shortened_to=characters)
        return shorter.only_for(self.criteria)

    def parse_verdict(self, entry: dict[str, Any], criterion: Criterion) -> Vote:
        """Read a vote. Any support but `none` needs quotes that are in the statement's sources."""
        kind: Any = str(entry.get("kind") or "").strip().lower()
        support: Any = str(entry.get("support") or "").strip().lower()
        if kind == "other" and support in ("", "none", "partial", "full"):
            return Vote(met=True, reason=rationale(entry), assessment=Assessment(kind="other"))
        if kind not in get_args(StatementKind) or support not in get_args(Support):
            return no_vote("its verdict lacked a valid kind or support")
        if self.papers.keys().isdisjoint(_cited([criterion])):
            support = "none"

        given = entry.get("quotes")
        texts = map(str, given if isinstance(given, list) else [given or ""])
        found = {text: list(self._find(text, criterion)) for text in texts if _count_letters(text)}
        # A few words that several sources share, such as "95% CI", show nothing about any of them.
        quotes = tuple(q for each in found.values() for q in each if _is_long(q) or not each[1:])
        if support != "none":
            if missing := [text for text, each in found.items() if not each]:
                return no_vote(f"its quote is in no source that it may use: {missing[0][:120]!r}")
            if not any(map(_is_long, quotes)):
                return no_vote("it gave no quote that is long enough to verify")
        kind = "claim" if kind == "other" else kind  # background must not be wrong either
        assessment = Assessment(kind=kind, support=support, quotes=quotes)
        met = support in ("full", "partial")
        return Vote(met=met, reason=rationale(entry), assessment=assessment)

    def _find(self, quote: str, criterion: Criterion) -> Iterator[Quote]:
        """Yield the quote as each of the statement's sources has it."""
        for number in _cited([criterion]):
            for part in self._real_texts.get(number, ()):
                if place := part.find(quote):
                    yield Quote(source=number, text=part.text[place])
                    break

    @functools.cached_property
    def _real_texts(self) -> dict[int, list[Quotable]]:
        """By source, its unbroken parts. No quote may span two."""
        titles = {source.number: source.real_title or "" for source in self.answer.listed}
        return {
            number: list(map(Quotable, [titles[number], *self.papers[number].whole.split(ELISION)]))
            for number in self.papers.keys() & _cited(self.criteria)
        }


def _group_into_calls(criteria: Sequence[Criterion]) -> Iterator[list[Criterion]]:
    """Group the statements into calls."""
    group: list[Criterion] = []
    for criterion in criteria:
        larger = [*group, criterion]
        if group and (
            len(larger) > _STATEMENTS_PER_CALL
            or sum(len(each.text) for each in larger) > _CHARACTERS_PER_CALL
            or len(_cited(larger)) > max(_SOURCES_PER_CALL, len(_cited(group)))
        ):
            yield group
            larger = [criterion]
        group = larger
    if group:
        yield group


def _queries(criteria: Sequence[Criterion]) -> list[tuple[str, list[int]]]:
    return [(criterion.text, _cited([criterion])) for criterion in criteria]


def _surroundings(text: str, criteria: Sequence[Criterion]) -> str:
    """The part of the answer with these statements, after its lead-in and any table's header."""
    places = [criterion.citing for criterion in criteria if criterion.citing]
    start = max(places[0].start - _LEAD_IN, 0)
    block = text.rfind("\n\n", 0, places[0].start) + 1
    opening = text[block : min(block + _LEAD_IN, start)]
    return f"{opening}{f' {ELISION} ' if start else ''}{text[start : places[-1].end]}".strip()


def _cited(criteria: Sequence[Criterion]) -> list[int]:
    return sorted({n for c in criteria if c.citing for n in c.citing.sources})


def _is_long(quote: Quote) -> bool:
    words = list(filter(_count_letters, quote.text.split()))
    return len(words) >= _QUOTE_WORDS or _count_letters(quote.text) >= _QUOTE_LETTERS


def _count_letters(text: str) -> int:
    """Count the letters and digits."""
    return sum(map(str.isalnum, text))
