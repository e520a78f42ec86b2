"""Verdicts that people have overruled, from a table to a log. No judge is asked."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from inspect_ai.log import EvalLog, EvalSample

from clinical_analysis.output.terminal import warn
from clinical_analysis.raters.sheets import item_code, read_met
from clinical_analysis.runs.benchmarks import measure_of, scorer_named
from clinical_analysis.runs.reading import Location, scores_of
from clinical_analysis.runs.result import as_judged
from clinical_evals.files.tables import Row, plain_id, question_key, read_table, unguarded
from clinical_evals.files.text import user_path
from clinical_evals.judging.verdicts import Correction, Verdict
from clinical_evals.problems import InputError, join_truncated
from clinical_evals.scoring.stored import Grading, grading_in, scores_in
from clinical_evals.tasks.provenance import Provenance

_WAITING = "clinical_evals:corrections"


def correct(run: EvalLog, provenance: Provenance, file: Location) -> None:
    """Change the main scorer's verdicts in place. The judges' votes stay as they were cast."""
    rows = read_table(user_path(file), ["question_id", "item_id", "met", "by"])
    by_question: dict[str, list[EvalSample]] = defaultdict(list)
    for sample in run.samples or []:
        by_question[question_key(sample.id)].append(sample)
    places: dict[str, str] = {}
    left_out: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        sample = _find_sample(row, by_question)
        scored = scores_of(sample, run.location).get(provenance.scorer)
        if not scored or not scored.grading.answer.text:
            raise InputError(f"{row.place}: that question has no graded answer. Remove the row.")
        verdict = _find_item(row, scored.grading, measure_of(provenance).items)
        code = item_code(run.eval, str(sample.id), sample.epoch, scored.grading.answer, verdict)
        if _text(row, "code").lower() not in ("", code):
            left_out["by their codes they are about another run's answers"].append(row.place)
        elif places.setdefault(code, row.place) != row.place:
            raise InputError(f"{row.place}: {places[code]} has that item too. Keep one row.")
        elif (corrected := _apply_row(row, verdict)) == verdict:
            left_out["the log has those verdicts already"].append(row.place)
        else:
            _replace(sample, provenance.scorer, corrected)
    said = [f"Left out, as {why}: {join_truncated(own, 3)}." for why, own in left_out.items()]
    if sum(map(len, left_out.values())) == len(rows):
        raise InputError(f"{file} changes nothing. {' '.join(said)} Check that this is its log.")
    for line in said:
        warn(line)


@contextlib.contextmanager
def keeping_corrections(run: EvalLog, provenance: Provenance) -> Iterator[None]:
    """Carry people's corrections over a regrading, to stand against the judges' new verdicts.

    They wait in their sample's store, so that a log from an interrupted regrading has them too.
    """

    def graded() -> Iterator[tuple[EvalSample, Sequence[Verdict]]]:
        for sample in run.samples or []:
            if scored := scores_of(sample, run.location).get(provenance.scorer):
                yield sample, scored.grading.verdicts

    for sample, verdicts in graded():
        if corrected := {v.id: (v.met, dict(v.correction)) for v in verdicts if v.correction}:
            sample.store[_WAITING] = corrected
    yield
    for sample, verdicts in graded():
        waiting = sample.store.pop(_WAITING, {})
        for verdict in (verdict for verdict in verdicts if verdict.id in waiting):
            met, given = waiting[verdict.id]
            corrected_again = _overrule(verdict, met, given["by"], given["reason"])
            _replace(sample, provenance.scorer, corrected_again)


def _text(row: Row, column: str) -> str:
    return unguarded(plain_id(row.cells.get(column)))


def _find_sample(row: Row, by_question: Mapping[str, Sequence[EvalSample]]) -> EvalSample:
    id, epoch = _text(row, "question_id"), _text(row, "epoch")
    if not (samples := by_question.get(question_key(id))):
        known = join_truncated((each[0].id for each in by_question.values()), 3)
        raise InputError(f"{row.place}: the log has no question {id!r}. Use its ids: {known}.")
    chosen = [sample for sample in samples if question_key(epoch) in ("", str(sample.epoch))]
    if len(chosen) != 1:
        raise InputError(
            f"{row.place}: question {id} has answers in epoch "
            f"{join_truncated(s.epoch for s in samples)}. Say which is meant in an epoch column."
        )
    return chosen[0]


def _find_item(row: Row, grading: Grading, labels: Mapping[str, str]) -> Verdict:
    """Find a row's item by its id, or by the label that the viewer and the report give it."""
    id = _text(row, "item_id")
    for verdict in grading.verdicts:
        if question_key(id) in map(question_key, (verdict.id, labels.get(verdict.id, verdict.id))):
            return verdict
    known = join_truncated((verdict.id for verdict in grading.verdicts), 30)
    raise InputError(f"{row.place}: that question has no item {id!r}. Use one of {known}.")


def _apply_row(row: Row, verdict: Verdict) -> Verdict:
    if (met := read_met(row)) is None:
        raise InputError(f"{row.place}: met is empty. Write yes or no, or remove the row.")
    if not (by := _text(row, "by")):
        raise InputError(f"{row.place}: by is empty. Name who corrects it, or remove the row.")
    return _overrule(verdict, met, by, _text(row, "reason"))


def _overrule(verdict: Verdict, met: bool | None, by: str, reason: str) -> Verdict:
    """Correct a verdict. Giving the judge's own withdraws an earlier correction."""
    judged = as_judged(verdict)
    if met == judged.met:
        return judged
    correction = Correction(by=by, reason=reason, was=judged.met)
    return verdict.model_copy(update={"met": met, "correction": correction})


def _replace(sample: EvalSample, main: str, verdict: Verdict) -> None:
    """Put in the verdict, and make the scores again, since the others can depend on the main."""
    gradings = {name: scored.grading for name, scored in scores_in(sample).items()}
    verdicts = tuple(verdict if v.id == verdict.id else v for v in gradings[main].verdicts)
    corrected = gradings[main].model_copy(update={"verdicts": verdicts})
    scores = sample.scores or {}
    for name, score in scores.items():
        grading = grading_in(score)
        if grading and grading in gradings.values() and (scorer := scorer_named(grading.scorer)):
            grading = corrected if grading.scorer == main else grading
            scores[name] = scorer.score(grading, sample.messages, corrected)
