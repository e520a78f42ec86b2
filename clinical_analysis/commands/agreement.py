"""How a run's judges agree with the clinicians who filled in its review sheets."""

import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path

from clinical_analysis.clinicians.codes import item_code
from clinical_analysis.logs.runs import Location, Result, Run, averaged, read_run
from clinical_analysis.statistics.agreement import Pair, Ratings, rater_pair
from clinical_analysis.statistics.differences import Difference, paired
from clinical_evals.errors import InputError
from clinical_evals.files.tables import plain_id, question_key, read_table
from clinical_evals.files.text import user_path
from clinical_evals.records import Record
from clinical_scorers.judging.verdicts import Verdict

_MARKS = {"": None} | dict.fromkeys(["yes", "y", "1", "true"], True)
_MARKS |= dict.fromkeys(["no", "n", "0", "false"], False)

Items = Mapping[str, tuple[Result, Verdict]]


class Agreement(Record):
    measure: str
    scale: int
    """What turns a score into points out of 100."""
    pairs: list[Pair]
    unfilled: dict[str, int]
    """For each sheet, the items left empty."""
    gap: Difference
    """The judge's question scores minus the clinicians' mean, where both are known."""


def agreement(log: Location, sheets: Iterable[Location]) -> Agreement:
    """Compare each filled-in sheet with each judge, the majority and the other sheets."""
    run = read_run(log)
    items = {item_code(run, r, v): (r, v) for r in run.results for v in r.main.grading.verdicts}
    paths = [user_path(s) for s in ([sheets] if isinstance(sheets, str | Path) else sheets)]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("One sheet is given twice. Give each once.")
    distinct = len({path.stem for path in paths} | {"majority"}) > len(paths)
    marks = {p.stem if distinct else str(p): _read_sheet(p, items, log) for p in paths}

    def ratings(by_code: Mapping[str, bool | None]) -> Ratings:
        return {(items[code][0].id, code): met for code, met in by_code.items()}

    clinicians = {
        name: ratings({code: met for code, met in marked.items() if met is not None})
        for name, marked in marks.items()
    }
    judges = {
        judge: ratings({c: v.votes[seat].met if v.votes else None for c, (_, v) in items.items()})
        for seat, judge in enumerate(run.judges)
    }
    if len(judges) > 1:
        judges["majority"] = ratings({code: verdict.met for code, (_, verdict) in items.items()})
    penalties = frozenset((r.id, code) for code, (r, v) in items.items() if v.is_penalty)
    pairs = [
        *itertools.product(judges.items(), clinicians.items()),
        *itertools.combinations(clinicians.items(), 2),
    ]
    return Agreement(
        measure=run.headline.key,
        scale=run.headline.scale,
        pairs=[rater_pair(a, b, penalties) for a, b in pairs],
        unfilled={name: list(marked.values()).count(None) for name, marked in marks.items()},
        gap=_gap(run, marks.values()),
    )


def _read_sheet(path: Path, items: Items, log: Location) -> dict[str, bool | None]:
    marks: dict[str, bool | None] = {}
    for row in read_table(path, ["question_id", "item_id", "met", "code"]):
        cells = {name: plain_id(cell) for name, cell in row.cells.items()}
        code, mark = cells["code"].lower(), cells["met"].lower().rstrip(".")
        if not (code or mark or cells["item_id"]):
            continue
        if not code:
            raise InputError(
                f"{row.place}: this row has no code, so it is not an item's. Move the mark to its "
                "item's row, or restore the code."
            )
        if code not in items:
            raise InputError(
                f"{row.place}: this sheet was not drawn from the run in {log}, or its code column "
                "was changed. Give the log that it was made from."
            )
        result, verdict = items[code]
        if (question_key(cells["question_id"]), cells["item_id"]) != (
            question_key(result.id),
            verdict.id,
        ):
            raise InputError(
                f"{row.place}: the code belongs to question {result.id}, item {verdict.id}. If "
                "only some columns were sorted, undo that and sort whole rows."
            )
        if mark not in _MARKS:
            raise InputError(f"{row.place}: met is {cells['met']!r}. Write yes or no, or nothing.")
        if marks.setdefault(code, _MARKS[mark]) != _MARKS[mark]:
            raise InputError(f"{row.place}: an earlier row marks this item otherwise. Keep one.")
    if all(met is None for met in marks.values()):
        raise InputError(f"{path}: no item is filled in. Put yes or no in the met column.")
    return marks


def _gap(run: Run, sheets: Iterable[Mapping[str, bool | None]]) -> Difference:
    judged, reviewed = [], []
    for marks, result in itertools.product(sheets, run.results):
        verdicts = result.main.grading.verdicts
        mets = [marks.get(item_code(run, result, verdict)) for verdict in verdicts]
        # A score needs the whole rubric: counting those that a single "no" settles would bias it.
        if None in mets or result.main.values["graded"] != 1:
            continue
        marked = [v.model_copy(update={"met": m}) for v, m in zip(verdicts, mets, strict=True)]
        score, _ = run.scorer.bounds(marked)
        reviewed.append((result.id, round(score, 2)))
        judged.append((result.id, result.main.values[run.headline.key]))
    return paired(averaged(judged), averaged(reviewed))
