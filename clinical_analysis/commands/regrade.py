"""Finishing a run's grading, or grading its answers afresh. No answer is ever generated."""

import contextlib
import re
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime

import anyio
import fsspec
from inspect_ai import score_async
from inspect_ai.log import EvalLog, EvalSample, recompute_metrics, write_eval_log
from inspect_ai.model import ChatMessageUser, ModelConfig, ModelOutput
from inspect_ai.util import registry_create

from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.logs.runs import MAIN_SCORE, Location, planned_samples, read_log, scores_of
from clinical_analysis.output.terminal import warn
from clinical_evals.errors import InputError
from clinical_evals.records import Record
from clinical_scorers import __all__ as suite_scorers
from clinical_scorers.judging.ledger import ANSWER, clear_votes, restock
from clinical_scorers.judging.panel import DEFAULT_JUDGES, Role, model_name, names, panel, seat
from clinical_scorers.judging.verdicts import Grading
from clinical_scorers.running.provenance import (
    Provenance,
    is_benchmark_result,
    judge_warnings,
    system_name,
)
from clinical_scorers.running.supervision import check_judges
from clinical_scorers.scorers.citation_check import support_hash
from clinical_scorers.scorers.fact_check import facts_hash
from clinical_scorers.scorers.jury import jury_hash
from clinical_scorers.scorers.rubric import rubric_hash

_ROLES: dict[str, Role] = {
    "pancan_rubric": "grader",
    "pico_jury": "jurors",
    "fact_check": "fact_checkers",
}
_RECOVER = "After a kill, run `inspect log recover` and regrade its log, which has more answers."
_CUT_SHORT = ("CancelledError(", "Cancelled(", "Sample terminated by operator during recovery")


class Regraded(Record):
    log: str
    planned: int
    graded: int
    unanswered: int
    ungraded: int
    unfinished: int
    """Questions that the run never got to answer."""
    reasons: list[str]


def regrade(
    log: Location, output: Location | None = None, *, judges: Sequence[str] = ()
) -> Regraded:
    """Write a new log with the missing verdicts, or with all new ones from `judges`."""
    run, provenance = read_log(log)
    destination = _destination(str(log), output)
    main = MAIN_SCORE[provenance.benchmark][0]
    if run.status == "started":
        warn(f"{log} is of a run that is going on or was killed. {_RECOVER}")
    for sample in run.samples or []:
        restock(sample, [])
    answered = [sample for sample in run.samples or [] if _solver_ended(sample)]
    unfinished = [sample for sample in run.samples or [] if not _solver_ended(sample)]
    if not answered:
        raise InputError(f"{log} holds no answers. {_RECOVER}")

    afresh = [main, "citation_check"] if judges else []
    gradings: dict[str, Grading] = {}
    for sample in answered:
        earlier = [scored.grading for scored in scores_of(sample, log).values()]
        _refuse_other_wording(log, sample, [g for g in earlier if g.scorer not in afresh], main)
        gradings |= {grading.scorer: grading for grading in earlier}
        restock(sample, earlier, afresh)
    roles = _judges_on_record(run, provenance, gradings)
    if judges:
        roles[_ROLES[main]] = judge_configs(judges)

    run.samples = answered
    seated = _score(run, roles, check=_ROLES[main] if judges else None)
    run.samples += unfinished
    run.eval.model_roles = {
        role: configs if configs[1:] else configs[0] for role, configs in roles.items()
    }
    warnings = judge_warnings(provenance.benchmark, system_name(run.eval), seated[_ROLES[main]])
    run.eval.metadata = (run.eval.metadata or {}) | {
        "judges": {role: list(judge_names) for role, judge_names in seated.items()},
        "benchmark_result": is_benchmark_result(provenance.data, seated[_ROLES[main]]),
        "warnings": [*provenance.data.warnings, *warnings],
        "regraded_from": run.eval.eval_id,
    }
    _close(run, finished=len(answered) >= planned_samples(run))
    write_eval_log(run, destination)
    return _summary(run, destination, main)


def _destination(log: str, output: Location | None) -> str:
    """A place that is free and can be written, found before any judge is paid."""
    stem = re.sub(r"(-regraded(-\d+)?)?\.\w+$", "", log)
    choices = [f"{stem}-regraded{f'-{n}' * (n > 1)}.eval" for n in range(1, 1000)]
    if output and not str(output).endswith((".eval", ".json")):
        raise InputError(f"{output}: a log's name ends in .eval or .json. Change --output.")
    for choice in [str(output)] if output else choices:
        files, path = fsspec.url_to_fs(choice)
        if not files.exists(path):
            try:
                files.makedirs(path.rpartition("/")[0], exist_ok=True)
                files.touch(path)
                files.rm(path)
            except OSError as error:
                raise InputError(f"{choice} cannot be written ({error}). Give --output.") from None
            return choice
    raise InputError(f"{choice} exists already, and no log is overwritten. Give another --output.")


def _was_cut_short(sample: EvalSample) -> bool:
    return sample.error is not None and sample.error.message.startswith(_CUT_SHORT)


def _solver_ended(sample: EvalSample) -> bool:
    return ANSWER in sample.store or not _was_cut_short(sample)


def _refuse_other_wording(
    log: Location, sample: EvalSample, kept: list[Grading], main: str
) -> None:
    for grading in kept:
        if grading.scorer == "pico_jury":
            current = jury_hash(sample.metadata, grading.evidence or "resolved")
        else:
            hashes = {"pancan_rubric": rubric_hash, "citation_check": support_hash}
            current = hashes.get(grading.scorer, facts_hash)()
        if grading.instructions != current:
            raise InputError(
                f"{log}: {grading.scorer} was graded with another release's instructions, and "
                "old and new verdicts must not mix. Finish it with that release, or grade "
                f"{main} afresh with --judge."
            )


def _judges_on_record(
    run: EvalLog, provenance: Provenance, gradings: dict[str, Grading]
) -> dict[str, list[ModelConfig]]:
    """Who really graded, with the header's settings where it has them, and any other roles."""
    roles = {
        role: bound if isinstance(bound, list) else [bound]
        for role, bound in (run.eval.model_roles or {}).items()
    }
    for scorer in run.eval.scorers or []:
        if role := _ROLES.get(scorer.name):
            grading = gradings.get(scorer.name)
            judged = grading.judges if grading else provenance.judges.get(role, ())
            models = [model_name(judge) for judge in judged]
            if role not in roles or (models and models != [c.model for c in roles[role]]):
                roles[role] = [ModelConfig(model=name) for name in models or DEFAULT_JUDGES[role]]
    return roles


def _score(
    run: EvalLog, roles: dict[str, list[ModelConfig]], check: Role | None
) -> dict[Role, tuple[str, ...]]:
    """Score in place with the suite's scorers, keeping what any other scorer gave."""
    recorded = run.eval.scorers or []
    ours = {scorer.name: scorer for scorer in recorded if scorer.name in suite_scorers}
    scorers = [
        registry_create("scorer", name, **scorer.options or {}) for name, scorer in ours.items()
    ]
    samples = run.samples or []
    before = [sample.scores or {} for sample in samples]
    seated: dict[Role, tuple[str, ...]] = {}

    async def score() -> None:
        for role in DEFAULT_JUDGES:
            if role in roles:
                seat(role, roles[role])
                seated[role] = names(panel(role))
        if check:
            await check_judges(check, "--judge.")
        await score_async(run, scorers, model="none/none", action="overwrite", copy=False)

    run.eval.model_roles = None  # or Inspect would want every old judge's key
    for sample in samples:
        sample.scores = None
    # After Ctrl-C the verdicts that came back are still written.
    with contextlib.suppress(KeyboardInterrupt):
        anyio.run(score)
    run.eval.scorers = [*ours.values(), *(s for s in recorded if s.name not in suite_scorers)]
    for sample, old in zip(samples, before, strict=True):
        if sample.scores is None:
            sample.scores = {} if check else old
            continue
        restock(sample, [scored.grading for scored in scores_of(sample, run.location).values()])
        clear_votes(sample)
        sample.scores |= {k: v for k, v in old.items() if not Grading.is_in(v)}
        if _was_cut_short(sample):
            _reinstate(sample)
    return seated


def _reinstate(sample: EvalSample) -> None:
    """Make a sample that was stopped while being graded one that `eval-retry` keeps."""
    sample.error = None
    # With no call by the solver, Inspect's recovery takes the judge's reply for the output.
    if any("judge" in (message.metadata or {}) for message in sample.messages):
        text = sample.store[ANSWER].get("text", "")
        sample.output = ModelOutput.from_content("", text)
        sample.messages = [ChatMessageUser(content=str(sample.input)), sample.output.message]


def _close(run: EvalLog, finished: bool) -> None:
    recompute_metrics(run)
    if run.results:
        run.results.total_samples = planned_samples(run)
        run.results.completed_samples = sum(not sample.error for sample in run.samples or [])
    run.eval.eval_id = uuid.uuid4().hex
    run.stats.completed_at = datetime.now(UTC).isoformat()
    if finished:
        run.status, run.error = "success", None
    elif run.status == "started":
        run.status = "cancelled"


def _summary(run: EvalLog, destination: str, main: str) -> Regraded:
    samples = [scores_of(s, destination) for s in run.samples or [] if _solver_ended(s)]
    unanswered = sum(main in scores and not scores[main].values["answered"] for scores in samples)
    gaps = [[s for s in scores.values() if s.values["graded"] == 0] for scores in samples]
    ungraded = sum(bool(gap) or not scores for gap, scores in zip(gaps, samples, strict=True))
    return Regraded(
        log=destination,
        planned=planned_samples(run),
        graded=len(samples) - unanswered - ungraded,
        unanswered=unanswered,
        ungraded=ungraded,
        unfinished=planned_samples(run) - len(samples),
        reasons=sorted({scored.grading.why_ungraded() for gap in gaps for scored in gap}),
    )
