"""The label on each figure, table and export: benchmark, edition, caveat and disclaimer."""

from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.runs.run import Run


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
    """What sets a run apart from a benchmark result. A user's own data never claims to be one."""
    is_own = run.provenance.data.kind in ("own", "own_questions")
    reasons = [
        run.corrections and "corrected",
        run.part_asked and f"asked {run.part_asked} questions",
    ]
    claim = "" if run.is_benchmark_result or is_own else "not a benchmark result"
    return ": ".join(filter(None, [", ".join(r for r in reasons if r), claim])) or None


def stamp(run: Run, board: Leaderboard | None = None) -> str:
    """With `board`, the caveat is the leaderboard's and not the run's."""
    marks = "; ".join(filter(None, [edition(run), board.caveat if board else caveat(run)]))
    return f"{run.benchmark.name} ({marks}). Judged by AI; not clinical advice."
