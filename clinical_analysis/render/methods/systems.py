"""The methods text on the systems: how each was asked, and how that fits the protocol."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from clinical_analysis.render.methods.wording import amounts, listed, per_system, with_settings
from clinical_analysis.render.publishing.protocol import departures
from clinical_analysis.results.standing import Standing
from clinical_analysis.runs import setup
from clinical_analysis.runs.results import Run
from clinical_evals.keys import publishable


def system(run: Run, standing: Standing) -> Iterator[str]:
    coverage = _coverage(run, standing)
    if setup.is_saved(run):
        file = Path(publishable(run.header.plan.steps[0].params["path"])).name
        yield (
            f"{run.system} was graded on answers made elsewhere ({coverage}), from {file}; the "
            "log does not record when or how they were made."
        )
    else:
        yield f"{run.system} {_asking(run)} {_when(*setup.answering_days(run))} ({coverage})."
        if not (model := setup.tested_model(run)).model.startswith("none/"):
            yield f"Its model was {with_settings(model)}."
    if used := amounts(standing.usage):
        source = "By that file, an" if setup.is_saved(run) else "Apart from its judging, an"
        yield f"{source} answer took on average {used}."


def protocol(runs: Sequence[Run]) -> Iterator[str]:
    """The departures from the benchmark's protocol. A user's own questions have none."""
    if not runs[0].provenance.data.is_known_release:
        return
    yield "The protocol differed from the benchmark's own as follows."
    yield "The judges' instructions and reply format were those of clinical-evals."
    yield from per_system(runs, lambda run: (departure.fact for departure in departures(run)))


def _coverage(run: Run, standing: Standing) -> str:
    counts = [f"{standing.graded} of {run.planned} graded"]
    if standing.counted != standing.graded:
        counts.append(f"{standing.counted} with a known {run.headline.label.lower()}")
    if confirmed := standing.confirmed_top_rating:
        counts.append(f"{confirmed.counted} with a known confirmed top rating")
    if unanswered := len(run.results) - standing.answered:
        counts.append(f"{unanswered} unanswered")
    if run.missing:
        counts.append(f"{run.missing} not reached, as the run is unfinished")
    if run.epochs > 1:
        counts.append(f"{run.epochs} answers per question, averaged")
    return "; ".join(counts)


def _asking(run: Run) -> str:
    if (options := setup.default_solver_options(run)) is None:
        steps = run.header.plan.steps
        solvers = (f"{step.solver}({listed(publishable(step.params))})" for step in steps)
        return f"answered through the solver {', then '.join(solvers)}"
    asked = "was asked for citations" if options["citations"] else "was given the bare question"
    return f"{asked}, {'with' if options['web_search'] else 'without'} web search,"


def _when(first: date, last: date) -> str:
    return f"on {first} (UTC)" if first == last else f"between {first} and {last} (UTC)"
