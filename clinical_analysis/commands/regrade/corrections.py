"""Verdicts that people have overruled, from a table to a log. No judge is asked."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from inspect_ai.log import EvalLog, EvalSample

from clinical_analysis.clinicians.filled_sheet import read_mark
from clinical_analysis.logs.benchmarks import evaluator_named, measure_of
from clinical_analysis.logs.runs import Location
from clinical_evals.errors import InputError, some
from clinical_evals.files.tables import Row, plain_id, question_key, read_table
from clinical_evals.files.text import user_path
from clinical_evals.judging.verdicts import Correction, Verdict
from clinical_evals.scoring.judge_scorer import score_for
from clinical_evals.scoring.stored import FORMAT, Grading, grading_in, scores_in
from clinical_evals.tasks.provenance import Provenance


def correct(run: EvalLog, provenance: Provenance, file: Location) -> None:
    """Change the main scorer's verdicts in place. The judges' votes stay as they were cast."""
    scorer = measure_of(provenance).name
    by_question: dict[str, list[EvalSample]] = defaultdict(list)
    for sample in run.samples or []:
        by_question[question_key(sample.id)].append(sample)
    places: dict[tuple[object, ...], str] = {}
    for row in read_table(user_path(file), ["question_id", "item_id", "met", "by"]):
        sample = _sample(row, by_question)
        scored = scores_in(sample).get(scorer)
        if not scored or not scored.grading.answer.text:
            raise InputError(f"{row.place}: that question has no graded answer. Remove the row.")
        verdict = _corrected(row, scored.grading)
        first = places.setdefault((sample.id, sample.epoch, verdict.id), row.place)
        if first != row.place:
            raise InputError(
                f"{row.place}: that item is corrected already ({first}). Keep one row."
            )
        _replace(sample, scored.grading, verdict)


def _sample(row: Row, by_question: Mapping[str, Sequence[EvalSample]]) -> EvalSample:
    id, epoch = plain_id(row.cells["question_id"]), plain_id(row.cells.get("epoch"))
    if not (samples := by_question.get(question_key(id))):
        known = some((each[0].id for each in by_question.values()), 3)
        raise InputError(f"{row.place}: the log has no question {id!r}. Its ids are {known}.")
    chosen = [sample for sample in samples if epoch in ("", str(sample.epoch))]
    if len(chosen) != 1:
        raise InputError(
            f"{row.place}: question {id} has answers in epoch {some(s.epoch for s in samples)}. "
            "Say which one is meant in an epoch column."
        )
    return chosen[0]


def _corrected(row: Row, grading: Grading) -> Verdict:
    id, by = plain_id(row.cells["item_id"]), plain_id(row.cells["by"])
    if not (verdict := next((v for v in grading.verdicts if v.id.lower() == id.lower()), None)):
        known = some((verdict.id for verdict in grading.verdicts), 30)
        raise InputError(f"{row.place}: that question has no item {id!r}. Its items are {known}.")
    if (met := read_mark(row)) is None:
        raise InputError(f"{row.place}: met is empty. Write yes or no, or remove the row.")
    if not by:
        raise InputError(f"{row.place}: by is empty. Name whoever made the correction.")
    was = verdict.correction.was if verdict.correction else verdict.met
    correction = Correction(by=by, reason=plain_id(row.cells.get("reason")), was=was)
    return verdict.model_copy(update={"met": met, "correction": correction})


def _replace(sample: EvalSample, grading: Grading, verdict: Verdict) -> None:
    verdicts = tuple(verdict if v.id == verdict.id else v for v in grading.verdicts)
    corrected = grading.model_copy(update={"verdicts": verdicts, "format": FORMAT})
    evaluator, scores = evaluator_named(grading.scorer), sample.scores or {}
    for name, score in scores.items():
        if evaluator and grading_in(score) == grading:
            scores[name] = score_for(corrected, evaluator.outcome(corrected), sample.messages)
