"""An answer's statements, each with its verdict and the words of its sources that decided it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from clinical_analysis.render.page.markdown import Span, as_html
from clinical_analysis.runs.results import Result
from clinical_evals.judging.verdicts import Support, Verdict
from clinical_evals.passages.paper import ELISION
from clinical_evals.passages.quotes import Quotable
from clinical_evals.sources.citation import Citation
from clinical_scorers.citations import SUPPORT_LABELS, support_of
from clinical_scorers.confirmation import is_finding

_SYMBOLS: dict[Support | None, str] = {
    "contradicted": "✕",
    None: "?",
    "none": "∅",
    "partial": "≈",
    "full": "✓",
}
_CONTEXT = 180  # characters of a passage on each side of a quote
_TAG = Markup('<span class="said {}" data-statement="{}">')
_BUTTON = Markup(
    '<button class="sign {0}" data-statement="{1}" aria-expanded="false" aria-label="{2}" '
    'title="{2}">{3}</button>'
)


class Excerpt(NamedTuple):
    """A quote in its source's passage."""

    source: Citation
    before: str
    quote: str
    after: str


class Statement(NamedTuple):
    verdict: Verdict
    sources: Sequence[Citation]
    """Those that it cites, with the passages that the judge saw."""

    @property
    def kind(self) -> str:
        return support_of(self.verdict) or "undecided"

    @property
    def label(self) -> str:
        return SUPPORT_LABELS[support_of(self.verdict)]

    @property
    def symbol(self) -> str:
        return _SYMBOLS[support_of(self.verdict)]

    @property
    def severity(self) -> int:
        """It sorts the worst first."""
        return list(SUPPORT_LABELS).index(support_of(self.verdict))

    @property
    def answers_question(self) -> bool:
        return is_finding(self.verdict)

    @property
    def excerpts(self) -> list[Excerpt]:
        quotes = self.verdict.assessment.quotes if self.verdict.assessment else ()
        return [_excerpt(s, q.text) for q in quotes for s in self.sources if s.number == q.source]


def statements_of(result: Result) -> list[Statement]:
    """Worst first. Logs of formats 1 and 2 have none."""
    if not (check := result.statement_check):
        return []
    sources = check.grading.answer.sources
    found = [
        Statement(verdict, [source for source in sources if source.number in citing.sources])
        for verdict in result.statements
        if (citing := verdict.citing)
    ]
    return sorted(found, key=lambda statement: statement.severity)


def marked_answer(answer: str, statements: Sequence[Statement]) -> Markup:
    return as_html(answer, list(_spans(answer, statements)))


def why_not_confirmed(statements: Sequence[Statement]) -> str:
    if not statements:
        return "no statement cites a source that could be read"
    if statements[0].kind == "contradicted":
        return "a source contradicts it"
    if any(statement.answers_question for statement in statements):
        return "what it says on the question is not fully borne out"
    return "no cited statement answers the question"


def _spans(answer: str, statements: Sequence[Statement]) -> Iterator[Span]:
    for statement in statements:
        verdict, kind = statement.verdict, statement.kind
        # A check that was added later may have read the answer differently from the main scorer.
        if (at := verdict.citing) and answer[at.start : at.end] == verdict.text:
            sign = statement.symbol if kind == "full" else f"{statement.symbol} {statement.label}"
            button = _BUTTON.format(kind, verdict.id, statement.label, sign)
            yield Span(at.start, at.end, _TAG.format(kind, verdict.id), button)


def _excerpt(source: Citation, quote: str) -> Excerpt:
    """A quote from a part of the paper that the log does not hold stands alone."""
    for text in (source.real_text or "", source.real_title or ""):
        if place := Quotable(text).find(quote):
            start, end = place.start, place.stop
            before = text[max(start - _CONTEXT, 0) : start].rpartition(ELISION)[2]
            after = text[end : end + _CONTEXT].partition(ELISION)[0]
            if len(before) < start:
                before = "… " + before.partition(" ")[2]
            if end + len(after) < len(text):
                after = after.rpartition(" ")[0] + " …"
            return Excerpt(source, before, text[start:end], after)
    return Excerpt(source, "", quote, "")
