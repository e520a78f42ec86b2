"""The notes on a run, a leaderboard and a comparison."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from clinical_analysis.render.publishing import caveat
from clinical_analysis.render.wording import FAULT_NOUNS
from clinical_analysis.results.comparison import share_statement_check
from clinical_analysis.results.faults import FaultKind, count_faults
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import Usage
from clinical_evals.errors import join_truncated
from clinical_evals.notes import Note, Severity
from clinical_evals.tasks.provenance import judge_notes


def add_notes(board: Leaderboard, runs: Sequence[Run]) -> Leaderboard:
    """The leaderboard with its caveat and each system's notes. `runs` are in its order."""
    shared = list(_between(runs))
    standings = [
        standing.model_copy(update={"caveats": _worst_first([*notes_on(run), *shared])})
        for run, standing in zip(runs, board.standings, strict=True)
    ]
    marked = caveat(max(runs, key=lambda run: bool(run.corrections)))
    if not marked and all(run.missing for run in runs):
        marked = "unfinished"
    return board.model_copy(update={"standings": standings, "caveat": marked})


def notes_on_comparison(shared: SharedQuestions) -> list[Note]:
    runs = [shared.a.whole, shared.b.whole]
    notes = [*_on_questions(shared), *_on_unchecked_faults(runs), *_between(runs)]
    return _worst_first([*notes, *(note for run in runs for note in notes_on(run))])


def notes_on(run: Run) -> list[Note]:
    return [
        *_on_missing_grades(run),
        *judge_notes(run.measure.role, run.system, run.judges, run.model_under_test),
        *_on_drafts_and_corrections(run),
        *_on_inspects_figures(run),
        *_on_usage(run),
    ]


def _worst_first(notes: Sequence[Note]) -> list[Note]:
    return sorted(dict.fromkeys(notes), key=lambda note: note.rank)


def _note(
    run: Run, kind: str, severity: Severity, fact: str, remedy: str, about: Sequence[Result] = ()
) -> Note:
    """A note on one system, and on some of its answers."""
    return Note(
        kind=kind,
        severity=severity,
        fact=f"{run.system}: {fact}",
        remedy=remedy,
        system=run.system,
        questions=tuple(dict.fromkeys(result.id for result in about)),
    )


def _on_missing_grades(run: Run) -> Iterator[Note]:
    log = shlex.quote(run.header.location)
    if run.missing:
        fact = f"the run is unfinished, and lacks {run.missing} of {run.planned} answers."
        remedy = f"`inspect eval-retry {log}` asks for them."
        yield _note(run, "unfinished", Severity.SERIOUS, fact, remedy)
    if not run.graded_values:
        fact = "nothing is graded, so it is not compared."
        yield _note(run, "nothing_graded", Severity.SERIOUS, fact, "")
    if unsafe := [result for result in run.results if result.has_undecided_penalty]:
        fact = f"a safety check did not happen in {len(unsafe)} of {run.planned} answers, as a "
        fact += "penalty item is undecided."
        remedy = f"`clinical-evals regrade {log}` asks again."
        yield _note(run, "undecided_penalty", Severity.SERIOUS, fact, remedy, unsafe)
    for note in run.tally().notes(run.header.location):
        yield note.model_copy(update={"fact": f"{run.system}: {note.fact}", "system": run.system})


def _on_drafts_and_corrections(run: Run) -> Iterator[Note]:
    if drafts := {(result.id, id) for result in run.results for id in result.draft_items}:
        items = {(result.id, item.id) for result in run.results for item in result.items}
        yield Note(
            kind="drafts",
            fact=f"{len(drafts)} of the {len(items)} rubric items are still model-written drafts, "
            "which no clinician has put their name to.",
            questions=tuple(dict.fromkeys(r.id for r in run.results if r.draft_items)),
        )
    if corrected := [r for r in run.results if any(item.correction for item in r.items)]:
        people = join_truncated(dict.fromkeys(correction.by for correction in run.corrections), 3)
        fact = f"{people} corrected {len(run.corrections)} of the judges' verdicts."
        yield _note(run, "corrected", Severity.INFO, fact, "", corrected)


def _on_inspects_figures(run: Run) -> Iterator[Note]:
    reducers = [name for name in run.header.eval.config.epochs_reducer or [] if name != "mean"]
    if reducers and run.epochs > 1:
        fact = f"these figures average the epochs, where Inspect's used {join_truncated(reducers)}."
        yield _note(run, "reducer", Severity.INFO, fact, "")
    if edited := [result for result in run.results if result.was_edited]:
        fact = "these figures go by the verdicts, and not by the scores that edit_score changed."
        remedy = "To change a verdict, use `clinical-evals regrade LOG --corrections FILE`."
        yield _note(run, "edited", Severity.CAUTION, fact, remedy, edited)


def _on_usage(run: Run) -> Iterator[Note]:
    answers = [result.usage for result in run.answered]
    known = Counter(name for usage in answers for name, value in usage if value is not None)
    if partly := [name for name in Usage.model_fields if 0 < known[name] < len(answers)]:
        counts = ", ".join(f"{name.replace('_', ' ')} for {known[name]}" for name in partly)
        fact = f"usage is known for only some of {len(answers)} answers ({counts})."
        yield _note(run, "usage", Severity.INFO, fact, "")


def _between(runs: Sequence[Run]) -> Iterator[Note]:
    """What holds for comparable runs together, and could still move their figures."""
    if runs[0].settings()["evidence"] == "as_cited":
        yield Note(
            kind="as_cited",
            fact="Jurors took the sources as given, so an invented one could earn the top rating.",
        )
    versions = {run.system: run.provenance.reader_version for run in runs}
    if older := [system for system, v in versions.items() if v < max(versions.values())]:
        yield Note(
            kind="reader_version",
            fact=f"The answers of {join_truncated(older, 3)} were read by an earlier version of "
            "the citation reader and look-ups, which may have found other sources.",
            remedy="For an exact comparison, grade the same answers in a new run.",
        )
    old_rule = [
        run.system
        for run in runs
        if any(result.citation_check and not result.statement_check for result in run.answered)
    ]
    if old_rule:
        yield Note(
            kind="old_rule",
            fact=f"The citations of {join_truncated(old_rule, 3)} were checked by an older rule, "
            "which confirms nothing.",
            remedy="`clinical-evals regrade LOG` brings the check up to date.",
        )
    elif any(run.statement_check for run in runs) and not share_statement_check(*runs):
        yield Note(
            kind="other_checks",
            fact="Not all runs had the same citation check, so not all are compared on the "
            "confirmed top rating.",
            remedy="`clinical-evals regrade LOG --judge MODEL` gives each the same first juror.",
        )


def _on_questions(shared: SharedQuestions) -> Iterator[Note]:
    a, b, added = shared.a, shared.b, shared.added
    for run, ids in (a, tuple(added.asked)), (b, tuple(shared.dropped)):
        if ids:
            yield Note(
                kind="added_questions" if run is a else "dropped_questions",
                fact=f"Only {run.system} was asked question {join_truncated(ids)}. The runs are "
                f"compared on the {len(a.asked)} that they share.",
                system=run.system,
                questions=ids,
            )
    if part := next((r for r in (a.whole, b.whole) if r.part_asked), None):
        fact = (
            f"it was asked only {part.part_asked} questions. If they were chosen for having "
            "failed, that flatters a rerun: some improve by chance, and what got worse is not seen."
        )
        yield _note(part, "part_asked", Severity.CAUTION, fact, "Confirm a gain on the whole set.")
    for setting, values in shared.differing_settings.items():
        fact = "The runs are not comparable: they differ in {} ({} against {}).".format(
            setting, *values
        )
        yield Note(kind="not_comparable", severity=Severity.SERIOUS, fact=fact)


def _on_unchecked_faults(runs: Sequence[Run]) -> Iterator[Note]:
    """A fault that only one run was checked for is not known to be new, or mended."""
    kinds = [
        count_faults(run.results).keys() - {FaultKind.CRITICAL, FaultKind.PENALTY} for run in runs
    ]
    for run, own, other in zip(runs, kinds, reversed(kinds), strict=True):
        if lacking := [FAULT_NOUNS[kind][1] for kind in FaultKind if kind in other - own]:
            fact = f"it was not checked for {join_truncated(lacking)}, so those are not compared."
            yield _note(run, "unchecked_faults", Severity.SERIOUS, fact, "")
