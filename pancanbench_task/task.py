"""PanCanBench: patients' questions, graded against oncologists' weighted rubrics."""

from pathlib import Path

from inspect_ai import Task, task

import clinical_scorers
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.problems import InputError
from clinical_evals.registration import component
from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.build import build_task
from pancanbench_task.dataset import Subset, load_questions
from pancanbench_task.published import PUBLISHED
from pancanbench_task.topics import TOPICS, topic_of

PANCANBENCH = Benchmark(
    name="PanCanBench",
    credit="Zhao et al., 2026, arXiv:2603.01343",
    licence="Questions from the Pancreatic Cancer Action Network, under the MIT licence.",
    headline="score",
    has_releases=True,
    published=PUBLISHED,
    topics={str(number): topic for number, topic in TOPICS.items()},
    topic_of=topic_of,
)


@task
@component
def pancanbench_task(
    data: str | Path | None = None,
    revision: str | None = None,
    grading: GradingMode = "item",
    citations: bool = True,
    web_search: bool = False,
    subset: Subset = "all",
    citation_check: bool = False,
    fact_check: bool = False,
    check_judges: bool = True,
    batch: bool = False,
    library: str | Path | None = None,
) -> Task:
    """PanCanBench (Zhao et al., 2026). docs/pancanbench.md describes the options."""
    if library and not citation_check:
        raise InputError("-T library= is for the citation check. Add -T citation_check=true.")
    scorers = [clinical_scorers.pancan_rubric(grading, batch)]
    if citation_check:
        scorers.append(clinical_scorers.citation_check(batch, library))
    if fact_check:
        scorers.append(clinical_scorers.fact_check(batch))
    questions = load_questions(data, revision, subset)
    return build_task(PANCANBENCH, questions, scorers, check_judges, web_search, citations)
