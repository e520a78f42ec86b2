"""Judging a system's answers together: where their markers count from, and signs of misreading.

A serious note is about the file as a whole, and stops a run. The others are about single answers,
whose faults are the system's own and are graded.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.markers import SOURCE_WORD, marked_in
from clinical_evals.answers.references import parse_answer
from clinical_evals.answers.source_lists import numbered_entries
from clinical_evals.limits import ANSWER_CHARACTERS
from clinical_evals.problems import Cause, Note, Severity, join_truncated
from clinical_evals.solvers.saved.rows import SavedAnswer
from clinical_evals.sources.source import is_gap
from clinical_evals.sources.spans import code_in, remove_spans

# Each kind of note with its fact and its remedy, worst first.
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
        "It is not clear whether markers count from 0 or from 1.",
        "Give the marker of the first source: -S first_marker=0 or -S first_marker=1.",
    ),
    "unread_sources": (
        "A column that seems to hold sources is not read.",
        "Rename it to sources if the answers cite these, or to retrieved if they were only found. "
        "Otherwise begin its heading with Note.",
    ),
    "dangling_markers": (
        "Markers point to no source, and earn nothing.",
        "If the product showed sources for them, add those in a sources column, in their order. "
        "If it showed none, add an empty one.",
    ),
    "all_sources_credited": (
        "No marker was found, so the answer is credited with every attached source.",
        "Write markers as [1], or list under retrieved what the answer does not cite.",
    ),
    "unread_identifiers": (
        "What looks like an identifier was not read as a source.",
        "If it is a citation, write it as PMID 12345678, doi:10.1000/abc or a whole link. "
        "If the answers cite nothing, add an empty sources column.",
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

# Looser than the citation reader. The last group of a match is the identifier's own part.
_IDENTIFIER = re.compile(
    r"\b(?:(10\.\d{4,9} ?(?:/|%2F) ?[A-Za-z\d]{1,40}+)"
    r"|(?:PMIDs?|Pub[Mm]ed|MEDLINE|PMC|NCT)[^\d\n]{0,12}+(\d{6,9})\b"
    r"|(?:ISRCTN|ACTRN|ChiCTR|DRKS|UMIN|EudraCT|arXiv)[: ]{0,2}+(\d[\d.-]{6,20}\d))"
)
# What an export does to an answer: escapes, a wrong encoding, or JSON around it.
_BADLY_SAVED = re.compile(
    r"\\n(?![a-z])|\\u[\da-fA-F]{4}|â€.|Ã[\xa0-\xbf]|\A\[?\s*+\{\s*+[\"']\w{1,40}+[\"']:"
)
_MARKUP = re.compile(
    rf"{_BADLY_SAVED.pattern}|&(?:amp|lt|gt|quot|nbsp|#x?[\da-fA-F]{{2,5}});"
    r"|\x1b\[|[\ue000-\uf8ff\ufffd]"  # colour codes, icons
    r"|<\|\w{1,30}+\|>|</\w{1,30}+[:_-][\w:-]{1,30}+>|</(?:answer|response|output|div|span)>"
    r"|\b[A-Z]{8,30}+!:!|:contentReference"  # widgets
)
# How a marker, a tag or a link can begin.
_NOT_ONLY_PROSE = re.compile(
    rf"[\[［【〔<◁]|\({SOURCE_WORD}\d|[.,;:。，][⁰¹²³⁴-⁹]|##\d|turn\d|http"
)
_LONE_ZERO = re.compile(r"(?<![\d.])0(?!\.?\d)")
_RANGE_FROM_ZERO = re.compile(r"(?<![\d.])0 ?[-–] ?\d")
_RAGFLOW = re.compile(r"\[ID:\d{1,3}\]|##\d{1,3}\$\$")
_MEDRAG = re.compile(r"\bDocuments? \[\d{1,3}\]")
_LONGEST_DETAIL = 240
_FEWEST_FOR_A_PATTERN = 3

_ReadAnswers = Sequence[tuple[SavedAnswer, Answer]]
_Signs = dict[str, list[tuple[str, str]]]
"""By kind of note: each question that shows it, with what was found there."""


def infer_first_marker(answers: Iterable[SavedAnswer]) -> tuple[int, dict[str, str]]:
    """Count from 1, unless a list numbered from 0 or RAGFlow's own markers say otherwise.

    Many answers that count from 0 have no [0], so no single one can tell. Also returns each
    question whose answer puts that in doubt, with the sign of it.
    """
    counted = []
    for saved in answers:
        lists = (
            numbered_entries(f"{saved.place}, {name}", cell)
            for name, cell in saved.source_cells.items()
            if cell
        )
        written = [number for number, _ in next(filter(None, lists), [])]
        if 0 in written:
            return 0, {}
        if written and not any(written) and len(saved.answer or "") <= ANSWER_CHARACTERS:
            counted.append((saved.key, saved.answer or "", len(written)))
    if ragflows := [(key, text, n) for key, text, n in counted if _RAGFLOW.search(text)]:
        return 0, {key: f"[{n}] of {n}" for key, text, n in ragflows if _cites_last(text, n)}
    if zero := {key: "[0]" for key, text, count in counted if _cites_zero(text, count)}:
        return 1, zero
    medrags = {key: "MedRAG's Document [n]" for key, text, _ in counted if _MEDRAG.search(text)}
    is_settled = medrags and any(_cites_last(text, n) for _, text, n in counted)
    return 1, {} if is_settled else medrags


def _markers_in(answer: str, last: int) -> set[str]:
    """The markers in an answer's prose, where its sources have numbers up to `last`."""
    prose = parse_answer(answer).prose
    return marked_in(prose, {str(number) for number in range(last + 1)})


def _cites_zero(answer: str, count: int) -> bool:
    """Whether it has a marker [0]. A range such as [0-3] is more often a scale."""
    text = _RANGE_FROM_ZERO.sub("", answer)
    return bool(_LONE_ZERO.search(text)) and "0" in _markers_in(text, count)  # quicker first


def _cites_last(answer: str, count: int) -> bool:
    """Whether it cites [5] of five sources, which needs counting from 1."""
    return str(count) in _markers_in(answer, count)


def find_misreadings(answers: _ReadAnswers) -> list[Note]:
    """One note for each kind of sign that these answers show, worst first."""
    found: _Signs = {kind: [] for kind in _KINDS}
    used = set[str]()
    for saved, answer in answers:
        used.update(saved.columns, saved.usage)
        for kind, detail in (*saved.signs, *_signs_in_answer(saved, answer)):
            found[kind].append((saved.key, detail[:_LONGEST_DETAIL]))
    used.update(name for _, name in found["unread_sources"])
    found["unused_columns"] = [(k, name) for k, name in found["unused_columns"] if name not in used]
    stops = _stops_a_run(answers, found)
    notes = [_note(kind, found[kind], stops.get(kind, False)) for kind in found if found[kind]]
    return sorted(notes, key=lambda note: note.rank)


def is_plain_prose(saved: SavedAnswer) -> bool:
    """A quick test for an answer whose text cannot give a note, and so need not be read."""
    text = saved.answer or ""
    if saved.sources.numbered or len(text) > ANSWER_CHARACTERS:
        return False
    return not any(pattern.search(text) for pattern in (_NOT_ONLY_PROSE, _IDENTIFIER, _MARKUP))


def _stops_a_run(answers: _ReadAnswers, found: _Signs) -> dict[str, bool]:
    """For the kinds that can, whether they would change the score of the file as a whole."""
    rows = [saved for saved, _ in answers if saved.answer]
    keys = {kind: {key for key, _ in signs} for kind, signs in found.items()}

    def are_most(questions: set[str]) -> bool:
        return len(questions) >= _FEWEST_FOR_A_PATTERN and len(questions) > len(rows) / 2

    lists_citations = any(row.sources.numbered and not row.sources.only_if_marked for row in rows)
    has_column = any(saved.source_cells for saved, _ in answers)
    sourceless = {saved.key for saved, answer in answers if not (has_column or answer.sources)}
    return {
        "first_marker": True,
        "unread_sources": not lists_citations or are_most(keys["dangling_markers"]),
        "dangling_markers": are_most(keys["dangling_markers"] & sourceless),
        "unread_identifiers": are_most(keys["unread_identifiers"] & sourceless),
        "markup": are_most({key for key, markup in found["markup"] if _BADLY_SAVED.match(markup)}),
    }


def _note(kind: str, signs: list[tuple[str, str]], stops: bool) -> Note:
    """A note that gives each distinct sign once, with the first question that has it."""
    first_seen: dict[str, str] = {}
    for key, detail in signs:
        first_seen.setdefault(detail, f"{detail} (question {key})")
    where = join_truncated(first_seen.values(), 3)
    questions = tuple(dict.fromkeys(key for key, _ in signs))
    fact, remedy = _KINDS[kind]
    return Note(
        kind=kind,
        severity=Severity.SERIOUS if stops else Severity.CAUTION,
        fact=f"{fact} In {len(questions)} answer{'s' if len(questions) > 1 else ''}: {where}.",
        remedy=remedy,
        questions=questions,
    )


def _signs_in_answer(saved: SavedAnswer, answer: Answer) -> Iterator[tuple[str, str]]:
    if answer.problem:
        if answer.text or answer.removed or answer.problem.kind is Cause.STOPPED:
            yield "not_gradable", str(answer.problem)
        return
    if answer.dangling:
        yield "dangling_markers", f"[{join_truncated(answer.dangling, 5)}]"
    attached = sum(not is_gap(source) for source in saved.sources.numbered)
    unwritten = [source for source in answer.sources if not source.in_text]
    if attached > 1 and unwritten and not saved.sources.only_if_marked:
        labels = {label for source in unwritten for label in source.markers}
        if labels.isdisjoint(_markers_in(answer.text, len(saved.sources.numbered))):
            yield "all_sources_credited", f"{attached} sources"
    for identifier in _unread_identifiers(answer):
        yield "unread_identifiers", identifier
    if markup := _MARKUP.search(remove_spans(answer.text, code_in(answer.text))):
        yield "markup", markup[0] if markup[0].isprintable() else ascii(markup[0])


def _unread_identifiers(answer: Answer) -> Iterator[str]:
    read = " ".join(value for s in answer.listed for value in s.identifiers().values()).lower()
    given = [source.reference or "" for source in answer.sources if not source.in_text]
    for found in _IDENTIFIER.finditer("\n".join([answer.text, *given])):
        own = unquote(found[found.lastindex or 0]).replace(" ", "").lower().lstrip("0")
        if own not in read:
            yield found[0]
