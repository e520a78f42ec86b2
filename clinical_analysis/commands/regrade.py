"""Finishing a run's grading, grading it afresh, or correcting it. No answer is ever generated."""

import shlex
from collections.abc import Sequence

from inspect_ai.log import EvalLog

import clinical_scorers
from clinical_analysis.commands.options import judge_configs
from clinical_analysis.output.terminal import say
from clinical_analysis.regrading.asking import ask_judges
from clinical_analysis.regrading.corrections import correct, keeping_corrections
from clinical_analysis.regrading.new_log import Checkpoint, reserve_destination, write_new_log
from clinical_analysis.regrading.stopped_runs import answered, restore_answers
from clinical_analysis.runs.reading import Location, read_log
from clinical_analysis.runs.run import planned_samples
from clinical_evals.privacy import privacy_of
from clinical_evals.problems import Cause, InputError, Note
from clinical_evals.records import Record
from clinical_evals.scoring.run_notes import RunTally
from clinical_evals.scoring.stored import scores_in


class Regraded(Record):
    """The counts of a regraded log's answers."""

    log: str
    planned: int
    graded: int
    unanswered: int
    ungraded: int
    unfinished: int
    """Questions that the run never got to answer."""
    corrected: int
    """Verdicts that people have overruled."""
    notes: list[Note]
    """What is still missing, and what would mend it."""

    @property
    def is_complete(self) -> bool:
        """Whether neither a regrading nor a retry has anything left to ask."""
        has_errors = any(note.kind in (Cause.OUTAGE, Cause.CRASH) for note in self.notes)
        return not (self.ungraded or self.unfinished or has_errors)


def regrade(
    log: Location,
    output: Location | None = None,
    *,
    judges: Sequence[str] = (),
    corrections: Location | None = None,
    allow_addresses: Sequence[str] = (),
) -> Regraded:
    """Write a new log with the missing verdicts, or with all new ones from `judges`.

    With `corrections`, a table of verdicts that people have overruled, no judge is asked.
    `allow_addresses` are those addresses in the log that may be sent your keys.
    """
    if judges and corrections:
        raise InputError("--corrections asks no judge. Leave out --judge, or regrade twice.")
    new_judges = judge_configs(judges)
    run, provenance = read_log(log)
    with reserve_destination(str(log), output) as destination:
        restore_answers(run, str(log))
        checkpoint, is_finished = Checkpoint(run.eval.eval_id, judges), True
        if corrections:
            correct(run, provenance, corrections)
        else:
            with keeping_corrections(run, provenance), privacy_of(answered(run)[0].metadata):
                is_finished = ask_judges(run, provenance, new_judges, allow_addresses, checkpoint)
        run = write_new_log(run, destination, replaces_verdicts=bool(judges or corrections))
        if not is_finished:
            checkpoint.open(for_log=run.eval.eval_id)
        elif not corrections:
            checkpoint.close()
    return _summarise(run, destination)


def _summarise(run: EvalLog, destination: str) -> Regraded:
    """Count the answers of a log that has been written to `destination`."""
    expected = {scorer.name for scorer in run.eval.scorers or []} & {*clinical_scorers.__all__}
    tally = RunTally(is_regraded=True)
    graded = unanswered = corrected = 0
    for sample in answered(run):
        scores = scores_in(sample)
        tally.add(str(sample.id), scores)
        if main := next(iter(scores.values()), None):
            corrected += sum(bool(verdict.correction) for verdict in main.grading.verdicts)
            unanswered += not main.values["answered"]
        graded += expected <= scores.keys() and all(each.is_graded for each in scores.values())
    return Regraded(
        log=destination,
        planned=planned_samples(run),
        graded=graded,
        unanswered=unanswered,
        ungraded=tally.answers - graded - unanswered,
        unfinished=planned_samples(run) - tally.answers,
        corrected=corrected,
        notes=tally.notes(destination),
    )


def print_regraded(result: Regraded) -> None:
    log = shlex.quote(result.log)
    say(
        f"Wrote {result.log}\nOf {result.planned}: {result.graded} graded, "
        f"{result.ungraded} ungraded, {result.unanswered} unanswered."
    )
    if result.corrected:
        say(f"Verdicts corrected by people: {result.corrected}.")
    for note in result.notes:
        say(str(note))
    if result.ungraded and not result.notes:  # after Ctrl-C
        say(f"Ask for what is still missing with: clinical-evals regrade {log}")
    if result.unfinished:
        say(f"{result.unfinished} were never answered. Finish with: inspect eval-retry {log}")
