"""The methods text, from what the logs record."""

import itertools
from collections.abc import Iterator, Sequence

from clinical_analysis.raters.agreement import Agreement
from clinical_analysis.render.methods.clinicians import clinicians_check
from clinical_analysis.render.methods.grading import judging, other_checks, scoring, voting
from clinical_analysis.render.methods.systems import protocol, system
from clinical_analysis.results.comparison import Outcome
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.runs.results import Run, join_distinct


def methods(runs: Sequence[Run], board: Leaderboard, check: Agreement | None = None) -> str:
    """`runs` are in the order of the board's standings."""
    placed = list(zip(runs, board.standings, strict=True))
    paragraphs = [
        _data(runs, board),
        (sentence for run, standing in placed for sentence in system(run, standing)),
        itertools.chain(judging(runs), *itertools.starmap(voting, placed)),
        scoring(runs),
        other_checks(runs),
        _statistics(runs, board),
        protocol(runs),
        clinicians_check(check) if check else ["No clinicians' check of the judging is included."],
    ]
    return "\n\n".join(filter(None, map(" ".join, paragraphs)))


def _data(runs: Sequence[Run], board: Leaderboard) -> Iterator[str]:
    first = runs[0]
    data, subset = first.provenance.data, first.provenance.subset
    if not board.benchmark_result:
        yield "This is not a benchmark result."
    suite = join_distinct(run.provenance.suite_version for run in runs)
    inspect = join_distinct(run.header.eval.packages.get("inspect_ai", "(unknown)") for run in runs)
    yield f"We ran clinical-evals {suite}, on Inspect {inspect}, with {_questions(first)}."
    commit = f"commit {data.commit}, " if data.commit else ""
    yield (
        f"The data ({data.release}; {commit}content hash {data.sha256[:12]}) has "
        f"{data.questions} questions."
    )
    if subset != "all":
        yield f"Only its {subset} subset was used."
    if first.part_asked:
        yield f"Only {first.part_asked} questions were asked."
    if drafts := max(standing.draft_items for standing in board.standings):
        yield f"Model-written drafts that nobody had checked made up {drafts} of the rubric items."
    if private := [run.system for run in runs if run.provenance.private]:
        yield (
            f"{' and '.join(private)} ran in private mode: clinical-evals sent text only to the "
            "models named here, used no web search, and looked no source up outside our own "
            "library, if any."
        )


def _questions(run: Run) -> str:
    """Where the questions came from, crediting the benchmark only for what was used."""
    benchmark, data = run.benchmark, run.provenance.data
    if data.origin == "sample":
        return f"its model-written sample, which imitates {benchmark.name}"
    if benchmark.name == run.provenance.benchmark:
        return f"{benchmark.name} ({benchmark.credit})"
    borrowed = f", and material from {run.provenance.benchmark} ({benchmark.credit})"
    return f"the questions in {benchmark.name}{borrowed if benchmark.credit else ''}"


def _statistics(runs: Sequence[Run], board: Leaderboard) -> Iterator[str]:
    yield (
        "Each mean leaves out the unanswered questions, and those whose value an undecided item "
        "could change, and so has its own denominator."
    )
    if any(result.was_edited for run in runs for result in run.results):
        yield "All figures follow from the verdicts; scores edited in Inspect were not used."
    if runs[1:]:
        yield (
            "Systems were ranked by their worst case: the mean over all questions asked, with an "
            "unanswered question as zero and every undecided item counted against the system."
        )
    if tests := sorted({pair.test for pair in board.pairs if pair.n}):
        named = " or ".join(test if test[0].isupper() else f"the {test}" for test in tests)
        yield (
            f"Pairs of systems were compared question by question, with unanswered ones as zero, "
            f"by {named}, at 5% after Holm's correction."
        )
    for pair in board.pairs:
        if pair.outcome is Outcome.UNDECIDED:
            yield f"{pair.a} and {pair.b} could not be compared, for lack of grades."
