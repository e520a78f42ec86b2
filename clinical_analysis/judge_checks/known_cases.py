"""How jurors rate model-written cases whose ratings are known by construction."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import precision_evidence_task
from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.judge_checks.grading import graded, judge_model
from clinical_analysis.logs.results import Result
from clinical_analysis.logs.runs import Location, read_run
from clinical_analysis.output.files import writing
from clinical_evals.errors import InputError
from clinical_evals.files.tables import read_table
from clinical_evals.files.text import user_path
from clinical_evals.judging.panel import DEFAULT_JUDGES
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.records import Record
from clinical_scorers.arithmetic import settled_rating

_FOLDER = Path(precision_evidence_task.__file__).parent / "jury_cases"


class _Case(Record):
    question_id: str
    kind: str
    ratings: tuple[int, ...]
    """Any of these is right."""


class Count(Record):
    n: int
    right: int
    undecided: int


class Mistake(Record):
    question_id: str
    kind: str
    expected: tuple[int, ...]
    rating: int


class CheckedJuror(Count):
    judge: str
    """A juror, or "majority"."""
    kinds: dict[str, Count]
    mistakes: list[Mistake]


class JuryCheck(Record):
    grading: GradingMode
    cases: int
    rubric: str
    log: str
    jurors: list[CheckedJuror]

    @property
    def is_complete(self) -> bool:
        return not any(juror.undecided for juror in self.jurors)


def check_on_known_cases(
    judges: Sequence[str], grading: GradingMode | None, folder: Location | None, log_dir: Location
) -> JuryCheck:
    """Have the judges sit as one jury, and hold each of them and the majority to the ratings."""
    jury = [judge_model(config) for config in judge_configs(judges or DEFAULT_JUDGES["jurors"])]
    grading, file = grading or "question", _FOLDER / "cases.jsonl"
    task = precision_evidence_task.precision_evidence_task(
        data=str(_beside_rubric(file, user_path(folder), log_dir) if folder else file),
        grading=grading,
        citation_check=False,
        library=str(_FOLDER / "library.jsonl"),
    )
    log = graded(task, file, "model-written cases", jury, log_dir)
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
            _checked(judge, cases, {result.id: _rating(result, seat) for result in run.results})
            for judge, seat in seats.items()
        ],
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


def _checked(judge: str, cases: Sequence[_Case], rated: Mapping[str, int | None]) -> CheckedJuror:
    def count(among: Sequence[_Case]) -> Count:
        right = sum(rated[case.question_id] in case.ratings for case in among)
        undecided = sum(rated[case.question_id] is None for case in among)
        return Count(n=len(among), right=right, undecided=undecided)

    kinds = dict.fromkeys(case.kind for case in cases)
    return CheckedJuror(
        **dict(count(cases)),
        judge=judge,
        kinds={kind: count([case for case in cases if case.kind == kind]) for kind in kinds},
        mistakes=[
            Mistake(question_id=c.question_id, kind=c.kind, expected=c.ratings, rating=rating)
            for c in cases
            if (rating := rated[c.question_id]) and rating not in c.ratings
        ],
    )
