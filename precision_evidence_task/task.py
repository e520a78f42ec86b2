"""Precision Evidence Bench: cited answers about one patient, graded by a jury."""

from pathlib import Path

from inspect_ai import Task, task

import clinical_scorers
from clinical_evals.judging.verdicts import Evidence, GradingMode
from clinical_evals.registration import component
from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.build import build_task
from precision_evidence_task.dataset import load_questions

PRECISION = Benchmark(
    name="Precision Evidence Bench",
    credit="Atropos Health, 2026",
    licence="Questions and rubric by Atropos Health, under CC BY-SA 4.0.",
    rubric_licence="Rubric by Atropos Health, under CC BY-SA 4.0.",
    headline="top_rating",
    has_releases=True,
    audience="clinician",
)


@task
@component
def precision_evidence_task(
    data: str | Path | None = None,
    revision: str | None = None,
    grading: GradingMode = "question",
    evidence: Evidence = "resolved",
    web_search: bool = False,
    citation_check: bool | None = None,
    check_judges: bool = True,
    batch: bool = False,
    library: str | Path | None = None,
    citations: bool = True,
) -> Task:
    """Precision Evidence Bench (Atropos Health, 2026). docs/precision.md describes the options."""
    checks_citations = evidence == "resolved" if citation_check is None else citation_check
    for_jury = None if checks_citations and evidence == "as_cited" else library
    scorers = [clinical_scorers.pico_jury(grading, evidence, batch, for_jury)]
    if checks_citations:
        scorers.append(clinical_scorers.citation_check(batch, library))
    questions = load_questions(data, revision)
    return build_task(PRECISION, questions, scorers, check_judges, web_search, citations)
