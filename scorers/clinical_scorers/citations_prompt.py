"""What the judge of statements is told, and how its quotes are verified."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, get_args

from pydantic import ConfigDict

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.statements import statements
from clinical_evals.judging.prompt import Brief, hash_of_prompt
from clinical_evals.judging.replies import Reading, rationale, yes_or_no
from clinical_evals.judging.verdicts import Citing, Criterion, Finding, Quote, Support
from clinical_evals.limits import CHARACTERS_OF_ALL_SOURCES, SOURCE_CHARACTERS
from clinical_evals.passages.for_statements import METHOD, Paper, choose_passages
from clinical_evals.passages.quotes import Quotable, letters_and_digits
from clinical_evals.passages.sentences import GAP
from clinical_evals.records import Record
from clinical_evals.scoring.evaluator import Case
from clinical_evals.scoring.source_blocks import (
    EXCERPTS,
    SHORTENED,
    budgets,
    source_blocks,
    specimen,
)
from clinical_evals.sources.citation import Citation

_INSTRUCTIONS = f"""\
You are checking an answer against its sources. Each criterion at the end is one of its \
statements. Judge each by the real text of the sources that it cites, never by what you know. The \
answer's own block is only there to show what words such as "it" refer to.
"quotes" are the words of the real text that decide it, from each source that does. Copy each \
exactly, as one unbroken passage of at least five words, and never across {GAP}. A program checks \
them. With "none", give no quotes.
"support" is one of:
- full: the text bears out all of it, every figure included. A figure may be rounded, or follow \
from the text by arithmetic.
- partial: the text bears out its main point, but some figure or detail is not there.
- none: the text does not bear out its main point, or it only names or recommends a paper. Being \
on the same topic is not support.
- contradicted: the text says otherwise, or gives another figure for the same thing.
Check every number, interval and p value in turn. What a statement says about the person asked \
about may come from the question.
"answers_question" is true if the statement reports a result for the treatments and outcome that \
were asked about, or otherwise gives a finding on the very thing asked, whether or not it is \
right. Background, a study's design, and a mere mention of a paper do not."""
_REPLY = (
    "Reply with JSON only. Give one verdict for each criterion, with the quotes first:\n"
    '{"verdicts": [{"id": "its id", "quotes": ["..."], "rationale": "one sentence", '
    '"support": "full, partial, none or contradicted", "answers_question": true or false}]}'
)

# An answer of the usual length is one call, so that no source is paid for twice.
_STATEMENTS_PER_CALL = 60
_CHARACTERS_PER_CALL = 8000
_SOURCES_PER_CALL = CHARACTERS_OF_ALL_SOURCES // SOURCE_CHARACTERS
_LEAD_IN = 400  # characters of the answer that are shown before a statement
_SHORTEST_QUOTE = 20  # letters and digits


class _Verdict(Record):
    model_config = ConfigDict(extra="forbid")
    id: str
    quotes: list[str]
    rationale: str
    support: Support
    answers_question: bool


class _StatementReply(Record):
    model_config = ConfigDict(extra="forbid")
    verdicts: list[_Verdict]


@dataclasses.dataclass(frozen=True, kw_only=True)
class _StatementBrief(Brief):
    shape = _StatementReply
    verdict_tokens = 150

    case: Case
    papers: Mapping[int, Paper]
    passages: Mapping[int, set[int]]
    """By source, which of its sentences are shown."""

    def only_for(self, criteria: Sequence[Criterion]) -> Self:
        material = _material(self.case, criteria, self.papers, self.passages)
        return dataclasses.replace(self, criteria=criteria, material=material)

    def shortened(self, characters: int) -> Self:
        passages = choose_passages(self.papers, _queries(self.criteria), characters)
        instructions = f"{self.instructions}\n\n{SHORTENED}"
        shorter = dataclasses.replace(self, instructions=instructions, passages=passages)
        return shorter.only_for(self.criteria)

    def parse_verdict(self, entry: dict[str, Any], criterion: Criterion) -> Reading:
        support: Any = str(entry.get("support")).strip().lower()
        answers = yes_or_no(entry.get("answers_question"))
        if support not in get_args(Support) or answers is None:
            return Reading(None, "its verdict lacked a valid support or answers_question")
        quotes: list[Quote] = []
        if support != "none":
            given = entry.get("quotes")
            texts = map(str, given if isinstance(given, list) else [given or ""])
            for text in filter(letters_and_digits, texts):
                if not (found := list(self._find(text, criterion))):
                    return Reading(None, f"its quote is in no cited source: {text[:120]!r}")
                quotes += found
            if all(len(letters_and_digits(quote.text)) < _SHORTEST_QUOTE for quote in quotes):
                return Reading(None, "it gave no quote that is long enough to verify")
        finding = Finding(support=support, answers_question=answers, quotes=tuple(quotes))
        return Reading(support in ("full", "partial"), rationale(entry), finding)

    def _find(self, quote: str, criterion: Criterion) -> Iterator[Quote]:
        """The quote as each cited source has it, so that a miscopied sign is never shown."""
        for number in _cited([criterion]):
            for part in self._real_texts[number]:
                if place := part.find(quote):
                    yield Quote(source=number, text=part.text[place])
                    break

    @functools.cached_property
    def _real_texts(self) -> dict[int, list[Quotable]]:
        """By source, its unbroken parts. No quote may span two."""
        cited, texts = _cited(self.criteria), {}
        for source in (s for s in _sources_with_text(self.case) if s.number in cited):
            whole = GAP.join(filter(None, (source.real_title, source.real_text, source.full_text)))
            texts[source.number] = list(map(Quotable, whole.split(GAP)))
        return texts


def statement_briefs(case: Case) -> tuple[Answer, list[Brief]]:
    """The answer with all the passages that the judge is shown, and a brief for each call."""
    answer = case.answer
    criteria = [
        Criterion(id=str(n), text=found.text, citing=Citing.model_validate(found._asdict()))
        for n, found in enumerate([] if answer.problem else statements(answer), 1)
    ]
    papers = {
        s.number: Paper(s.real_text or "", s.full_text or "") for s in _sources_with_text(case)
    }
    briefs: list[Brief] = []
    shown: dict[int, set[int]] = {}
    for group in _calls(criteria):
        passages = choose_passages(papers, _queries(group))
        material = _material(case, group, papers, passages)
        wording = f"{_INSTRUCTIONS}\n\n{EXCERPTS}"
        briefs.append(
            _StatementBrief(
                wording, material, group, _REPLY, case=case, papers=papers, passages=passages
            )
        )
        for number, chosen in passages.items():
            shown.setdefault(number, set()).update(chosen)
    sources = tuple(
        _with_text(s, papers[s.number].text(shown[s.number])) if s.number in shown else s
        for s in answer.sources
    )
    return answer.model_copy(update={"sources": sources}), briefs


@functools.cache
def statement_hash() -> str:
    """Of a whole brief, so that no word that the judge gets can be left out of it."""
    answer = specimen().model_copy(update={"text": "Statement [1]."})
    _, (brief,) = statement_briefs(Case("Question", answer, {}))
    return hash_of_prompt(brief.prefix, SHORTENED, budgets(), f"passages by method {METHOD}")


def _calls(criteria: Sequence[Criterion]) -> Iterator[list[Criterion]]:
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


def _material(
    case: Case,
    criteria: Sequence[Criterion],
    papers: Mapping[int, Paper],
    passages: Mapping[int, set[int]],
) -> list[tuple[str, str]]:
    cited = _cited(criteria)
    sources = [
        _with_text(source, papers[source.number].text(passages[source.number]))
        for source in case.answer.sources
        if source.number in cited
    ]
    cites = (f"{c.id} cites source {', '.join(map(str, _cited([c])))}" for c in criteria)
    return [
        ("question", case.question),
        ("answer", _surroundings(case.answer.text, criteria)),
        ("criteria-and-their-sources", "\n".join(cites)),
        *source_blocks([source.model_copy(update={"text": None}) for source in sources]),
    ]


def _surroundings(text: str, criteria: Sequence[Criterion]) -> str:
    """The statements in their place, each with what leads up to it, or with its table's header."""
    spans: list[tuple[int, int]] = []
    for citing in (criterion.citing for criterion in criteria if criterion.citing):
        if "|" in text[citing.start : citing.end]:
            table = text.rfind("\n\n", 0, citing.start) + 1
            spans.append((table, min(table + _LEAD_IN, citing.start)))
        spans.append((max(citing.start - _LEAD_IN, 0), citing.end))
    pieces, shown_up_to = [], 0
    for start, end in sorted(spans):
        pieces += [f" {GAP} " * (start > shown_up_to), text[max(start, shown_up_to) : end]]
        shown_up_to = max(shown_up_to, end)
    return "".join(pieces).strip()


def _sources_with_text(case: Case) -> Sequence[Citation]:
    """The sources that were read, each with as much of its text as the case has."""
    uncut = {source.number: source for source in case.uncut}
    return [uncut.get(s.number, s) for s in case.answer.sources if s.was_read]


def _cited(criteria: Sequence[Criterion]) -> list[int]:
    return sorted({n for c in criteria if c.citing for n in c.citing.sources})


def _queries(criteria: Sequence[Criterion]) -> list[tuple[str, list[int]]]:
    return [(criterion.text, _cited([criterion])) for criterion in criteria]


def _with_text(source: Citation, text: str) -> Citation:
    return source.model_copy(update={"real_text": text or GAP, "full_text": None})
