"""How jurors and the judge of statements do on model-written cases with known results."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import precision_evidence_task
from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.raters.grading import grade_file, judge_model
from clinical_analysis.render.files import writing
from clinical_analysis.runs.results import Result, Run
from clinical_analysis.runs.runs import Location, read_run
from clinical_evals.errors import InputError
from clinical_evals.files.tables import read_table
from clinical_evals.files.text import user_path
from clinical_evals.judging.panel import default_judges
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.records import Record
from clinical_scorers.arithmetic import settled_rating

_FOLDER = Path(precision_evidence_task.__file__).parent / "jury_cases"


class _Case(Record):
    question_id: str
    kind: str
    ratings: tuple[int, ...]
    """Any of these is right."""
    confirmed: bool | None = None
    """None where careful readers could differ."""


class CaseCount(Record):
    n: int
    right: int
    undecided: int


class Mistake(Record):
    question_id: str
    kind: str
    expected: tuple[int, ...]
    rating: int


class CheckedJuror(CaseCount):
    judge: str
    """A juror, or "majority"."""
    kinds: dict[str, CaseCount]
    mistakes: list[Mistake]


class StatementMistake(Record):
    question_id: str
    kind: str
    confirmed: bool
    """What the judge's verdicts gave. The opposite is right."""


class CheckedStatementJudge(CaseCount):
    judge: str
    """The first juror."""
    kinds: dict[str, CaseCount]
    mistakes: list[StatementMistake]


class JuryCheck(Record):
    grading: GradingMode
    cases: int
    rubric: str
    log: str
    jurors: list[CheckedJuror]
    statement_judge: CheckedStatementJudge

    @property
    def is_complete(self) -> bool:
        return not any(judge.undecided for judge in (*self.jurors, self.statement_judge))


def check_on_known_cases(
    judges: Sequence[str], grading: GradingMode | None, folder: Location | None, log_dir: Location
) -> JuryCheck:
    """Have the judges sit as one jury, and compare their results with the known ones."""
    jury = [judge_model(config) for config in judge_configs(judges) or default_judges("jurors")]
    grading, file = grading or "question", _FOLDER / "cases.jsonl"
    task = precision_evidence_task.precision_evidence_task(
        data=str(_beside_rubric(file, user_path(folder), log_dir) if folder else file),
        grading=grading,
        library=str(_FOLDER / "library.jsonl"),
    )
    log = grade_file(task, file, "model-written cases", jury, log_dir)
    if log.status != "success":
        raise InputError(log.error.message if log.error else "The check was interrupted.")
    run = read_run(log.location)
    cases = [row.parse(_Case) for row in read_table(file, ["question_id", "kind", "ratings"])]
    seats: dict[str, int | None] = {judge: seat for seat, judge in enumerate(run.judges)}
    if len(seats) > 1:
        seats["majority"] = None
    return JuryCheck(
        grading=grading,
        cases=len(cases),
        rubric=run.provenance.data.release,
        log=log.location,
        jurors=[
            _checked_juror(judge, cases, {r.id: _rating(r, seat) for r in run.results})
            for judge, seat in seats.items()
        ],
        statement_judge=_checked_statements(run, cases),
    )


def _beside_rubric(cases: Path, folder: Path, log_dir: Location) -> Path:
    """The task takes the rubric that lies beside its questions."""
    files = [user_path(folder / "rubric.json"), *folder.glob("MANIFEST.json"), cases]
    with writing(Path(log_dir) / "cases" / cases.name) as copy:
        (copy.parent / "MANIFEST.json").unlink(missing_ok=True)
        for file in files:
            shutil.copyfile(file, copy.parent / file.name)
    return copy


def _rating(result: Result, seat: int | None) -> int | None:
    """What one juror's votes alone would give or, with no seat, the jury's."""
    verdicts = result.main.grading.verdicts
    mets = [v.met if seat is None or not v.votes else v.votes[seat].met for v in verdicts]
    return settled_rating(mets)[0]


def _checked_juror(
    judge: str, cases: Sequence[_Case], rated: Mapping[str, int | None]
) -> CheckedJuror:
    decided = {case: rating for case in cases if (rating := rated[case.question_id])}
    is_right = {case: rating in case.ratings for case, rating in decided.items()}
    return CheckedJuror(
        **dict(_count(cases, is_right)),
        judge=judge,
        kinds=_by_kind(cases, is_right),
        mistakes=[
            Mistake(question_id=c.question_id, kind=c.kind, expected=c.ratings, rating=rating)
            for c, rating in decided.items()
            if not is_right[c]
        ],
    )


def _checked_statements(run: Run, all_cases: Sequence[_Case]) -> CheckedStatementJudge:
    cases = [case for case in all_cases if case.confirmed is not None]
    confirmed = run.by_question("confirmed")
    decided = {c: bool(confirmed[c.question_id]) for c in cases if c.question_id in confirmed}
    is_right = {case: found == case.confirmed for case, found in decided.items()}
    return CheckedStatementJudge(
        **dict(_count(cases, is_right)),
        judge=run.judges[0],
        kinds=_by_kind(cases, is_right),
        mistakes=[
            StatementMistake(question_id=case.question_id, kind=case.kind, confirmed=found)
            for case, found in decided.items()
            if not is_right[case]
        ],
    )


def _by_kind(cases: Sequence[_Case], is_right: Mapping[_Case, bool]) -> dict[str, CaseCount]:
    kinds = dict.fromkeys(case.kind for case in cases)
    return {kind: _count([c for c in cases if c.kind == kind], is_right) for kind in kinds}


def _count(cases: Sequence[_Case], is_right: Mapping[_Case, bool]) -> CaseCount:
    """`is_right` lacks the cases that are undecided."""
    results = [is_right.get(case) for case in cases]
    return CaseCount(n=len(cases), right=results.count(True), undecided=results.count(None))
