"""The methods text from what the logs record, and the authors' scores for reference."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path

from clinical_analysis.clinicians.agreement import Agreement
from clinical_analysis.logs import setup
from clinical_analysis.logs.measures import RUBRIC
from clinical_analysis.logs.results import Run
from clinical_analysis.reporting.gaps import with_unanswered_as_zero
from clinical_analysis.reporting.methods_of_check import clinicians_check
from clinical_evals.keys import publishable
from clinical_evals.tasks.provenance import is_whole


def differences_from_published(runs: Sequence[Run]) -> list[str] | None:
    """How these runs' protocol differs from the authors', or None if their scores do not apply."""
    first, published = runs[0], runs[0].benchmark.published
    whole_release = first.provenance.subset == "all" and first.provenance.data.release
    if not published or published.release != whole_release:
        return None
    differences = ["The judge's instructions are this suite's own, not the authors'."]
    if not is_whole(spec := first.header.eval):
        differences.append(
            f"Only {len(first.asked)} of {spec.dataset.samples} questions were asked."
        )
    if [judge.rpartition("/")[2] for judge in first.judges] != [published.judge]:
        differences.append(f"The judge was {', '.join(first.judges)}, not {published.judge}.")
    if first.settings()["grading"] != published.grading:
        differences.append("Each item had its own judge call; the authors used one per question.")
    if prompted := [run.system for run in runs if not _is_bare(run)]:
        differences.append(
            "The authors sent the bare question. "
            f"The logs do not show that for {', '.join(prompted)}."
        )
    return differences


def methods(runs: Sequence[Run], check: Agreement | None = None) -> str:
    """Paragraphs on the data, the systems, the grading, the statistics and the clinicians."""
    paragraphs = [
        _data(runs),
        (sentence for run in runs for sentence in _system(run)),
        _grading(runs),
        _statistics(runs),
        clinicians_check(check) if check else ["No clinicians' check of the judging is included."],
    ]
    return "\n\n".join(" ".join(sentences) for sentences in paragraphs)


def _data(runs: Sequence[Run]) -> Iterator[str]:
    first = runs[0]
    data, subset = first.provenance.data, first.provenance.subset
    if not all(run.is_benchmark_result for run in runs) or all(run.missing for run in runs):
        yield "This is not a benchmark result."
    suite = _each(run.provenance.suite_version for run in runs)
    inspect = _each(run.header.eval.packages.get("inspect_ai", "(unknown)") for run in runs)
    yield (
        f"We used the {first.benchmark.name} task ({first.benchmark.credit}) of clinical-evals "
        f"{suite} on Inspect {inspect}."
    )
    commit = f"commit {data.commit}, " if data.commit else ""
    yield (
        f"The data ({data.release}; {commit}content hash {data.sha256[:12]}) has "
        f"{data.questions} questions."
    )
    if subset != "all":
        yield f"Only its {subset} subset was used."
    if not is_whole(spec := first.header.eval):
        yield f"Only {len(first.asked)} of {spec.dataset.samples} questions were asked."


def _system(run: Run) -> Iterator[str]:
    graded = sum(result.main.values["graded"] == 1 for result in run.results)
    unanswered = sum(not result.answer for result in run.results)
    counts = [f"{graded} of {run.planned} graded"]
    if unanswered:
        counts.append(f"{unanswered} unanswered")
    if run.missing:
        counts.append(f"{run.missing} not reached, as the run is unfinished")
    if run.epochs > 1:
        counts.append(f"{run.epochs} answers per question, averaged")
    coverage = "; ".join(counts)
    if setup.is_saved(run):
        file = Path(publishable(run.header.plan.steps[0].params["path"])).name
        yield (
            f"{run.system} was graded on answers made elsewhere ({coverage}), from {file}; the log "
            "does not record when or how they were made."
        )
        return
    yield f"{run.system} {_asking(run)} {_when(*setup.answering_days(run))} ({coverage})."
    if not (model := setup.tested_model(run)).model.startswith("none/"):
        yield f"Its model was {_seat(model)}."


def _is_bare(run: Run) -> bool:
    steps = [(step.solver, step.params) for step in run.header.plan.steps]
    return steps == [("cited_answer", {"citations": False, "web_search": False})]


def _asking(run: Run) -> str:
    steps = run.header.plan.steps
    if [step.solver for step in steps] != ["cited_answer"]:
        solvers = (f"{step.solver}({_listed(publishable(step.params))})" for step in steps)
        return f"answered through the solver {', then '.join(solvers)}"
    options = steps[0].params
    citations = options.get("citations", True)
    asked = "was asked for citations" if citations else "was given the bare question"
    return f"{asked}, {'with' if options.get('web_search') else 'without'} web search,"


def _grading(runs: Sequence[Run]) -> Iterator[str]:
    first = runs[0]
    settings = first.settings()
    seats = setup.judges(first, first.results[0].main.grading)
    judges = ", ".join(map(_seat, seats))
    unit = "item" if settings["grading"] == "item" else "question"
    yield f"The judges were {judges}." if seats[1:] else f"The judge was {judges}."
    yield (
        f"{'Their majority' if seats[1:] else 'It'} decided each item, in one call per {unit} and "
        f"without being told the system's name (instructions hash {settings['instructions']})."
    )
    yield f"Grading ended on {max(map(setup.last_grading_day, runs))} (UTC)."
    if any(v.rule for run in runs for r in run.results for v in r.main.grading.verdicts):
        yield "Where no cited source could be read, the match items failed by rule, with no vote."
    if settings["library"] != "none":
        yield (
            f"Sources found in a library of our own documents (content hash {settings['library']}) "
            "counted as verified, and were judged by its text."
        )
    yield _scoring(first)
    yield from dict.fromkeys(sentence for run in runs for sentence in _other_checks(run))


def _scoring(run: Run) -> str:
    if run.measure is RUBRIC:
        return (
            "A question's score is its points earned less penalties, floored at zero, as a "
            "percentage of the points available. We report the mean over questions with a 95% "
            "Student's t interval."
        )
    sources = (
        "Cited sources were looked up, and jurors read each one's abstract and the passages "
        "that bore most on the question. Only a source whose record was read could match."
        if run.settings()["evidence"] == "resolved"
        else "Sources were not looked up; jurors saw them as each system gave them."
    )
    return (
        f"{sources} The headline is the share of answers that were faithful to their sources "
        "and had one source matching the full population, intervention, comparator and "
        "outcome, with a 95% Wilson interval."
    )


def _other_checks(run: Run) -> Iterator[str]:
    if cited := next(filter(None, (result.having("cited") for result in run.results)), None):
        yield (
            f"Citations were looked up, and {', '.join(cited.grading.judges)} judged whether each "
            "source supported what it was cited for."
        )
    if facts := next(filter(None, (result.having("has_error") for result in run.results)), None):
        checked = facts.grading
        checkers = ", ".join(map(_seat, setup.judges(run, checked)))
        yield f"A claim was a factual error only if every checker judged it wrong: {checkers}."
        if checked.judge_settings is None:
            yield "The log does not record which checkers had web search."
        elif checked.searched:
            yield f"Of these, {', '.join(checked.searched)} had web search."
        else:
            yield "None of them had web search."


def _statistics(runs: Sequence[Run]) -> Iterator[str]:
    yield (
        "Unanswered questions, and those whose result an undecided item could change, were left "
        "out of the means."
    )
    if runs[1:]:
        yield (
            "Systems were ranked by their worst case: the mean over all questions asked, with an "
            "unanswered question as zero and every undecided item counted against the system."
        )
    gaps = (with_unanswered_as_zero(a, b) for a, b in itertools.combinations(runs, 2))
    if tests := sorted({gap.test for gap in gaps if gap.n}):
        named = " or ".join(test if test[0].isupper() else f"the {test}" for test in tests)
        yield (
            f"Pairs of systems were compared question by question, with unanswered ones as zero, "
            f"by {named}, at 5% after Holm's correction."
        )


def _seat(seat: setup.Seat) -> str:
    settings = _listed(seat.settings | seat.arguments)
    return f"{seat.model} ({settings or 'default settings'})"


def _listed(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={json.dumps(v, ensure_ascii=False)}" for name, v in values.items())


def _when(first: date, last: date) -> str:
    return f"on {first} (UTC)" if first == last else f"between {first} and {last} (UTC)"


def _each(values: Iterable[str]) -> str:
    return " and ".join(sorted(set(values)))
