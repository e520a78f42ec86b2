"""Where a run's set-up departs from its benchmark's own protocol, and what would make it follow."""

from collections.abc import Iterator, Sequence

from inspect_ai.log import EvalPlan, EvalSpec
from pydantic import TypeAdapter

from clinical_evals.problems import Note, Severity
from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.provenance import is_whole, provenance_of


def departures(
    benchmark: Benchmark, spec: EvalSpec, plan: EvalPlan, judges: Sequence[str]
) -> list[Note]:
    """One note for each difference. `judges` are the main scorer's."""
    return [departure(*each) for each in _differences(benchmark, spec, plan, judges)]


def _differences(
    benchmark: Benchmark, spec: EvalSpec, plan: EvalPlan, judges: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Yield each difference with the option that would remove it."""
    provenance, solver = provenance_of(spec), default_solver_options(plan)
    settings = provenance.settings[provenance.scorer]
    if provenance.subset != "all":
        yield f"Only the {provenance.subset} subset is asked.", "leave out -T subset"
    if not is_whole(spec):
        yield "Only some of the questions are asked.", "leave out --limit and --sample-id"
    if solver and solver["citations"]:
        yield "A system message of ours asks for citations.", "add -T citations=false"
    if settings.evidence == "resolved":
        yield "Jurors read the sources as we look them up.", "add -T evidence=as_cited"
    if not (published := benchmark.published):
        return

    # The published scores are of bare models, on one release, by one judge.
    if provenance.data.release != published.release:
        yield f"The rubric is not that with {published.release}.", "leave out -T data and revision"
    if solver is None:
        yield "The answers come from a solver, not a bare model.", "leave out --solver"
    elif solver["web_search"]:
        yield "The model has web search.", "leave out -T web_search"
    if spec.model_generate_config.system_message or plan.config.system_message:
        yield "The model has a system message.", "leave out --system-message"
    if [judge.rpartition("/")[2] for judge in judges] != [published.judge]:
        yield f"The judge is not {published.judge} alone.", "leave out --model-role grader"
    if settings.grading != published.grading:
        yield "Each item has its own judge call.", f"add -T grading={published.grading}"


def departure(fact: str, option: str) -> Note:
    return Note(kind="protocol", severity=Severity.INFO, fact=fact, remedy=option)


def summarise_departures(benchmark: Benchmark, found: Sequence[Note]) -> str:
    """Say in one message whether a run follows the protocol."""
    if not found:
        return f"This run follows the protocol of {benchmark.name}."
    listed = "".join(f"\n- {note.fact} To follow it, {note.remedy}." for note in found)
    return f"This run departs from the protocol of {benchmark.name}:{listed}"


def default_solver_options(plan: EvalPlan) -> dict[str, bool] | None:
    """The default solver's `citations` and `web_search`, or None if another solver answers."""
    if [step.solver for step in plan.steps] != ["cited_answer"]:
        return None
    options = {"citations": True, "web_search": False} | plan.steps[0].params
    return TypeAdapter(dict[str, bool]).validate_python(options)
