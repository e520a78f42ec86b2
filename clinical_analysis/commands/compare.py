"""The paired difference between two runs, and the release gate."""

import math

from clinical_analysis.output.files import OutputFile
from clinical_analysis.render.decision import describe_obstacle, reasons
from clinical_analysis.render.notes import notes_on_comparison
from clinical_analysis.render.record import write_record
from clinical_analysis.render.verdict import verdict
from clinical_analysis.results.comparison import graded_difference
from clinical_analysis.results.contrast import FullContrast, contrast_runs
from clinical_analysis.results.shared_questions import SharedQuestions, share_questions
from clinical_analysis.runs.columns import check_column
from clinical_analysis.runs.reading import Location, read_run
from clinical_analysis.runs.setup import with_distinct_names
from clinical_analysis.runs.usage import read_prices
from clinical_evals.problems import InputError


class NotComparable(InputError):
    exit_code = 1


def compare(
    a: Location,
    b: Location,
    *,
    force: bool = False,
    margin: float | None = None,
    output: Location | None = None,
    by: str | None = None,
    model_cost_config: Location | None = None,
) -> FullContrast:
    """A minus B, on the questions that both were asked.

    Args:
        a: A log, or a folder with one run. In the gate, this is the new build.
        b: The run to set it against.
        force: Compare runs with different settings, which are otherwise refused.
        margin: Add the `gate`, in which A may be at most this many points behind B.
        output: An HTML file for the gate's record.
        by: A column to break the difference down by.
        model_cost_config: A file of prices, as `estimate` takes it.
    """
    if margin is not None and not (math.isfinite(margin) and margin >= 0):
        raise InputError(f"--margin {margin:g}: give the points that A may be behind, such as 2.")
    if output and margin is None:
        raise InputError("--output writes the gate's record. Add --margin, such as --margin 2.")
    record = OutputFile(output, "compare", [".html", ".htm"]) if output else None
    prices = read_prices(model_cost_config)
    runs = with_distinct_names([read_run(a, prices), read_run(b, prices)])
    if margin is not None and runs[0].header.eval.eval_id == runs[1].header.eval.eval_id:
        raise InputError(f"{a} and {b} are one run. Give the new build's log, then the old one's.")
    shared = share_questions(*runs)
    _refuse_the_incomparable(shared, force, is_gated=margin is not None)
    if by:
        check_column(runs, by)
    result = contrast_runs(shared, margin, by)
    words: dict[str, object] = {"verdict": verdict(result), "caveats": notes_on_comparison(shared)}
    if result.gate:
        words["gate"] = result.gate.model_copy(update={"reasons": reasons(result.gate, shared)})
    result = result.model_copy(update=words)
    if record and result.gate:
        with record.writing() as draft:
            write_record(draft, result, result.gate, shared)
    return result


def _refuse_the_incomparable(shared: SharedQuestions, force: bool, is_gated: bool) -> None:
    differing = shared.differing_settings
    if "benchmark" in differing:
        raise NotComparable(
            "These runs are of different benchmarks: {} and {}.".format(*differing["benchmark"])
        )
    if is_gated:
        return
    if differing and not force:
        obstacles = " ".join(describe_obstacle(setting, shared) for setting in differing)
        raise NotComparable(f"{obstacles} Or insist with --force.")
    if not graded_difference(shared.a, shared.b).n:
        logs = f"{shared.a.header.location} and {shared.b.header.location}"
        raise NotComparable(f"No question is graded in both {logs}, so they are not compared.")
