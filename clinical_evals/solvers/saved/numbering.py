"""Inferring whether the markers in a file of saved answers count from 0 or from 1.

Many answers that count from 0 have no [0], so one answer cannot tell. The whole file decides.
"""

import contextlib
import re
from collections.abc import Iterable

from clinical_evals.answers.markers import marked_in
from clinical_evals.answers.plain import plain_lines
from clinical_evals.answers.references import split_references
from clinical_evals.answers.source_lists import numbered_entries
from clinical_evals.limits import ANSWER_CHARACTERS
from clinical_evals.records import Record
from clinical_evals.solvers.saved.rows import SavedAnswer

_LONE_ZERO = re.compile(r"(?<![\d.])0(?!\.?\d)")
_RANGE_FROM_ZERO = re.compile(r"(?<![\d.])0 ?[-–] ?\d")
_RAGFLOW = re.compile(r"\[ID:\d{1,3}\]|##\d{1,3}\$\$")
_MEDRAG = re.compile(r"\bDocuments? \[\d{1,3}\]")


class Numbering(Record):
    first_marker: int = 1
    reason: str | None = None
    """The evidence for it, if it was inferred and could be wrong."""
    questions: tuple[str, ...] = ()
    """The answers that point to counting from 0."""


def infer_numbering(answers: Iterable[SavedAnswer]) -> Numbering:
    """A marker [0] needs counting from 0, and a marker [5] beside five sources needs 1."""
    counted, from_zero = [], []
    for saved in answers:
        written = _written_numbers(saved)
        if 0 in written:
            from_zero.append(saved.key)
        elif written and not any(written) and len(saved.answer or "") <= ANSWER_CHARACTERS:
            counted.append((saved, saved.answer or "", len(written)))
    if from_zero:
        reason = "a list of sources has an entry numbered 0"
        return Numbering(first_marker=0, reason=reason, questions=tuple(from_zero))

    zero = [saved.key for saved, text, count in counted if _cites_zero(text, count)]
    ragflow = [saved.key for saved, text, _ in counted if _RAGFLOW.search(text)]
    medrag = [saved.key for saved, text, _ in counted if _MEDRAG.search(text)]
    if not (zero or ragflow or medrag):
        return Numbering()
    last = sum(str(count) in marked(text, count) for _, text, count in counted)
    if zero:
        reason = f"[0] is cited in {len(zero)} of the answers, and [n] of n sources in {last}"
        return Numbering(first_marker=int(len(zero) <= last), reason=reason, questions=tuple(zero))
    if last:
        return Numbering()
    if ragflow:
        reason = "they are written as RAGFlow's, though no answer cites [0]"
        return Numbering(first_marker=0, reason=reason, questions=tuple(ragflow))
    reason = "no answer cites [0], though they are written as MedRAG's, which count from 0"
    return Numbering(reason=reason, questions=tuple(medrag))


def marked(answer: str, last: int) -> set[str]:
    """The markers in an answer's prose, where its sources have numbers up to `last`."""
    prose, _ = split_references(plain_lines(answer))
    return marked_in(prose, {str(number) for number in range(last + 1)})


def _cites_zero(answer: str, count: int) -> bool:
    """A range such as [0-3] does not count, since it is more often a scale."""
    text = _RANGE_FROM_ZERO.sub("", answer)
    return bool(_LONE_ZERO.search(text)) and "0" in marked(text, count)  # the first is far quicker


def _written_numbers(saved: SavedAnswer) -> list[int | None]:
    """For each entry of the row's first list, the number that is written on it, if any."""
    with contextlib.suppress(ValueError):  # it is reported, with its place, when the list is read
        for cell in saved.source_cells.values():
            if entries := numbered_entries(cell):
                return [number for number, _ in entries]
    return []
