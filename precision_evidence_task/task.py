"""Precision Evidence Bench: cited answers about one patient, graded by a jury."""

from pathlib import Path

from inspect_ai import Epochs, Task, task
from inspect_ai.dataset import MemoryDataset
from inspect_ai.log import HeadlineMetric

import clinical_scorers
from clinical_evals import cited_answer
from clinical_evals.undocumented.registration import component
from clinical_evals.undocumented.scrubbing import clean_up
from clinical_scorers.judging.verdicts import Evidence, GradingMode
from clinical_scorers.running.provenance import Provenance
from clinical_scorers.running.supervision import Supervisor, samples_at_once
from clinical_scorers.running.viewer import CITATION_COLUMNS, Column, heat_map
from clinical_scorers.scorers.jury import ITEM_LABELS, jury_hash
from clinical_scorers.scorers.metrics import qmean
from precision_evidence_task.dataset import load_questions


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
) -> Task:
    """Precision Evidence Bench (Atropos Health, 2026). docs/precision.md describes the options."""
    questions, origin = load_questions(data, revision)
    provenance = Provenance(
        benchmark="Precision Evidence Bench",
        data=origin,
        instructions=jury_hash(questions[0].metadata or {}, evidence),
        grading=grading,
        evidence=evidence,
    )
    scorers = [clinical_scorers.pico_jury(grading, evidence, batch)]
    columns = [
        Column("pico_jury", "rating", "Rating", lowest=1, highest=5),
        *(Column("pico_jury", item, label) for item, label in ITEM_LABELS.items()),
        Column("pico_jury", "has_citations", "Cites"),
        Column("pico_jury", "top_rating", "Top rating"),
        *(
            Column("pico_jury", f"{k}_share", f"{v} votes", "neutral")
            for k, v in ITEM_LABELS.items()
        ),
    ]
    resolves = evidence == "resolved"
    if resolves if citation_check is None else citation_check:
        scorers.append(clinical_scorers.citation_check(batch))
        columns += CITATION_COLUMNS
    looks_up = resolves or bool(citation_check)
    return Task(
        dataset=MemoryDataset(questions, name=f"Precision Evidence Bench ({origin.release})"),
        solver=cited_answer(web_search=web_search),
        scorer=scorers,
        epochs=Epochs(1, qmean()),
        headline_metric=HeadlineMetric(scorer="pico_jury", score="top_rating", metric="mean"),
        early_stopping=Supervisor(provenance, questions, ["jurors"], check_judges, looks_up),
        cleanup=clean_up,
        fail_on_error=False,
        score_on_error=True,
        max_samples=samples_at_once(batch),
        metadata=provenance.model_dump(mode="json"),
        viewer=heat_map(columns),
        version=1,
    )
