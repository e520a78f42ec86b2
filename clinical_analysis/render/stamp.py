"""The label on each figure, table and export: benchmark, edition, caveat and disclaimer."""

from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.runs.results import Run


def edition(run: Run) -> str:
    """Which of a benchmark's questions and rubrics: "3639 items, references subset"."""
    data, subset = run.provenance.data, run.provenance.subset
    parts = [
        data.origin == "sample" and "sample",
        data.release,
        subset != "all" and f"{subset} subset",
    ]
    return ", ".join(dict.fromkeys(part for part in parts if part))


def caveat(run: Run) -> str | None:
    """Why a run is not a benchmark result, or None if it is one."""
    if run.is_benchmark_result:
        return None
    reasons = ["corrected"] if run.corrections else []
    if run.part_asked:
        reasons.append(f"asked {run.part_asked} questions")
    return ": ".join(filter(None, [", ".join(reasons), "not a benchmark result"]))


def stamp(run: Run, board: Leaderboard | None = None) -> str:
    """With `board`, the caveat is the leaderboard's and not the run's."""
    marks = "; ".join(filter(None, [edition(run), board.caveat if board else caveat(run)]))
    return f"{run.benchmark.name} ({marks}). Judged by AI; not clinical advice."
