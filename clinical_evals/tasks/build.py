"""Building an Inspect task, with its view, from a benchmark's facts, questions and scorers."""

from collections.abc import Sequence
from typing import NamedTuple

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset
from inspect_ai.log import HeadlineMetric
from inspect_ai.scorer import Scorer
from inspect_ai.viewer import (
    ScannerResultView,
    ScoreColorScale,
    TaskSamplesColumn,
    TaskSamplesSort,
    TaskSamplesView,
    ViewerConfig,
)

from clinical_evals import cited_answer
from clinical_evals.judging.seating import DEFAULT_JUDGES, bound_models
from clinical_evals.privacy import PRIVACY
from clinical_evals.problems import InputError
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.tasks.benchmark import Benchmark, Plan, Questions
from clinical_evals.tasks.hooks import register_hooks
from clinical_evals.tasks.preflight import Preflight
from clinical_evals.tasks.provenance import DATA_HASH


def build_task(
    benchmark: Benchmark,
    questions: Questions,
    scorers: Sequence[Scorer],
    check_judges: bool = True,
    web_search: bool = False,
    citations: bool = True,
) -> Task:
    """Make the task that asks these questions. `scorers` begin with the benchmark's main one."""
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
        viewer=_heat_map([scorer.name for scorer in ours]),
        version=provenance.task_version,
    )


def plan_of(task: Task) -> Plan:
    if not isinstance(task.early_stopping, Preflight):
        raise InputError(f"{task.name} is not a clinical-evals task. Name one that is.")
    return task.early_stopping.plan


def _samples_at_once(batch: bool) -> int | None:
    """How many samples to open. A batch holds only the calls of those that are open together."""
    by_role = any(model.config.batch for role in DEFAULT_JUDGES for model in bound_models(role))
    return 10_000 if batch or by_role else None


_MERIT = ScoreColorScale(palette="good-high", min=0, max=1)
_FAULT = ScoreColorScale(palette="good-low", min=0, max=1)
# The status would be a green tick also for an ungraded answer.
_UNUSED = ("sampleStatus", "sampleUuid", "target", "tokens", "duration", "retries")


class _Column(NamedTuple):
    key: str
    label: str
    colours: ScoreColorScale = _MERIT


# The viewer labels a column by its key alone, so each scorer's coverage has a key of its own.
_COLUMNS = {
    "pancan_rubric": (
        _Column("score", "Score", ScoreColorScale(palette="good-high", min=0, max=100)),
        _Column("graded", "Graded"),
        _Column("penalties", "Penalties", _FAULT),
    ),
    "pico_jury": (
        _Column("rating", "Rating", ScoreColorScale(palette="good-high", min=1, max=5)),
        _Column("graded", "Graded"),
    ),
    "citation_check": (
        _Column("confirmed", "Confirmed"),
        _Column("not_found", "Invented", _FAULT),
        _Column("mismatched", "Mismatched", _FAULT),
        _Column("contradicted", "Contradicted", _FAULT),
        _Column("citations_graded", "Citations graded"),
    ),
    "fact_check": (
        _Column("wrong_claims", "Wrong claims", _FAULT),
        _Column("facts_graded", "Facts graded"),
    ),
}


def _heat_map(scorers: Sequence[str]) -> ViewerConfig:
    """The viewer's table of scores: ungraded answers first, then the rest by the first column.

    The viewer cannot be told to hide a score's other keys, so they follow, off the screen.
    """
    main = scorers[0]
    placed = [(scorer, column) for scorer in scorers for column in _COLUMNS[scorer]]
    columns = [column for _, column in placed]
    view = TaskSamplesView(
        name="Worst first",
        columns=[
            *(TaskSamplesColumn(id=id) for id in ("sampleId", "input", "answer")),
            *(TaskSamplesColumn.score(scorer, column.key) for scorer, column in placed),
            *(TaskSamplesColumn(id=id, visible=False) for id in _UNUSED),
        ],
        sort=[TaskSamplesSort.score(main, key) for key in ("graded", columns[0].key)],
        multiline=False,
        compact_scores=False,
        score_labels={column.key: column.label for column in columns},
        score_color_scales={column.key: column.colours for column in columns},
        color_scales_enabled=True,
    )
    return ViewerConfig(
        task_samples_view=view, scanner_result_view=ScannerResultView(fields=["explanation"])
    )
