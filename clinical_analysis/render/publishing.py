"""A result in its benchmark's own terms: its label, the protocol, published scores and the card."""

from collections.abc import Sequence

from clinical_analysis.render.wording import figure, points
from clinical_analysis.results.leaderboard import Leaderboard, Standing
from clinical_analysis.results.statistics.estimate import Bounded
from clinical_analysis.runs.benchmarks import JURY
from clinical_analysis.runs.run import Run
from clinical_evals.problems import Note
from clinical_evals.scoring.explanation import escape_markdown
from clinical_evals.tasks import protocol
from clinical_evals.tasks.provenance import model_under_test

THIS_REPORT = " (this report)"
"""What follows the name of a run that stands among the published models."""
_QUESTIONS, _T = 282, 1.968  # those of the published scores, and Student's t for a 95% interval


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
    claim = (
        "" if is_own or (run.is_on_benchmark and not run.corrections) else "not a benchmark result"
    )
    return ": ".join(filter(None, [", ".join(r for r in reasons if r), claim])) or None


def stamp(run: Run, board: Leaderboard | None = None) -> str:
    """The label on each figure, table and export. With `board`, the caveat is the leaderboard's."""
    marks = "; ".join(filter(None, [edition(run), board.caveat if board else caveat(run)]))
    return f"{run.benchmark.name} ({marks}). Judged by AI; not clinical advice."


def departures(run: Run) -> list[Note]:
    """Where a run departs from its benchmark's protocol: in its set-up, or in what followed."""
    voters = {vote.judge for result in run.results for v in result.items for vote in v.votes}
    judges = sorted({*run.judges, *voters})  # with any fallback model
    found = protocol.departures(run.benchmark, run.header.eval, run.header.plan, judges)
    if run.missing or any(result.value is None for result in run.answered):
        found.append(protocol.departure("Some answers or grades are missing.", "finish the run"))
    if run.corrections:
        found.append(protocol.departure("People corrected verdicts.", "report the original log"))
    return found


def among_published(runs: Sequence[Run], board: Leaderboard) -> dict[str, Bounded]:
    """The runs that followed the protocol and the authors' models, best first. {} if none did."""
    published = runs[0].benchmark.published
    if not published or not runs[0].provenance.data.is_known_release:
        return {}
    placed = zip(runs, board.standings, strict=True)
    ours = {s.system + THIS_REPORT: s.headline for run, s in placed if not departures(run)}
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
    searched = (protocol.default_solver_options(run.header.plan) or {}).get("web_search")
    confirmed, tested = standing.confirmed_top_rating, model_under_test(run.header.eval)
    facts = [
        f"System: {run.system}{', with web search' if searched else ''}",
        tested != run.system and f"Model: {tested}",
        f"Grader: {', '.join(run.judges)}, with the instructions of clinical-evals "
        f"{run.provenance.suite_version}",
        f"Data: {data.commit or data.sha256[:12]}",
        f"Answers graded: {standing.graded} of {standing.planned}",
        f"Top rating, in % with its 95% interval: {figure(standing.headline)}",
        confirmed and f"And confirmed, an addition of clinical-evals: {figure(confirmed.headline)}",
        *(note.fact for note in standing.caveats),
        *(f"Unlike the card: {note.fact}" for note in departures(run)),
    ]
    rows = [
        f"| `{item}` | {points(standing.items[item])} | {points(share)} | {share.n} |"
        for item, share in standing.item_shares.items()
    ]
    header = ["| Rubric item | Majority % | Jurors who agree % | Questions |", "|---|---|---|---|"]
    listed = [f"- {escape_markdown(fact).replace('<', '&lt;')}" for fact in facts if fact]
    return "\n".join([f"**{stamp(run)}**", "", *listed, "", *header, *rows])
