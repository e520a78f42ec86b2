"""What a run, and later a regrading, write in a log's header about who answered and who judged."""

from collections.abc import Mapping, Sequence

from inspect_ai.log import EvalSpec

from clinical_evals.judging.panel import Role
from clinical_evals.scoring.description import MainScorer
from clinical_evals.tasks.provenance import (
    Data,
    is_benchmark_result,
    is_whole,
    judge_warnings,
    maker,
    system_name,
)
from clinical_evals.undocumented.hooks import add_to_header, show_as_model


def record_system(spec: EvalSpec, system: str) -> None:
    add_to_header(spec, {"system": system})
    if spec.solver == "saved_answers" or (spec.solver and spec.model == "none/none"):
        show_as_model(spec, str(system))


def record_judges(
    spec: EvalSpec, main: MainScorer, data: Data, judges: Mapping[Role, Sequence[str]]
) -> list[str]:
    """Gives the warnings that it recorded."""
    seated = judges[main.role]
    warnings = [*data.warnings, *judge_warnings(main, system_name(spec), seated, maker(spec))]
    recorded = {
        "judges": {role: list(names) for role, names in judges.items()},
        "benchmark_result": is_benchmark_result(data, seated, whole=is_whole(spec)),
        "warnings": warnings,
    }
    add_to_header(spec, recorded)
    return warnings
