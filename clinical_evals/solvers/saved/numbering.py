"""Telling whether the markers of saved answers count from 0 or from 1.

Many answers that count from 0 have no [0], so this is settled for a system's answers together.
"""

import re
from collections.abc import Iterable

from clinical_evals.answers.markers import marked_in
from clinical_evals.answers.references import parse_answer
from clinical_evals.answers.source_lists import numbered_entries
from clinical_evals.limits import ANSWER_CHARACTERS
from clinical_evals.solvers.saved.rows import SavedAnswer

_LONE_ZERO = re.compile(r"(?<![\d.])0(?!\.?\d)")
_RANGE_FROM_ZERO = re.compile(r"(?<![\d.])0 ?[-–] ?\d")
_RAGFLOW = re.compile(r"\[ID:\d{1,3}\]|##\d{1,3}\$\$")
_MEDRAG = re.compile(r"\bDocuments? \[\d{1,3}\]")


def infer_first_marker(answers: Iterable[SavedAnswer]) -> tuple[int, dict[str, str]]:
    """Count from 1, unless a list numbered from 0 or RAGFlow's own markers say otherwise.

    Also returns each question whose answer puts that in doubt, with the sign of it.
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
    return 1, {} if medrags and any(_cites_last(text, n) for _, text, n in counted) else medrags


def markers_in(answer: str, last: int) -> set[str]:
    """The markers in an answer's prose, where its sources have numbers up to `last`."""
    prose = parse_answer(answer).prose
    return marked_in(prose, {str(number) for number in range(last + 1)})


def _cites_zero(answer: str, count: int) -> bool:
    """Whether it has a marker [0]. A range such as [0-3] is more often a scale."""
    text = _RANGE_FROM_ZERO.sub("", answer)
    return bool(_LONE_ZERO.search(text)) and "0" in markers_in(text, count)  # the first is quicker


def _cites_last(answer: str, count: int) -> bool:
    """Whether it cites [5] of five sources, which needs counting from 1."""
    return str(count) in markers_in(answer, count)
