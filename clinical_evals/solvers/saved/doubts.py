"""Signs that saved answers are misread. `preview` shows them, and a run warns of them."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.markers import SOURCE_WORD
from clinical_evals.errors import some
from clinical_evals.limits import ANSWER_CHARACTERS
from clinical_evals.records import Record
from clinical_evals.solvers.saved.numbering import Numbering, marked
from clinical_evals.solvers.saved.rows import SavedAnswer
from clinical_evals.sources.identifiers import has_identifier
from clinical_evals.sources.source import is_gap
from clinical_evals.sources.spans import code_in, without

# Each kind of doubt with its problem and its remedy, worst first.
_KINDS = {
    "no_reply": (
        "Requests failed or were cut off, and count as unanswered.",
        "Send them again, and add the results to the file.",
    ),
    "not_gradable": (
        "Answers cannot be graded.",
        "Check that each cell holds one whole, final answer.",
    ),
    "first_marker": (
        "Markers are read as counting from {0.first_marker}, since {0.reason}.",
        "Settle it with -S first_marker=0 or -S first_marker=1.",
    ),
    "unread_sources": (
        "A column that seems to hold sources is not read.",
        "If it holds the answer's sources, rename it to sources.",
    ),
    "dangling_markers": (
        "Markers point to no source, and earn nothing.",
        "If the product showed sources for them, add those in a sources column, in their order.",
    ),
    "all_sources_credited": (
        "No marker was found, so the answer is credited with every attached source.",
        "Write markers as [1], or attach only the sources that the answer cites.",
    ),
    "unread_identifiers": (
        "What looks like an identifier was not read as a source.",
        "If it is a citation, write it as PMID 12345678, doi:10.1000/abc or a whole link.",
    ),
    "markup": (
        "Markup or escapes are left in the text, and judges will see them.",
        "Save the answer as its reader saw it.",
    ),
    "ambiguous_columns": (
        "Columns could be read in more than one way.",
        "If that is wrong, keep one column of answers, and the cited sources under sources.",
    ),
    "unused_columns": (
        "Columns are not used.",
        "Rename any that holds the answer or its sources to answer or sources; remove the others.",
    ),
}

_SOURCE_LIKE = re.compile(
    "source|cit(?:at|ed)|refs|reference|biblio|footnote|annotation|paper|article|studies"
    "|context|doc|evidence|passage|chunk|snippet|url|link|pmid|doi"
)
_LIST_OR_PMID = re.compile(r"\[[^\]]|\{[^}]|\d{7,8}\b")
# Looser than the citation reader. The last group of a match is the identifier's own part.
_IDENTIFIER = re.compile(
    r"\b(?:(10\.\d{4,9} ?(?:/|%2F) ?[A-Za-z\d]{1,40}+)"
    r"|(?:PMIDs?|Pub[Mm]ed|MEDLINE|PMC|NCT)[^\d\n]{0,12}+(\d{6,9})\b"
    r"|(?:ISRCTN|ACTRN|ChiCTR|DRKS|UMIN|EudraCT|arXiv)[: ]{0,2}+(\d[\d.-]{6,20}\d))"
)
_MARKUP = re.compile(
    r"\\n(?![a-z])|\\u[\da-fA-F]{4}|&(?:amp|lt|gt|quot|nbsp|#x?[\da-fA-F]{2,5});"  # escapes
    r"|\x1b\[|â€.|Ã[\xa0-\xbf]|[\ue000-\uf8ff\ufffd]"  # colour codes, a wrong encoding, icons
    r"|<\|\w{1,30}+\|>|</\w{1,30}+[:_-][\w:-]{1,30}+>|</(?:answer|response|output|div|span)>"
    r"|\b[A-Z]{8,30}+!:!|:contentReference|\A\[?\s*+\{\s*+[\"']\w{1,40}+[\"']:"  # widgets, JSON
)
# How a marker, a tag or a link can begin.
_NOT_ONLY_PROSE = re.compile(
    rf"[\[［【〔<◁]|\({SOURCE_WORD}\d|[.,;:。，][⁰¹²³⁴-⁹]|##\d|turn\d|http"
)
_LONGEST_DETAIL = 240


class Doubt(Record):
    kind: str
    problem: str
    remedy: str
    questions: tuple[str, ...]
    details: tuple[str, ...]
    """What was found. Each distinct finding stands once, with the first question that has it."""

    def __str__(self) -> str:
        count = f"{len(self.questions)} answer{'s' * (len(self.questions) != 1)}"
        where = some(self.details or [f"question {key}" for key in self.questions], 3)
        return f"{self.problem} In {count}: {where}. {self.remedy}"


def find_doubts(answers: Iterable[tuple[SavedAnswer, Answer]], numbering: Numbering) -> list[Doubt]:
    """One doubt for each kind that these answers show, worst first."""
    found: dict[str, list[tuple[str, str]]] = {kind: [] for kind in _KINDS}
    found["first_marker"] = [(key, "") for key in numbering.questions]
    used = set[str]()
    for saved, answer in answers:
        used.update(saved.columns, saved.usage)
        for kind, detail in (*_in_row(saved), *_in_answer(saved, answer)):
            found[kind].append((saved.key, detail[:_LONGEST_DETAIL]))
    used.update(name for _, name in found["unread_sources"])
    found["unused_columns"] = [(k, name) for k, name in found["unused_columns"] if name not in used]
    return [_doubt(kind, findings, numbering) for kind, findings in found.items() if findings]


def is_plain_prose(saved: SavedAnswer) -> bool:
    """A quick test for an answer whose text cannot raise a doubt, and so need not be read."""
    text = saved.answer or ""
    if saved.sources or len(text) > ANSWER_CHARACTERS:
        return False
    return not any(pattern.search(text) for pattern in (_NOT_ONLY_PROSE, _IDENTIFIER, _MARKUP))


def _doubt(kind: str, findings: list[tuple[str, str]], numbering: Numbering) -> Doubt:
    first_seen: dict[str, str] = {}
    for key, detail in findings:
        first_seen.setdefault(detail, key)
    problem, remedy = _KINDS[kind]
    return Doubt(
        kind=kind,
        problem=problem.format(numbering),
        remedy=remedy,
        questions=tuple(dict.fromkeys(key for key, _ in findings)),
        details=tuple(f"{detail} (question {key})" for detail, key in first_seen.items() if detail),
    )


def _in_row(saved: SavedAnswer) -> Iterator[tuple[str, str]]:
    if saved.failure:
        yield "no_reply", saved.failure
        return
    for note in saved.notes:
        yield "ambiguous_columns", note
    for name, start in saved.unread.items():
        yield "unread_sources" if _may_hold_sources(name, start) else "unused_columns", name


def _may_hold_sources(column: str, start: str) -> bool:
    """Any two of these suggest it: the column's name, a list or an object, and an identifier."""
    is_named, is_list = _SOURCE_LIKE.search(column), _LIST_OR_PMID.match(start)
    return bool(is_named and is_list) or bool((is_named or is_list) and has_identifier(start))


def _in_answer(saved: SavedAnswer, answer: Answer) -> Iterator[tuple[str, str]]:
    if answer.problem:
        if answer.text or answer.removed or answer.problem.kind == "stopped":
            yield "not_gradable", str(answer.problem)
        return
    if answer.dangling:
        yield "dangling_markers", f"[{some(answer.dangling, 5)}]"
    attached = sum(not is_gap(source) for source in saved.sources)
    unwritten = [source for source in answer.sources if not source.in_text]
    if attached > 1 and unwritten:
        labels = {label for source in unwritten for label in source.markers}
        if labels.isdisjoint(marked(answer.text, len(saved.sources))):
            yield "all_sources_credited", f"{attached} sources"
    for identifier in _unread_identifiers(answer):
        yield "unread_identifiers", identifier
    if _MARKUP.search(answer.text) and (
        markup := _MARKUP.search(without(answer.text, code_in(answer.text)))
    ):
        yield "markup", markup[0] if markup[0].isprintable() else ascii(markup[0])


def _unread_identifiers(answer: Answer) -> Iterator[str]:
    sources = (*answer.sources, *answer.uncited)
    read = " ".join(value for s in sources for value in s.identifiers().values()).lower()
    given = [source.reference or "" for source in answer.sources if not source.in_text]
    for found in _IDENTIFIER.finditer("\n".join([answer.text, *given])):
        own = unquote(found[found.lastindex or 0]).replace(" ", "").lower().lstrip("0")
        if own not in read:
            yield found[0]
