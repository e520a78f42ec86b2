"""A result as Precision Evidence Bench's dataset card asks for it, in Markdown to paste."""

from collections.abc import Iterator

from clinical_analysis.render.publishing.protocol import departures
from clinical_analysis.render.stamp import caveat, edition
from clinical_analysis.render.terminal import number, span
from clinical_analysis.results.standing import Standing
from clinical_analysis.results.statistics.estimate import Estimate
from clinical_analysis.runs import setup
from clinical_analysis.runs.measures import JURY
from clinical_analysis.runs.results import Run
from clinical_evals.scoring.explanation import escape_markdown
from clinical_evals.tasks.provenance import judge_notes


def card_block(run: Run, standing: Standing) -> str | None:
    """The system, the grader and the per-item scores. None for any other questions."""
    data = run.provenance.data
    if run.measure is not JURY or not (data.is_known_release or data.origin == "sample"):
        return None
    marks = [edition(run), data.commit and f"commit {data.commit}", caveat(run)]
    title = f"**{run.benchmark.name}** ({'; '.join(filter(None, marks))})"
    facts = "\n".join(f"- {fact}" for fact in _facts(run, standing))
    table = "\n".join(f"| {' | '.join(row)} |" for row in _items(standing))
    key = (
        "Majority: the share of answers for which most jurors said yes. Fraction that agree: the "
        "share of jurors who said yes, averaged over the answers. Each has its 95% interval, and "
        "n is the number of questions on which it is known. For research; not clinical advice."
    )
    return "\n\n".join([title, facts, table, key])


def _facts(run: Run, standing: Standing) -> Iterator[str]:
    searched = (setup.default_solver_options(run) or {}).get("web_search")
    yield f"System: {_text(run.system)}{', with web search' if searched else ''}"
    if run.model_under_test != run.system:
        yield f"Model or source of the answers: {_text(run.model_under_test)}"
    yield (
        f"Grader: {_text(', '.join(run.judges))}, with one call for each "
        f"{run.settings()['grading']}, run by clinical-evals {run.provenance.suite_version}"
    )
    for note in judge_notes(JURY.role, run.system, run.judges, run.model_under_test):
        yield _text(note.fact)
    for judge, votes in standing.missing_votes.get(JURY.scorer_name, {}).items():
        yield f"Votes missing from {_text(judge)}: {votes.missing} of {votes.asked}"
    for (judge, fallback), given in run.tally().fallback_votes.items():
        yield f"Votes by {_text(fallback)} in place of {_text(judge)}: {len(given)}"
    yield f"Answers graded: {standing.graded} of {standing.planned}"
    yield f"Top rating (faithful, with a full PICO match): {_percent(standing)}"
    if confirmed := standing.confirmed_top_rating:
        yield (
            "Top rating, with its statements confirmed in the sources (an addition of "
            f"clinical-evals): {_percent(confirmed)}"
        )
    unlike = [
        *(departure.fact for departure in departures(run)),
        "The instructions around the five prompts are those of clinical-evals.",
    ]
    yield f"Differences from the card: {' '.join(unlike)}"


def _items(standing: Standing) -> Iterator[tuple[str, str, str]]:
    yield "Rubric item", "Majority", "Fraction that agree"
    yield "---", "---", "---"
    for item, fraction in standing.item_shares.items():
        yield f"`{item}`", _percent(standing.items[item]), _percent(fraction)


def _percent(share: Estimate) -> str:
    if not share.n:
        return "not known"
    interval = span(100 * share.ci_low, 100 * share.ci_high)
    return f"{number(100 * share.mean)}% ({interval}; n = {share.n})"


def _text(name: str) -> str:
    return escape_markdown(name).replace("<", "&lt;")
