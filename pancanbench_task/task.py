"""PanCanBench: patients' questions, graded against oncologists' weighted rubrics."""

from pathlib import Path

from inspect_ai import Epochs, Task, task
from inspect_ai.log import HeadlineMetric

import clinical_scorers
from clinical_evals import cited_answer
from clinical_evals.undocumented.registration import component
from clinical_evals.undocumented.scrubbing import clean_up
from clinical_scorers.judging.panel import Role
from clinical_scorers.judging.verdicts import GradingMode
from clinical_scorers.running.provenance import Provenance
from clinical_scorers.running.supervision import Supervisor, samples_at_once
from clinical_scorers.running.viewer import CITATION_COLUMNS, Column, heat_map
from clinical_scorers.scorers.metrics import qmean
from clinical_scorers.scorers.rubric import rubric_hash
from pancanbench_task.dataset import Subset, load_questions, take_subset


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
) -> Task:
    """PanCanBench (Zhao et al., 2026). docs/pancanbench.md describes the options."""
    questions, origin = load_questions(data, revision)
    provenance = Provenance(
        benchmark="PanCanBench",
        data=origin,
        instructions=rubric_hash(),
        grading=grading,
        citations=citations,
        subset=subset,
    )
    scorers = [clinical_scorers.pancan_rubric(grading, batch)]
    roles: list[Role] = ["grader"]
    columns = [
        Column("pancan_rubric", "score", "Score of 100", highest=100),
        Column("pancan_rubric", "penalties", "Penalties", "good-low"),
        Column("pancan_rubric", "score_low", "Worst case", highest=100),
        Column("pancan_rubric", "score_high", "Best case", highest=100),
    ]
    if citation_check:
        scorers.append(clinical_scorers.citation_check(batch))
        columns += CITATION_COLUMNS
    if fact_check:
        scorers.append(clinical_scorers.fact_check(batch))
        roles.append("fact_checkers")
        columns.append(Column("fact_check", "wrong_claims", "Wrong claims", "good-low"))
    return Task(
        dataset=take_subset(questions, origin, subset),
        solver=cited_answer(citations, web_search),
        scorer=scorers,
        epochs=Epochs(1, qmean()),
        headline_metric=HeadlineMetric(scorer="pancan_rubric", score="score", metric="mean"),
        early_stopping=Supervisor(provenance, questions, roles, check_judges, citation_check),
        cleanup=clean_up,
        fail_on_error=False,
        score_on_error=True,
        max_samples=samples_at_once(batch),
        metadata=provenance.model_dump(mode="json"),
        viewer=heat_map(columns),
        version=1,
    )
