"""Where a run departs from its benchmark's own protocol, and what would make it follow."""

from collections.abc import Iterator

from clinical_analysis.runs import setup
from clinical_analysis.runs.measures import JURY
from clinical_analysis.runs.results import Run
from clinical_evals.notes import Note, Severity
from clinical_evals.tasks.benchmark import Published


def _departure(fact: str, remedy: str) -> Note:
    return Note(
        kind="protocol",
        severity=Severity.INFO,
        fact=fact,
        remedy=f"To follow the protocol, {remedy}.",
    )


def departures(run: Run) -> list[Note]:
    """Both benchmarks ask every question as it is written. Their other rules differ."""
    found = [*_in_scope(run), *_in_asking(run)]
    if published := run.benchmark.published:
        found += _from_the_authors(run, published)
    if run.measure is JURY and run.settings()["evidence"] == "resolved":
        found.append(
            _departure(
                "Jurors read the cited sources as we looked them up, not as the system gave them.",
                "add -T evidence=as_cited",
            )
        )
    if run.corrections:
        found.append(_departure("People corrected some verdicts.", "report the uncorrected log"))
    return found


def _in_scope(run: Run) -> Iterator[Note]:
    if (subset := run.provenance.subset) != "all":
        yield _departure(f"Only the {subset} subset was asked.", "leave out -T subset")
    if run.part_asked:
        yield _departure(
            f"Only {run.part_asked} questions were asked.", "leave out --limit and --sample-id"
        )
    if run.missing:
        yield _departure("The run is unfinished.", "finish it with inspect eval-retry")


def _in_asking(run: Run) -> Iterator[Note]:
    if (options := setup.default_solver_options(run)) is not None and options["citations"]:
        yield _departure(
            "A system message of ours came before each question, with advice on how to answer "
            "and cite.",
            "add -T citations=false",
        )


def _from_the_authors(run: Run, published: Published) -> Iterator[Note]:
    """The published scores are of bare models, on one release, by one judge."""
    if (release := run.provenance.data.release) != published.release:
        yield _departure(
            f"The rubric is the release with {release}, not that with {published.release}.",
            "leave out -T data and -T revision",
        )
    if (options := setup.default_solver_options(run)) is None:
        yield _departure(
            "The log does not show that a model was sent the bare question.",
            "leave out --solver, and give --model and -T citations=false",
        )
    elif options["web_search"]:
        yield _departure("The model had web search.", "leave out -T web_search")
    if "system_message" in setup.tested_model(run).settings:
        yield _departure("The model had a system message.", "leave out --system-message")
    votes = (vote for r in run.results for v in r.main.grading.verdicts for vote in v.votes)
    judges = list(dict.fromkeys([*run.judges, *(vote.judge for vote in votes)]))
    if [judge.rpartition("/")[2] for judge in judges] != [published.judge]:
        yield _departure(
            f"It was graded by {' and '.join(judges)}, not by {published.judge} alone.",
            "leave out --model-role grader",
        )
    if run.settings()["grading"] != published.grading:
        yield _departure(
            "Each item had its own judge call, where the authors made one for each question.",
            f"add -T grading={published.grading}",
        )
    if ungraded := sum(result.value is None for result in run.answered):
        yield _departure(
            f"Answers without a grade: {ungraded}.", "grade them with clinical-evals regrade"
        )
