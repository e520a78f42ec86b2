"""The one function that builds a task."""

from collections.abc import Sequence

from inspect_ai import Epochs, Task
from inspect_ai.dataset import MemoryDataset
from inspect_ai.log import HeadlineMetric
from inspect_ai.scorer import Scorer

from clinical_evals import cited_answer
from clinical_evals.errors import InputError
from clinical_evals.judging.panel import DEFAULT_JUDGES, bound_models
from clinical_evals.scoring.epochs import qmean
from clinical_evals.scoring.judge_scorer import Routine
from clinical_evals.tasks.benchmark import Benchmark, Questions
from clinical_evals.tasks.plan import Plan
from clinical_evals.tasks.preflight import Supervisor
from clinical_evals.tasks.resuming import refuse_changes, task_version
from clinical_evals.tasks.viewer import heat_map
from clinical_evals.undocumented.frames import retried_log
from clinical_evals.undocumented.hooks import Hooks
from clinical_evals.undocumented.scrubbing import clean_up


class _PlannedTask(Task):
    design: Plan


def plan_of(task: Task) -> Plan:
    if not isinstance(task, _PlannedTask):
        raise InputError(f"{task.name} is not a clinical-evals task. Name one that is.")
    return task.design


def build_task(
    benchmark: Benchmark,
    questions: Questions,
    scorers: Sequence[Scorer],
    check_judges: bool = True,
    web_search: bool = False,
    citations: bool = True,
) -> Task:
    """`scorers` begin with the benchmark's main one."""
    main, *extras = (scorer.description for scorer in scorers if isinstance(scorer, Routine))
    if not isinstance(main, benchmark.scorer):
        raise TypeError(f"The first scorer of {benchmark.name} must be {benchmark.scorer.name}.")
    plan = Plan(benchmark, questions, main, extras, citations, check_judges)
    for sample in questions.samples:
        sample.metadata = (sample.metadata or {}) | {"audience": benchmark.audience}
    if log := retried_log():
        refuse_changes(log, plan)
    provenance = plan.provenance()
    task = _PlannedTask(
        dataset=MemoryDataset(questions.asked, name=f"{benchmark.name} ({questions.data.release})"),
        solver=cited_answer(citations, web_search),
        scorer=list(scorers),
        epochs=Epochs(1, qmean()),
        headline_metric=HeadlineMetric(scorer=main.name, score=main.headline.key, metric="mean"),
        early_stopping=Hooks(Supervisor(plan)),
        cleanup=clean_up,
        fail_on_error=False,
        score_on_error=True,
        max_samples=_samples_at_once(main.batch),
        metadata=provenance.model_dump(mode="json"),
        viewer=heat_map(plan.scorers),
        version=task_version(provenance, plan.scorers, questions.samples[0].metadata or {}),
    )
    task.design = plan
    return task


def _samples_at_once(batch: bool) -> int | None:
    """A batch can hold only the calls of samples that are open together, so then open them all."""
    by_role = any(model.config.batch for role in DEFAULT_JUDGES for model in bound_models(role))
    return 10_000 if batch or by_role else None
