"""A result in its benchmark's own terms: the protocol, the published scores and the card."""

from collections.abc import Iterator, Sequence

from clinical_analysis.render.stamp import stamp
from clinical_analysis.render.terminal import points
from clinical_analysis.render.wording import figure
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.standing import Standing
from clinical_analysis.results.statistics.estimate import Bounded
from clinical_analysis.runs import setup
from clinical_analysis.runs.measures import JURY
from clinical_analysis.runs.results import Run
from clinical_evals.scoring.explanation import escape_markdown

OURS = "{} (this report)"
"""The name of a run among the published models."""
_QUESTIONS, _T = 282, 1.968  # those of the published scores, and Student's t for a 95% interval


def departures(run: Run) -> dict[str, str]:
    """Each way in which a run departs from its benchmark's protocol, with what would mend it."""
    options, settings = setup.default_solver_options(run), run.settings()
    is_part = run.part_asked or run.provenance.subset != "all"
    found = {
        ("Only some of the questions were asked.", "ask them all"): is_part,
        ("The run is unfinished.", "finish it with inspect eval-retry"): run.missing,
        ("People corrected some verdicts.", "report the uncorrected log"): run.corrections,
        (
            "A system message of ours advised how to answer and cite.",
            "add -T citations=false",
        ): options and options["citations"],
        (
            "Jurors read the cited sources as we looked them up, not as the system gave them.",
            "add -T evidence=as_cited",
        ): settings["evidence"] == "resolved",
    }
    return dict([*(pair for pair, holds in found.items() if holds), *_from_published(run)])


def _from_published(run: Run) -> Iterator[tuple[str, str]]:
    """The published scores are of bare models, on one release, by one judge."""
    if not (published := run.benchmark.published):
        return
    if run.provenance.data.release != published.release:
        yield f"The rubric is not that with {published.release}.", "leave out -T data and revision"
    if (options := setup.default_solver_options(run)) is None:
        yield "The log does not show that a model got the bare question.", "leave out --solver"
    elif options["web_search"]:
        yield "The model had web search.", "leave out -T web_search"
    if "system_message" in setup.tested_model(run).settings:
        yield "The model had a system message.", "leave out --system-message"
    voters = {vote.judge for result in run.results for v in result.items for vote in v.votes}
    if {judge.rpartition("/")[2] for judge in (*run.judges, *voters)} != {published.judge}:
        yield f"It was not graded by {published.judge} alone.", "leave out --model-role grader"
    if run.settings()["grading"] != published.grading:
        yield "Each item had its own judge call.", f"add -T grading={published.grading}"
    if any(result.value is None for result in run.answered):
        yield "Some answers have no grade.", "grade them with clinical-evals regrade"


def among_published(runs: Sequence[Run], board: Leaderboard) -> dict[str, Bounded]:
    """The runs that followed the protocol and the authors' models, best first. {} if none did."""
    published = runs[0].benchmark.published
    if not published or not runs[0].provenance.data.is_known_release:
        return {}
    placed = zip(runs, board.standings, strict=True)
    ours = {OURS.format(s.system): s.headline for run, s in placed if not departures(run)}
    theirs = {
        model: Bounded(
            n=_QUESTIONS,
            mean=mean,
            stderr=stderr,
            ci_low=mean - _T * stderr,
            ci_high=mean + _T * stderr,
            worst_case=mean,
            best_case=mean,
        )
        for model, (mean, stderr) in published.scores.items()
    }
    return dict(sorted((ours | theirs).items(), key=lambda e: -e[1].worst_case)) if ours else {}


def card_block(run: Run, standing: Standing) -> str | None:
    """A result as Precision's dataset card asks for it, in Markdown. None for other questions."""
    data = run.provenance.data
    if run.measure is not JURY or data.kind not in ("release", "sample"):
        return None
    searched = (setup.default_solver_options(run) or {}).get("web_search")
    confirmed = standing.confirmed_top_rating
    facts = [
        f"System: {run.system} ({run.model_under_test}{', with web search' if searched else ''})",
        f"Grader: {', '.join(run.judges)}, with the instructions of clinical-evals "
        f"{run.provenance.suite_version}",
        f"Data: {data.commit or data.sha256[:12]}",
        f"Answers graded: {standing.graded} of {standing.planned}",
        f"Top rating, in % with its 95% interval: {figure(standing.headline)}",
        confirmed and f"And confirmed, an addition of clinical-evals: {figure(confirmed.headline)}",
        *(note.fact for note in standing.caveats),
        *(f"Unlike the card: {fact}" for fact in departures(run)),
    ]
    rows = [
        f"| `{item}` | {points(standing.items[item])} | {points(share)} | {share.n} |"
        for item, share in standing.item_shares.items()
    ]
    header = ["| Rubric item | Majority % | Jurors who agree % | Questions |", "|---|---|---|---|"]
    listed = [f"- {escape_markdown(fact).replace('<', '&lt;')}" for fact in facts if fact]
    return "\n".join([f"**{stamp(run)}**", "", *listed, "", *header, *rows])
