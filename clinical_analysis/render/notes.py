"""The notes on a run, a leaderboard and a comparison."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from clinical_analysis.render.publishing import caveat
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import known_figures
from clinical_evals.problems import Note, Severity, join_truncated
from clinical_evals.scoring.run_notes import SCORER_LABELS
from clinical_evals.tasks.provenance import judge_notes, model_under_test

SERIOUS, CAUTION, INFO = Severity.SERIOUS, Severity.CAUTION, Severity.INFO


def add_notes(board: Leaderboard, runs: Sequence[Run]) -> Leaderboard:
    """The leaderboard with its caveat and each system's notes. `runs` are in its order."""
    shared, standings = list(_between(runs)), []
    for run, standing in zip(runs, board.standings, strict=True):
        notes = _worst_first([*notes_on(run), *shared])
        words = {"caveats": notes, "notes": [str(note) for note in notes]}
        standings.append(standing.model_copy(update=words))
    marked = caveat(max(runs, key=lambda run: bool(run.corrections)))
    if not marked and all(run.missing for run in runs):
        marked = "unfinished"
    return board.model_copy(update={"standings": standings, "caveat": marked})


def notes_on_comparison(shared: SharedQuestions) -> list[Note]:
    a, b = shared.a.whole, shared.b.whole
    return _worst_first([*_on_differences(shared), *_between([a, b]), *notes_on(a), *notes_on(b)])


def notes_on(run: Run) -> Iterator[Note]:
    for note in (*_on_grades(run), *run.tally().notes(run.header.location), *_on_figures(run)):
        yield note.model_copy(update={"fact": f"{run.system}: {note.fact}", "system": run.system})
    tested = model_under_test(run.header.eval)
    yield from judge_notes(run.measure.role, run.system, run.judges, tested)
    if drafts := {(result.id, id) for result in run.results for id in result.draft_items}:
        items = {(result.id, item.id) for result in run.results for item in result.items}
        fact = f"{len(drafts)} of the {len(items)} rubric items are still model-written drafts, "
        fact += "which no clinician has put their name to."
        yield _note("drafts", CAUTION, fact, about=(r for r in run.results if r.draft_items))


def _worst_first(notes: Sequence[Note]) -> list[Note]:
    return sorted(dict.fromkeys(notes), key=lambda note: note.rank)


def _note(
    kind: str, severity: Severity, fact: str, remedy: str = "", about: Iterable[Result] = ()
) -> Note:
    ids = tuple(dict.fromkeys(result.id for result in about))
    return Note(kind=kind, severity=severity, fact=fact, remedy=remedy, questions=ids)


def _on_grades(run: Run) -> Iterator[Note]:
    log = shlex.quote(run.header.location)
    if run.missing:
        fact = f"the run is unfinished, and lacks {run.missing} of {run.planned} answers."
        remedy = f"Run `clinical-evals regrade {log}`, then `inspect eval-retry` on its new log."
        yield _note("unfinished", SERIOUS, fact, remedy)
    elif cut := [result for result in run.answered if result.lacks_a_score]:
        fact = f"the run was stopped before every check of {len(cut)} of {run.planned} answers."
        yield _note("unfinished", SERIOUS, fact, f"Run `clinical-evals regrade {log}`.", cut)
    if not run.graded_values:
        yield _note("nothing_graded", SERIOUS, "nothing is graded, so it is not compared.")
    if unsafe := [result for result in run.results if result.has_undecided_penalty]:
        fact = f"a safety check did not happen in {len(unsafe)} of {run.planned} answers, as a "
        fact += "penalty item is undecided."
        remedy = f"`clinical-evals regrade {log}` asks again."
        yield _note("undecided_penalty", SERIOUS, fact, remedy, unsafe)


def _on_figures(run: Run) -> Iterator[Note]:
    if corrected := [result for result in run.results if result.is_corrected]:
        people = join_truncated(dict.fromkeys(correction.by for correction in run.corrections), 3)
        fact = f"{people} corrected {len(run.corrections)} of the judges' verdicts."
        yield _note("corrected", INFO, fact, about=corrected)
    reducers = [name for name in run.header.eval.config.epochs_reducer or () if name != "mean"]
    if reducers and run.epochs > 1:
        yield _note("reducer", INFO, f"each figure is the epochs' mean, not their {reducers[0]}.")
    if edited := [result for result in run.results if result.was_edited]:
        fact = "these figures go by the verdicts, and not by the scores that edit_score changed."
        remedy = "To change a verdict, use `clinical-evals regrade LOG --corrections FILE`."
        yield _note("edited", CAUTION, fact, remedy, edited)
    answers = [result.usage for result in run.answered]
    fewest = min(map(len, known_figures(answers).values()), default=len(answers))
    if fewest < len(answers):
        yield _note("usage", INFO, f"usage is known for only {fewest} of {len(answers)} answers.")


def _between(runs: Sequence[Run]) -> Iterator[Note]:
    """Yield what holds for comparable runs together, and could still move their figures."""
    first = runs[0]
    if first.settings()["evidence"] == "as_cited":
        fact = "Jurors took the sources as given, so an invented one could earn the top rating."
        yield _note("as_cited", CAUTION, fact)
    newest = max(run.provenance.reader_version for run in runs)
    if older := [run.system for run in runs if run.provenance.reader_version < newest]:
        fact = f"The answers of {join_truncated(older, 3)} were read by an earlier version of the "
        fact += "citation reader and look-ups, which may have found other sources."
        remedy = "For an exact comparison, grade the same answers in a new run."
        yield _note("reader_version", CAUTION, fact, remedy)
    checks = ((run.system, result.citation_check) for run in runs for result in run.answered)
    if older := [*dict.fromkeys(name for name, c in checks if c and c.grading.older_rule)]:
        fact = f"The citations of {join_truncated(older, 3)} were checked by an older rule, which "
        fact += "confirms nothing."
        yield _note("old_rule", CAUTION, fact, "`clinical-evals regrade LOG` brings it up to date.")
    for scorer, label in SCORER_LABELS.items():
        if any(run.check_settings(scorer) != first.check_settings(scorer) for run in runs):
            fact = f"Not all runs had {label} alike, so what it finds cannot be compared in all."
            remedy = "Run each with the same options and judges."
            yield _note("other_checks", SERIOUS, fact, remedy)


def _on_differences(shared: SharedQuestions) -> Iterator[Note]:
    a, b = shared.a, shared.b
    for kind, run, ids in ("added", a, shared.added.asked), ("dropped", b, shared.dropped):
        if ids:
            fact = f"Only {run.system} was asked question {join_truncated(ids)}. The runs are "
            fact += f"compared on the {len(a.asked)} that they share."
            yield Note(kind=f"{kind}_questions", fact=fact, system=run.system, questions=tuple(ids))
    if part := next((run for run in (a.whole, b.whole) if run.part_asked), None):
        fact = (
            f"{part.system} was asked only {part.part_asked} questions. If they were chosen for "
            "having failed, that flatters a rerun: some improve by chance, and what got worse is "
            "not seen."
        )
        yield _note("part_asked", CAUTION, fact, "Confirm a gain on the whole set.")
    for setting, (ours, theirs) in shared.differing_settings.items():
        fact = f"The runs are not comparable: they differ in {setting} ({ours} against {theirs})."
        yield _note("not_comparable", SERIOUS, fact)
