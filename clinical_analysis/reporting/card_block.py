"""What Precision Evidence Bench's card asks to be told of a result, as Markdown to paste."""

from collections.abc import Iterator

from clinical_analysis.logs.measures import JURY
from clinical_analysis.logs.results import Run
from clinical_analysis.output.terminal import number, span
from clinical_analysis.reporting.notes import caveat
from clinical_analysis.reporting.protocol import departures
from clinical_analysis.reporting.standing import Standing
from clinical_analysis.reporting.summary import Mean, mean_of
from clinical_evals.scoring.explanation import escaped


def card_block(run: Run, standing: Standing) -> str | None:
    """The system, the grader and the per-item scores. None for any other questions."""
    data = run.provenance.data
    if run.measure is not JURY or not (data.is_known_release or data.origin == "sample"):
        return None
    marks = [data.release, data.commit and f"commit {data.commit}", caveat(run)]
    title = f"**{run.benchmark.name}** ({'; '.join(filter(None, marks))})"
    facts = "\n".join(f"- {fact}" for fact in _facts(run, standing))
    table = "\n".join(f"| {' | '.join(row)} |" for row in _items(run, standing))
    key = (
        "Majority: the share of answers for which most jurors said yes. Fraction that agree: the "
        "share of jurors who said yes, averaged over the answers. Each has its 95% interval, and "
        "n is the number of questions on which it is known. For research; not clinical advice."
    )
    return "\n\n".join([title, facts, table, key])


def _facts(run: Run, standing: Standing) -> Iterator[str]:
    yield f"System: {_text(run.system)}"
    if run.maker != run.system:
        yield f"Model or source of the answers: {_text(run.maker)}"
    yield (
        f"Grader: {_text(', '.join(run.judges))}, with one call for each "
        f"{run.settings()['grading']}, run by clinical-evals {run.provenance.suite_version}"
    )
    yield f"Answers graded: {standing.graded_by()}"
    yield f"Top rating (faithful, with a full PICO match): {_percent(standing)}"
    unlike = [
        *(departure.what for departure in departures(run)),
        "The instructions around the five prompts are those of clinical-evals.",
    ]
    yield f"Differences from the card: {' '.join(unlike)}"


def _items(run: Run, standing: Standing) -> Iterator[tuple[str, str, str]]:
    yield "Rubric item", "Majority", "Fraction that agree"
    yield "---", "---", "---"
    for item in JURY.items:
        fraction = mean_of(run.by_question(f"{item}_share"))
        yield f"`{item}`", _percent(standing.items[item]), _percent(fraction)


def _percent(share: Mean) -> str:
    if not share.n:
        return "not known"
    interval = span(100 * share.ci_low, 100 * share.ci_high)
    return f"{number(100 * share.mean)}% ({interval}; n = {share.n})"


def _text(name: str) -> str:
    return escaped(name).replace("<", "&lt;")
