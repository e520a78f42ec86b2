"""Building an Inspect task from a benchmark's facts, questions and scorers."""

from collections.abc import Sequence

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset
from inspect_ai.log import HeadlineMetric
from inspect_ai.scorer import Scorer

from clinical_evals import cited_answer
from clinical_evals.errors import InputError
from clinical_evals.judging.panel import DEFAULT_JUDGES, bound_models
from clinical_evals.privacy import PRIVACY
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.tasks.benchmark import Benchmark, Plan, Questions
from clinical_evals.tasks.hooks import register_hooks
from clinical_evals.tasks.preflight import Preflight
from clinical_evals.tasks.provenance import DATA_HASH
from clinical_evals.tasks.viewer import heat_map


def build_task(
    benchmark: Benchmark,
    questions: Questions,
    scorers: Sequence[Scorer],
    check_judges: bool = True,
    web_search: bool = False,
    citations: bool = True,
) -> Task:
    """`scorers` begin with the benchmark's main one."""
    ours = [scorer for scorer in scorers if isinstance(scorer, JudgeScorer)]
    plan = Plan(benchmark, questions, ours, citations, check_judges)
    shared = {"audience": benchmark.audience, DATA_HASH: questions.data.sha256}
    for sample in questions.samples:
        privacy = benchmark.privacy(questions.data, str(sample.input))
        sample.metadata = (sample.metadata or {}) | shared | {PRIVACY: privacy}
    provenance = plan.provenance()
    name = benchmark.as_used(questions.data, ()).name
    register_hooks()
    return Task(
        dataset=MemoryDataset(questions.asked, name=f"{name} ({questions.data.release})"),
        solver=cited_answer(citations, web_search),
        scorer=list(scorers),
        headline_metric=HeadlineMetric(scorer=plan.main.name, metric=benchmark.headline),
        early_stopping=Preflight(plan),
        # Finish the rest, and then fail, so that Inspect's retries ask the errored samples again.
        fail_on_error=True,
        continue_on_fail=True,
        score_on_error=True,
        max_samples=_samples_at_once(plan.main.batch),
        metadata=provenance.model_dump(mode="json"),
        viewer=heat_map([scorer.name for scorer in ours]),
        version=provenance.task_version,
    )


def plan_of(task: Task) -> Plan:
    if not isinstance(task.early_stopping, Preflight):
        raise InputError(f"{task.name} is not a clinical-evals task. Name one that is.")
    return task.early_stopping.plan


def _samples_at_once(batch: bool) -> int | None:
    """A batch can hold only the calls of samples that are open together, so then open them all."""
    by_role = any(model.config.batch for role in DEFAULT_JUDGES for model in bound_models(role))
    return 10_000 if batch or by_role else None
