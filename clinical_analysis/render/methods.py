"""The methods text, from what the logs record."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from clinical_analysis.output.terminal import number
from clinical_analysis.raters.agreement import Agreement
from clinical_analysis.render.publishing import departures, edition
from clinical_analysis.render.wording import interval, join_words, points, span
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.runs import setup
from clinical_analysis.runs.run import Run, join_distinct
from clinical_evals.keys import publishable

_SCORING = {
    "pancan_rubric": "A question's score is its points earned less penalties, floored at zero, as "
    "a percentage of those available. We report the mean, with a 95% Student's t interval.",
    "pico_jury": "An answer has the top rating if it is faithful to its sources and one of them "
    "matches the question's population, intervention, comparator and outcome. We report the "
    "share of such answers, with a 95% Wilson interval.",
}
_EVIDENCE = {
    "resolved": "Jurors read the cited sources as we looked them up, and only one that was read "
    "could match.",
    "as_cited": "Jurors read the sources as each system gave them.",
}
_STATEMENTS = (
    "Every sentence, table row and heading was judged by {judge} against the real text of the "
    "sources that it marks, or else of all that the answer cites (instructions hash {hash}). A "
    "program verified the judge's quotes, and an unread or retracted source bore out nothing. An "
    "answer was confirmed if it had a finding of its own, all its findings and claims were borne "
    "out with all their figures, and it cited no invented source."
)
_CONFIRMED = (
    "The confirmed top rating, which is no part of the benchmark, also needs a finding that is "
    "quoted from the source that most jurors named as matching."
)


def describe_methods(runs: Sequence[Run], board: Leaderboard, check: Agreement | None) -> str:
    """Write the methods text of one leaderboard."""
    is_release = runs[0].provenance.data.is_known_release
    paragraphs = [
        [*_data(runs), *_per_system(runs, _asking)],
        [*_judging(runs), *_per_system(runs, _checks)],
        _statistics(board),
        [*(note.fact for note in board.notes), *_per_system(runs if is_release else [], _protocol)],
        _clinicians(check) if check else ["No clinicians' check of the judging is included."],
    ]
    return "\n\n".join(filter(None, map(" ".join, paragraphs)))


def _per_system(runs: Sequence[Run], describe: Callable[[Run], Iterable[str]]) -> Iterator[str]:
    """Yield each sentence once. One that is true of only some of the runs names them."""
    systems = defaultdict(list)
    for run in runs:
        for text in describe(run):
            systems[text].append(run.system)
    for text, names in systems.items():
        yield text if len(names) == len(runs) else f"For {join_words(names)}: {text}"


def _data(runs: Sequence[Run]) -> Iterator[str]:
    first, data, credit = runs[0], runs[0].provenance.data, runs[0].benchmark.credit
    suite = join_distinct(run.provenance.suite_version for run in runs)
    inspect = join_distinct(run.header.eval.packages.get("inspect_ai", "(unknown)") for run in runs)
    source = "a model-written sample that imitates " * (data.kind == "sample")
    commit = f"commit {data.commit}, " if data.commit else ""
    yield (
        f"With clinical-evals {suite} on Inspect {inspect}, we asked {len(first.asked)} of the "
        f"{data.questions} questions of {source}{first.benchmark.name} ({edition(first)}; {commit}"
        f"content hash {data.sha256[:12]})."
    )
    if credit and data.kind != "sample":
        yield f"It has material from {first.provenance.benchmark} ({credit})."


def _asking(run: Run) -> Iterator[str]:
    if setup.is_saved(run):
        yield "The answers were made elsewhere, and the log does not record how."
    else:
        steps = run.header.plan.steps
        solvers = ", then ".join(f"{s.solver}({_list(publishable(s.params))})" for s in steps)
        yield f"The questions were asked {setup.answering_days(run)} (UTC), through {solvers}."
        if not (tested := setup.tested_model(run)).model.startswith("none/"):
            yield f"The model was {_with_settings(tested)}."
    if run.epochs > 1:
        yield f"Each question's {run.epochs} answers were averaged."
    if run.provenance.private:
        yield "In private mode, text went only to the models named here, and no registry was asked."


def _judging(runs: Sequence[Run]) -> Iterator[str]:
    first, settings = runs[0], runs[0].settings()
    judges = [_with_settings(seat) for seat in setup.judges(first, first.results[0].main.grading)]
    yield (
        f"Each item was decided by {'the majority of ' * bool(judges[1:])}{join_words(judges)}, "
        f"blind to the system's name, in one call per {settings['grading']} (instructions hash "
        f"{settings['instructions']}). Grading ended {max(map(setup.last_grading_day, runs))}."
    )
    yield _SCORING[first.measure.scorer_name]
    if settings["evidence"] in _EVIDENCE:
        yield _EVIDENCE[settings["evidence"]]
    if settings["library"] != "none":
        yield f"Sources in our own library (content hash {settings['library']}) counted as real."


def _checks(run: Run) -> Iterator[str]:
    gradings = setup.gradings(run)
    if (check := gradings.get("citation_check")) and not check.older_rule:
        yield _STATEMENTS.format(judge=join_words(check.judges), hash=check.prompt_hash)
    if run.statement_check:
        yield _CONFIRMED
    if check := gradings.get("fact_check"):
        checkers = join_words([_with_settings(seat) for seat in setup.judges(run, check)])
        searched = f" Of these, {join_words(check.searched)} had web search." * bool(check.searched)
        yield f"A claim was wrong only if every checker said so: {checkers}.{searched}"


def _statistics(board: Leaderboard) -> Iterator[str]:
    yield (
        "An empty answer earned nothing. Where missing grades could move a figure by over two "
        "points, we give its range."
    )
    if tests := sorted({pair.test for pair in board.pairs}):
        yield (
            "Systems were ranked with all that is missing counted against them, and compared "
            f"question by question ({join_words(tests, 'or')}) at 5% with Holm's correction."
        )


def _protocol(run: Run) -> Iterator[str]:
    yield "Unlike in the benchmark's protocol, the judges' instructions were ours."
    yield from (note.fact for note in departures(run))


def _clinicians(check: Agreement) -> Iterator[str]:
    yield "Clinicians graded randomly drawn answers, blind to the systems and the verdicts."
    for place, pair in enumerate(check.of_the_verdicts, 1):
        yield (
            f"Over the {pair.n} items of sheet {place}, the judging had a Cohen's kappa of "
            f"{number(pair.kappa, 2)} (95% interval {span(pair.kappa_low, pair.kappa_high, 2)})."
        )
    yield (
        "Their result for all answers was estimated by prediction-powered inference (Angelopoulos "
        "et al., arXiv:2311.01453), with a 95% interval that allows for skipped answers."
    )
    for system in check.systems:
        if (score := system.corrected_with_empty or system.corrected).n:
            yield f"For {system.system} it was {points(score)} ({interval(score)}; n = {score.n})."


def _with_settings(seat: setup.ModelSetup) -> str:
    settings = _list(seat.settings | seat.arguments)
    return f"{seat.model} ({settings})" if settings else seat.model


def _list(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={json.dumps(v, ensure_ascii=False)}" for name, v in values.items())
