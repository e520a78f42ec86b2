"""What a log records about its run, in the task's metadata."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from inspect_ai.log import EvalSpec
from pydantic import Field

from clinical_evals.judging.panel import provider
from clinical_evals.judging.verdicts import Evidence, GradingMode
from clinical_evals.records import Record
from clinical_evals.scoring.description import MainScorer
from clinical_evals.scoring.stored import FORMAT, Format

# What the loaders call data that is not a benchmark as its authors released it.
_NO_RELEASE = {
    *("sample", "custom rubric"),
    *("unofficial rubric", "local rubric", "own questions, official rubric"),
}


class Data(Record):
    origin: str
    """A Hub repository, a path, or "sample"."""
    commit: str | None = None
    release: str
    questions: int
    items: int
    sha256: str
    warnings: tuple[str, ...] = ()

    @property
    def is_known_release(self) -> bool:
        return self.release not in _NO_RELEASE


class Provenance(Record):
    format: Format = FORMAT
    suite_version: str = Field(default_factory=lambda: version("clinical-evals"))
    benchmark: str
    # With these, a log of a benchmark that is not installed can still be analysed.
    credit: str = ""
    licence: str = ""
    scorer: str = ""
    data: Data
    instructions: str
    grading: GradingMode
    evidence: Evidence | None = None
    library: str | None = None
    citations: bool = True
    subset: str = "all"
    # The rest is filled in when the run starts, since only then are the models known.
    system: str | None = None
    saved_as: str | None = None
    """The system's name in its file of saved answers."""
    judges: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    benchmark_result: bool = False
    warnings: tuple[str, ...] = ()


def system_name(spec: EvalSpec) -> str:
    """`--metadata system=NAME`, or the saved answers' name, or the model and its solver."""
    options = spec.solver_args or {}
    if given := (spec.metadata or {}).get("system"):
        return str(given)
    if spec.solver == "saved_answers":
        return str(options.get("system") or Path(options["path"]).stem)
    if spec.solver in (None, "cited_answer"):
        return spec.model
    solver = Path(str(spec.solver).rpartition("@")[2]).stem
    return solver if spec.model == "none/none" else f"{spec.model} + {solver}"


def maker(spec: EvalSpec) -> str:
    """The model under test, whatever the run is called. Saved answers have only their name."""
    if spec.solver == "saved_answers":
        named = (spec.metadata or {}).get("saved_as") or (spec.solver_args or {}).get("system")
        return str(named or system_name(spec))
    return system_name(spec) if spec.model.startswith("none/") else spec.model


def is_whole(spec: EvalSpec) -> bool:
    """False if `--limit` or `--sample-id` left out some of the task's questions."""
    return len(spec.dataset.sample_ids or []) == spec.dataset.samples


def is_benchmark_result(data: Data, judges: Sequence[str], whole: bool = True) -> bool:
    """A known release, in full or as a named subset, before real judges."""
    recorded = any(judge.startswith("mockllm/") for judge in judges)
    return data.is_known_release and whole and not recorded


def same_provider(model: str, judges: Sequence[str]) -> list[str]:
    return [judge for judge in judges if provider(judge) == provider(model)]


def judge_warnings(
    scorer: MainScorer, system: str, judges: Sequence[str], maker: str | None = None
) -> list[str]:
    warnings = [
        f"The judge {judge} is from the same provider as {system}, and may favour it."
        for judge in same_provider(maker or system, judges)
    ]
    providers = len({provider(judge) for judge in judges})
    if providers < scorer.providers:
        warnings.append(f"The jury has fewer than three providers ({providers}).")
    return warnings
