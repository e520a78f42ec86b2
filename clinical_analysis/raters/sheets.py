"""Review sheets: the code that ties each row to its run, answer and item, and reading marks back.

Filled-in sheets depend on the code. So it is made here from named fields, and from no text that is
written for judges or readers. Retrying or regrading a run keeps its codes.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from inspect_ai.log import EvalSpec

from clinical_analysis.raters.reference import MAJORITY, Item, Items, Mark, Marks
from clinical_analysis.runs.reading import Location, first_task_id
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.answers.answer import Answer
from clinical_evals.files.tables import Row, plain_id, question_key, read_table, unguarded
from clinical_evals.files.text import user_path
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.problems import InputError
from clinical_evals.records import fingerprint
from clinical_evals.sources.source import Citation

_PREFIXES = {"pmid": "PMID ", "pmcid": "", "doi": "doi:", "nct": "", "url": ""}
_MARKS = {"": None} | dict.fromkeys(["yes", "y", "1", "true"], True)
_MARKS |= dict.fromkeys(["no", "n", "0", "false"], False)


def items_by_code(runs: Iterable[Run]) -> dict[str, Item]:
    return {
        code: Item(run.system, result, verdict)
        for run in runs
        for result in run.results
        for code, verdict in coded_verdicts(run, result).items()
    }


def coded_verdicts(run: Run, result: Result) -> dict[str, Verdict]:
    grading = result.main.grading
    return {
        item_code(run.header.eval, result.id, result.epoch, grading.answer, verdict): verdict
        for verdict in grading.verdicts
    }


def item_code(spec: EvalSpec, question: str, epoch: int, answer: Answer, verdict: Verdict) -> str:
    text = answer.text
    # Only a weighted rubric's codes cover the sources that the text does not spell out.
    attached = [_line(s) for s in answer.sources if not s.in_text and verdict.points is not None]
    if attached:
        text = "\n".join([text, "", "Sources:", *attached])
    return f"v1-{fingerprint(first_task_id(spec), question, epoch, text, verdict.id)[:12]}"


def _line(source: Citation) -> str:
    """A frozen copy of how a source was shown to judges when the codes were defined."""
    name = source.reference or source.title or ""
    ids = [(prefix, getattr(source, field)) for field, prefix in _PREFIXES.items()]
    words = " ".join([name, *(prefix + id for prefix, id in ids if id and id not in name)]).split()
    return f"[{source.number}] {' '.join(words) or '(no title or identifier)'}"


def read_sheets(sheets: Location | Iterable[Location], runs: Sequence[Run]) -> dict[str, Marks]:
    """Each sheet's marks by its name. Every row must come from one of the runs."""
    paths = [user_path(s) for s in ([sheets] if isinstance(sheets, str | Path) else sheets)]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("One sheet is given twice. Give each once.")
    items = items_by_code(runs) if paths else {}
    distinct = len({path.stem for path in paths} | {MAJORITY}) > len(paths)
    named = {path.stem if distinct else str(path): path for path in paths}
    return {name: _marks(name, path, items) for name, path in named.items()}


def read_met(row: Row) -> bool | None:
    """The yes or no in a row's `met` column, or None if that is empty."""
    typed = plain_id(row.cells["met"])
    if row.formatting.get("met") == "struck out":
        raise InputError(f"{row.place}: met is struck out. Write what is meant, or nothing.")
    if (mark := typed.lower().rstrip(".")) not in _MARKS:
        raise InputError(f"{row.place}: met is {typed!r}. Write yes or no, or nothing.")
    return _MARKS[mark]


def _marks(sheet: str, path: Path, items: Items) -> Marks:
    """The sheet's marks, in the order in which it was drawn."""
    marks: dict[str, Mark] = {}
    rows = read_table(path, ["question_id", "item_id", "met", "code"])
    for row in sorted(rows, key=lambda row: plain_id(row.cells.get("row")).zfill(9)):
        cells = {name: plain_id(cell) for name, cell in row.cells.items()}
        code = cells["code"].lower()
        if not (code or cells["met"] or cells["item_id"]):
            continue
        if not code:
            raise InputError(
                f"{row.place}: this row has no code, so it is not an item's. Move the mark to its "
                "item's row, or restore the code."
            )
        if code not in items:
            raise InputError(
                f"{row.place}: this item was not drawn from the runs given, or its code was "
                "changed. Give every log that the sheet was made from."
            )
        _, result, verdict = items[code]
        is_its_question = question_key(cells["question_id"]) == question_key(result.id)
        if not is_its_question or cells["item_id"] != verdict.id:
            raise InputError(
                f"{row.place}: the code belongs to question {result.id}, item {verdict.id}. If "
                "only some columns were sorted, undo that and sort whole rows."
            )
        mark = Mark(sheet=sheet, met=read_met(row), comment=unguarded(cells.get("comment", "")))
        if marks.setdefault(code, mark).met != mark.met:
            raise InputError(f"{row.place}: an earlier row marks this item otherwise. Keep one.")
    if all(mark.met is None for mark in marks.values()):
        raise InputError(f"{path}: no item is filled in. Put yes or no in the met column.")
    return marks
