"""A leaderboard's models among those whose scores the benchmark's authors published."""

from collections.abc import Sequence
from typing import NamedTuple

from clinical_analysis.render.publishing.protocol import departures
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.statistics.estimate import Estimate
from clinical_analysis.results.summary import Summary
from clinical_analysis.runs.results import Run
from clinical_evals.notes import Note

_QUESTIONS, _T = 282, 1.968  # Student's t, for a 95% interval


class Model(Estimate):
    system: str
    is_published: bool
    """False for a run in this report, whose judge had our instructions."""
    worst_case: float
    """What the order goes by. For a published model it is the mean."""
    graded: str | None = None
    """Such as "281 of 282", for a run in this report."""


class AmongPublished(NamedTuple):
    models: Sequence[Model]
    """The published models and the runs that followed the protocol, best first."""
    note: str
    """The caveat to show with them."""
    left_out: dict[str, list[Note]]
    """By system, why a run is not among them."""

    @property
    def has_new(self) -> bool:
        return not all(model.is_published for model in self.models)


def among_published(runs: Sequence[Run], board: Leaderboard) -> AmongPublished | None:
    """None if the benchmark has no published scores, or the questions are not the benchmark's."""
    benchmark = runs[0].benchmark
    published = benchmark.published
    if not published or not runs[0].provenance.data.is_known_release:
        return None
    left_out = {run.system: found for run in runs if (found := departures(run))}
    models = [
        *(_published(system, *score) for system, score in published.scores.items()),
        *(_new(s.system, s) for s in board.standings if s.system not in left_out),
    ]
    note = (
        f"The published scores are from {benchmark.credit}: {published.release}, bare questions, "
        f"and one call to {published.judge} for each. In this report's runs the judge's "
        "instructions are this suite's own, not the authors', and that can move a score."
    )
    return AmongPublished(sorted(models, key=lambda model: -model.worst_case), note, left_out)


def _published(system: str, mean: float, stderr: float) -> Model:
    margin = _T * stderr
    return Model(
        system=system,
        is_published=True,
        n=_QUESTIONS,
        mean=mean,
        stderr=stderr,
        ci_low=round(mean - margin, 2),
        ci_high=round(mean + margin, 2),
        worst_case=mean,
    )


def _new(system: str, summary: Summary) -> Model:
    figures = summary.model_dump(include={"n", "mean", "stderr", "ci_low", "ci_high", "worst_case"})
    return Model(
        system=system,
        is_published=False,
        graded=f"{summary.counted} of {summary.planned}",
        **figures,
    )
