"""Checks and warnings before any answer is paid for."""

import textwrap
from collections.abc import Mapping, Sequence

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalPlanStep, EvalSpec
from inspect_ai.model import get_model, model_roles
from inspect_ai.scorer import SampleScore
from pydantic import JsonValue

from clinical_evals.judging.asking import check_judges
from clinical_evals.judging.seating import bound_models, names, require_consent, run_judges
from clinical_evals.keys import remember_keys, remember_keys_of
from clinical_evals.lookup.find import check_registries
from clinical_evals.lookup.work import Unreachable
from clinical_evals.privacy import PRIVATE, is_public
from clinical_evals.problems import InputError
from clinical_evals.solvers.http_api import HttpApi
from clinical_evals.solvers.saved import read_saved_answers
from clinical_evals.solvers.search import privacy_of_tasks, require_consent_to_search
from clinical_evals.tasks.benchmark import Plan
from clinical_evals.tasks.hooks import is_first_time, solver_plans, warn_once
from clinical_evals.tasks.protocol import departures, summarise_departures
from clinical_evals.tasks.provenance import (
    is_our_log,
    judge_notes,
    model_under_test,
    refuse_changes,
    system_name,
)

_WITHOUT_SCORES = "With --no-score, add -T check_judges=false."


class Preflight:
    """The checks before a run. It goes in `Task(early_stopping=)`, though it stops no sample.

    That is the one hook that runs once for a task, survives `--solver`, and can fail the run
    while a crashed solver does not.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        try:
            await _preflight(self.plan, task, samples)
        except InputError as error:
            _rich_traceback_guard = True  # Inspect then shows the message without a traceback
            # `eval-set` tries each task many times, and shows every error.
            is_new = is_first_time(error.message, task)
            said = error.message if is_new else f"As above: {textwrap.shorten(error.message, 120)}"
            raise InputError(said) from None
        return "clinical-evals"

    async def schedule_sample(self, id: str | int, epoch: int) -> None:
        return None

    async def complete_sample(
        self, id: str | int, epoch: int, scores: Mapping[str, SampleScore]
    ) -> None:
        return None

    async def complete_task(self) -> dict[str, JsonValue]:
        return {}


async def _preflight(plan: Plan, spec: EvalSpec, samples: list[Sample]) -> None:
    if not is_our_log(spec):
        raise InputError(
            "The task's metadata was replaced, and its log could not be read without it. Add to it "
            "instead: task_with(task, metadata=task.metadata | {...})."
        )
    solver = solver_plans.pop(spec.eval_id)
    _remember_keys(spec)
    refuse_changes(spec, plan.provenance())
    require_consent((sample.metadata or {} for sample in samples), plan.roles, plan.looks_up)
    judges = {role: list(names(run_judges(role, anew=True))) for role in plan.roles}
    # The spec is the one that Inspect logs. If that changes, a log only loses these two names.
    spec.metadata = (spec.metadata or {}) | {"judges": judges}
    if name := await _check_solver(solver.steps, plan.questions.texts, samples[0]):
        spec.metadata["saved_as"] = name

    for role in plan.roles:
        batched = [j.config.model for j in run_judges(role) if j.in_batch_run(plan.main.batch)]
        _refuse_small_batches(batched)
        if plan.check_judges:
            named = role if role != "jurors" or bound_models(role) else "grader"
            how = f"--model-role {named}=PROVIDER/MODEL. {_WITHOUT_SCORES}"
            await check_judges(run_judges(role), role, how, plan.main.batch)
    if plan.check_judges and plan.looks_up:
        warn_once(spec, await _check_registries(plan))
    role = plan.roles[0]
    biases = judge_notes(role, system_name(spec), judges[role], model_under_test(spec))
    warn_once(spec, [*plan.questions.data.notes, *biases])
    if plan.questions.data.is_known_release:
        found = departures(plan.benchmark, spec, solver, judges[role])
        warn_once(spec, [summarise_departures(plan.benchmark, found)])


def _remember_keys(spec: EvalSpec) -> None:
    remember_keys(spec.solver_args or {})
    for bound in (get_model(), *model_roles().values()):
        for model in bound if isinstance(bound, list) else [bound]:
            remember_keys_of(model)


async def _check_solver(
    steps: Sequence[EvalPlanStep], questions: Mapping[str, str], first: Sample
) -> str | None:
    """Refuse misfiled answers, an endpoint that cannot be read, or a search without consent.

    Returns the system's name, if a solver gives it one.
    """
    privacy_of_tasks().add("public" if is_public(first.metadata or {}) else "own")
    name = None
    for step in steps:
        if step.solver == "saved_answers":
            answers = read_saved_answers(**step.params)
            answers.check_against(questions)
            name = answers.system
        elif step.solver == "http_api":
            endpoint = HttpApi(**step.params)
            await endpoint.check(str(first.id), str(first.input))
            name = endpoint.name
        elif step.solver == "evidence_rag" and step.params.get("corpus") is None:
            require_consent_to_search()
    return name


def _refuse_small_batches(batched_judges: list[str]) -> None:
    """Refuse a batched judge that is also the model under test, if its connections are limited.

    Inspect keeps one limit for a model, so either the batches or the user's limit would be lost.
    """
    tested = get_model()
    is_limited = tested.config.max_connections or tested.config.adaptive_connections is False
    if is_limited and str(tested) in batched_judges:
        raise InputError(
            f"{tested} is both the model under test and a judge, so its batches could hold no "
            "more calls than it has connections, and each can take a day. Leave out "
            "--max-connections or -T batch=true, or choose another judge."
        )


async def _check_registries(plan: Plan) -> list[str]:
    """Warnings of registries that are down. Without PubMed, only a library of one's own will do."""
    try:
        return await check_registries()
    except Unreachable as outage:
        if any(scorer.library and not scorer.library.has_papers for scorer in plan.scorers):
            return [
                f"{outage}. While that lasts, an answer that cites a paper from outside the "
                "library is kept but left ungraded; `clinical-evals regrade LOG` grades it later."
            ]
        as_cited = "-T evidence=as_cited " if plan.main.looks_up else ""
        raise InputError(
            f"{outage}, so sources cannot be looked up and no answer was asked for. Check the "
            f"network and NCBI_API_KEY. To use only your library, set {PRIVATE}=1. To do without "
            f"look-ups, give {as_cited}-T citation_check=false."
        ) from None
