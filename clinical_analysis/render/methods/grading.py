"""The methods text on the judges, the scores and the other checks."""

import math
from collections.abc import Iterator, Sequence

from clinical_analysis.render.methods.wording import amounts, per_system, with_settings
from clinical_analysis.render.terminal import number
from clinical_analysis.results.standing import Standing
from clinical_analysis.runs import setup
from clinical_analysis.runs.measures import RUBRIC
from clinical_analysis.runs.results import Run
from clinical_evals.judging.panel import model_name
from clinical_evals.scoring.stored import Grading
from clinical_evals.tasks.provenance import same_provider


def judging(runs: Sequence[Run]) -> Iterator[str]:
    first = runs[0]
    settings = first.settings()
    seats = setup.judges(first, first.results[0].main.grading)
    judges = ", ".join(map(with_settings, seats))
    yield f"The judges were {judges}." if seats[1:] else f"The judge was {judges}."
    yield (
        f"{'Their majority' if seats[1:] else 'It'} decided each item, in one call per "
        f"{settings['grading']} and without being told the system's name (instructions hash "
        f"{settings['instructions']})."
    )
    for run in runs:
        yield from _conflicts_of_interest(run)
    yield f"Grading ended on {max(map(setup.last_grading_day, runs))} (UTC)."


def voting(run: Run, standing: Standing) -> Iterator[str]:
    """One system's missing, fallback and overruled votes, and the judging's usage."""
    for scorer, judges in standing.missing_votes.items():
        check = "" if scorer == run.measure.scorer_name else f" in the {scorer.replace('_', ' ')}"
        for judge, votes in judges.items():
            yield (
                f"On {run.system}, {judge} failed to give {votes.missing} of its {votes.asked} "
                f"votes{check}."
            )
    for (judge, fallback), votes_given in run.tally().fallback_votes.items():
        yield (
            f"On {run.system}, the fallback model {fallback} gave {len(votes_given)} of the votes, "
            f"where {judge} refused."
        )
    if not math.isnan(unanimous := standing.juror_agreement["unanimous"]):
        yield (
            f"On {run.system}, the judges were unanimous on {number(100 * unanimous)}% of the "
            "items on which all of them voted."
        )
    if corrected := standing.corrected_verdicts:
        yield f"On {run.system}, people overruled {corrected} of the verdicts afterwards."
    if used := amounts(standing.judging):
        yield f"Judging {run.system} took {used} in all."


def scoring(runs: Sequence[Run]) -> Iterator[str]:
    first = runs[0]
    if first.measure is RUBRIC:
        yield (
            "A question's score is its points earned less penalties, floored at zero, as a "
            "percentage of the points available. We report the mean over questions with a 95% "
            "Student's t interval."
        )
    else:
        where = " only in our own library" if first.settings()["private"] == "yes" else ""
        yield (
            f"Cited sources were looked up{where}, and jurors read each one's abstract and the "
            "passages that bore most on the question. Only a source that was read could match."
            if first.settings()["evidence"] == "resolved"
            else "Sources were not looked up; jurors saw them as each system gave them."
        )
        if any(v.rule for run in runs for r in run.results for v in r.main.grading.verdicts):
            yield "Where no cited source could be read, the match items failed by rule."
        yield (
            "The headline, the top rating, is the share of answers that were faithful to their "
            "sources and had one source matching the full population, intervention, comparator "
            "and outcome, with a 95% Wilson interval."
        )
    if (library := first.settings()["library"]) != "none":
        yield (
            f"Sources found in a library of our own documents (content hash {library}) counted as "
            "verified, and were judged by its text."
        )


def other_checks(runs: Sequence[Run]) -> Iterator[str]:
    def of_run(run: Run) -> Iterator[str]:
        gradings = setup.gradings(run)
        if grading := gradings.get("citation_check"):
            yield " ".join(_citations(run, grading))
        if grading := gradings.get("fact_check"):
            yield " ".join(_facts(run, grading))

    return per_system(runs, of_run)


def _conflicts_of_interest(run: Run) -> Iterator[str]:
    judges = (judge for grading in setup.gradings(run).values() for judge in grading.judges)
    for judge in same_provider(run.model_under_test, list(dict.fromkeys(map(model_name, judges)))):
        if judge == run.model_under_test:
            yield f"The model under test, {judge}, was itself a judge of its own answers."
        else:
            yield f"The judge {judge} is from the same provider as {run.system}."


def _citations(run: Run, grading: Grading) -> Iterator[str]:
    judge = ", ".join(grading.judges)
    if grading.older_rule:
        yield (
            f"Citations were looked up, and {judge} judged whether each source supported what it "
            "was cited for."
        )
        return
    yield (
        "Each sentence or table row that cited a source which could be read was a statement. "
        f"Against the source's own text, {judge} rated each as fully, partly or not supported, or "
        "as contradicted, and said whether it answered the question (instructions hash "
        f"{grading.prompt_hash}). Figures could be rounded, or derived by arithmetic. Any rating "
        "but no support needed quotes that a program found in a cited source, and was otherwise "
        "undecided. An answer was confirmed if at least one statement answered the question, all "
        "that did were fully supported, and none was contradicted. An unconfirmed figure may be "
        "in a part of a paper that could not be read."
    )
    if run.measure is not RUBRIC:
        yield (
            "The confirmed top rating is the share of answers that had the top rating and were "
            "confirmed. It is an addition of clinical-evals, and no part of the benchmark."
        )


def _facts(run: Run, grading: Grading) -> Iterator[str]:
    checkers = ", ".join(map(with_settings, setup.judges(run, grading)))
    yield f"A claim was a factual error only if every checker judged it wrong: {checkers}."
    if grading.searched:
        yield f"Of these, {', '.join(grading.searched)} had web search."
    else:
        yield "None of them had web search."
