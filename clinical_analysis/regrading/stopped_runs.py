"""Finding the answers in the log of a run that was stopped or killed."""

import shlex

from inspect_ai.log import EvalLog, EvalSample, resolve_sample_attachments
from inspect_ai.model import ChatMessageUser, ModelOutput

from clinical_analysis.output.terminal import warn
from clinical_analysis.runs.run import planned_samples
from clinical_evals.problems import InputError
from clinical_evals.scoring.sample_store import ANSWER, CLAIMS, LOOKED_UP, first_set_in

_CUT_SHORT = ("CancelledError(", "Cancelled(", "Sample terminated by operator during recovery")


def restore_answers(run: EvalLog, log: str) -> None:
    """Put back what a kill took from the samples' stores. A log with no answers is refused."""
    keys = [ANSWER, LOOKED_UP, CLAIMS]
    for sample in run.samples or []:
        if first_set_in(sample.events, keys).keys() - sample.store.keys():
            events = resolve_sample_attachments(sample).events
            sample.store = first_set_in(events, keys) | sample.store
    advice = f"`inspect eval-retry {shlex.quote(log)}` asks the questions that it lacks."
    # `inspect log recover` finds more samples only in the buffer of an .eval log.
    has_buffer = log.endswith(".eval") and run.eval.config.log_realtime is not False
    if run.status == "started" and has_buffer and not log.endswith("-recovered.eval"):
        advice = (
            f"After a kill, run `inspect log recover {shlex.quote(log)}` and regrade the log that "
            "it writes, which has more answers."
        )
        if answered(run):
            warn(f"{log} is of a run that is going on or was killed. {advice}")
    if not answered(run):
        raise InputError(f"{log} holds no answers. {advice}")


def answered(run: EvalLog) -> list[EvalSample]:
    """The samples whose solver came to an end."""
    return [s for s in run.samples or [] if ANSWER in s.store or not was_cut_short(s)]


def lacks_answers(run: EvalLog) -> bool:
    """Whether `eval-retry` may have questions to ask."""
    ended = answered(run)
    return len(ended) < planned_samples(run) or any(s.error or s.limit for s in ended)


def was_cut_short(sample: EvalSample) -> bool:
    """Whether the sample was stopped. Only its error's wording tells that from a crash."""
    return sample.error is not None and sample.error.message.startswith(_CUT_SHORT)


def reinstate(sample: EvalSample) -> None:
    """If the sample was stopped while being graded, make it one that `eval-retry` keeps."""
    if not was_cut_short(sample):
        return
    sample.error = None
    # With no call by the solver, Inspect's recovery takes the judge's reply for the output.
    if any("judge" in (message.metadata or {}) for message in sample.messages):
        sample.output = ModelOutput.from_content("", sample.store[ANSWER].get("text", ""))
        sample.messages = [ChatMessageUser(content=str(sample.input)), sample.output.message]
