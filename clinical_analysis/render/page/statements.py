"""An answer's findings and claims, each with the words of its sources that decided it."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from clinical_analysis.render.page.markdown import Span, as_html
from clinical_analysis.runs.result import Result
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.passages.paper import ELISION
from clinical_evals.sources.citation import Citation
from clinical_scorers.citations import SUPPORT_LABELS, support_of

_SYMBOLS = {"contradicted": "✕", None: "?", "none": "∅", "partial": "≈", "full": "✓"}
_CONTEXT = 180  # characters of a passage on each side of a quote
_TAG = Markup('<span class="said {}" data-statement="{}">')
_BUTTON = Markup(
    '<button class="sign {}" data-statement="{}" aria-expanded="false" title="{}">{}</button>'
)
_LINKS = {
    "pmid": "https://pubmed.ncbi.nlm.nih.gov/{}/",
    "doi": "https://doi.org/{}",
    "pmcid": "https://pmc.ncbi.nlm.nih.gov/articles/{}/",
    "nct": "https://clinicaltrials.gov/study/{}",
}


class StatementView(NamedTuple):
    verdict: Verdict
    sources: Sequence[Citation]
    """The sources that it was checked against."""
    tone: str
    """Its support, as the style sheet names it."""
    label: str


def view_statements(result: Result) -> list[StatementView]:
    """The answer's findings and claims, in its order."""
    cited = result.citation_check.grading.answer.sources if result.citation_check else ()
    return [_view(statement, cited) for statement in result.statements]


def _view(statement: Verdict, cited: Sequence[Citation]) -> StatementView:
    citing, support = statement.citing, support_of(statement)
    sources = [source for source in cited if citing and source.number in citing.sources]
    tone: str = support or "undecided"
    label = f"{_SYMBOLS[support]} {SUPPORT_LABELS[support]}"
    # A statement without a marker may rest on any of the answer's sources.
    unusable = [source for source in sources if source.is_bad or not source.was_read]
    if unusable and (unusable == sources or (citing and citing.marked)):
        said = "∅ Rests on" if unusable == sources else f"{label}; also cites"
        label = f"{said} {_name_worst(unusable)} source"
        tone = "bad-source" if any(source.is_bad for source in unusable) else tone
    return StatementView(statement, sources, tone, label)


def _name_worst(sources: Sequence[Citation]) -> str:
    if any(source.is_invented for source in sources):
        return "an invented"
    return "a retracted" if any(source.retracted for source in sources) else "an unread"


def mark_statements(answer: str, statements: Sequence[StatementView]) -> Markup:
    """The answer as HTML, with each statement underlined and followed by its sign."""
    spans = []
    for verdict, _, tone, label in statements:
        # A check that was added later may have read the answer differently from the main scorer.
        if (at := verdict.citing) and answer[at.start : at.end] == verdict.text:
            sign = label.removesuffix(f" {SUPPORT_LABELS['full']}")
            button = _BUTTON.format(tone, verdict.id, label, sign)
            spans.append(Span(at.start, at.end, _TAG.format(tone, verdict.id), button))
    return as_html(answer, spans)


def in_passage(words: str, source: Citation) -> tuple[str, str, str]:
    """A quote, between the text before and after it in the passages that the log holds."""
    before, found, after = (source.real_text or "").partition(words)
    before, after = before.rpartition(ELISION)[2] if found else "", after.partition(ELISION)[0]
    if len(before) > _CONTEXT:
        before = "… " + before[-_CONTEXT:].partition(" ")[2]
    if len(after) > _CONTEXT:
        after = after[:_CONTEXT].rpartition(" ")[0] + " …"
    return before, words, after


def link_to(source: Citation) -> str | None:
    """Where to read a source. An address that the answer gave counts only if it was read."""
    ids = source.identifiers()
    links = [_LINKS[kind].format(quote(ids[kind])) for kind in _LINKS if kind in ids]
    if source.was_read and source.url and source.url.startswith(("https://", "http://")):
        links.append(source.url)
    return links[0] if links else None
