"""Each question with every system's answers and their statements, as the page shows them."""

import statistics
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from clinical_analysis.render.page.markdown import Span, as_html
from clinical_analysis.render.wording import span
from clinical_analysis.results.faults import FaultKind, faults_in
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.passages.paper import ELISION
from clinical_evals.sources.source import Citation
from clinical_scorers.arithmetic import FAITHFUL, rating
from clinical_scorers.citations import (
    OBSTACLE_LABELS,
    SUPPORT_LABELS,
    is_confirmed,
    obstacles,
    support_of,
)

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


class AnswerView:
    """One system's answer to a question in one epoch."""

    def __init__(self, run: Run, result: Result) -> None:
        self.run, self.result = run, result
        self.name = f"{run.system}, epoch {result.epoch}" if run.epochs > 1 else run.system
        self.items = {item.id: item for item in result.items}
        self.faults = faults_in(result)
        check = result.citation_check
        cited = check.grading.answer.listed if check else ()
        self.statements = [_view_statement(statement, cited) for statement in result.statements]
        self.is_confirmed = is_confirmed(check.grading) if check else None
        self.obstacles = [OBSTACLE_LABELS[o] for o in obstacles(check.grading)] if check else []

    @property
    def value(self) -> float | None:
        """The rating if the benchmark has ratings, or else the score."""
        if not self.result.is_rated:
            return self.result.known_value
        return self.result.main.values["rating"] if self.result.main.is_graded else None

    @property
    def range(self) -> str | None:
        """The values that a partly graded answer could have."""
        mets = [item.met for item in self.result.items]
        if self.value is not None or set(mets) <= {None}:
            return None
        if not self.result.is_rated:
            return span(*self.result.bounds)
        return span(rating(*map(bool, mets)), rating(*(met is not False for met in mets)), 0)

    @property
    def judges_disagree(self) -> bool:
        """Whether the jury finds it unfaithful though none of its statements lacks support."""
        if not self.result.is_rated or self.items[FAITHFUL].met is not False:
            return False
        mets = {statement.met for statement in self.result.statements}
        return True in mets and False not in mets

    @cached_property
    def marks(self) -> set[str]:
        """The filters of the table of questions that it passes."""
        result, kinds = self.result, {fault.kind for fault in self.faults}
        is_checked_top = result.is_rated and result.value and result.statement_check
        found = {
            "serious": any(kind.is_serious for kind in kinds),
            FaultKind.PENALTY: any(fault.is_penalty for fault in self.faults),  # critical ones too
            "confirmed": is_checked_top and result.confirmed.value,
            "unconfirmed": is_checked_top and not result.confirmed.value,
            "incomplete": result.is_ungraded or not result.answer,
        }
        return {*kinds, *(mark for mark, holds in found.items() if holds)}


class SystemAnswers(NamedTuple):
    """One system on one question, over its epochs: a cell of the table."""

    answers: Sequence[AnswerView]
    value: float | None
    marks: set[str]


class Question(NamedTuple):
    id: str
    text: str
    outcomes: Sequence[SystemAnswers]
    """In the order of the ranking."""
    answers: Sequence[AnswerView]

    @property
    def rubric(self) -> list[Verdict]:
        """The question's items, in their own order."""
        return list({id: item for a in self.answers for id, item in a.items.items()}.values())


def list_questions(runs: Sequence[Run]) -> list[Question]:
    """Every question, in the order in which they were asked."""
    answers: dict[str, list[AnswerView]] = {id: [] for id in runs[0].asked}
    for run in runs:
        for result in run.results:
            answers[result.id].append(AnswerView(run, result))
    return [
        Question(
            id,
            given[0].result.question if given else "(No run got this far.)",
            [_outcome([a for a in given if a.run is run], run.epochs) for run in runs],
            given,
        )
        for id, given in answers.items()
    ]


def _outcome(answers: Sequence[AnswerView], epochs: int) -> SystemAnswers:
    marks = {mark for answer in answers for mark in answer.marks}
    values = [round(answer.value, 9) for answer in answers if answer.value is not None]
    if len(answers) < epochs:
        marks.add("incomplete")
    if len(set(values)) > 1:
        marks.add("varies")
    if sum("confirmed" in answer.marks for answer in answers) < epochs:
        marks.discard("confirmed")
    return SystemAnswers(answers, statistics.fmean(values) if values else None, marks)


def _view_statement(statement: Verdict, cited: Sequence[Citation]) -> StatementView:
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
