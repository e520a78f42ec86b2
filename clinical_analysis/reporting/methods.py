"""A methods paragraph from what the logs record, and the authors' scores for reference."""

from collections.abc import Callable, Sequence

from clinical_analysis.logs.runs import Run


def differences_from_published(runs: Sequence[Run]) -> list[str] | None:
    """How these runs' protocol differs from the authors', or None if their scores do not apply."""
    first, published = runs[0], runs[0].benchmark.published
    whole_release = first.provenance.subset == "all" and first.provenance.data.release
    if not published or published.release != whole_release:
        return None
    differences = ["The judge's instructions are this suite's own, not the authors'."]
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


def methods(runs: Sequence[Run]) -> str:
    first = runs[0]
    data, settings = first.provenance.data, first.settings()

    def each(describe: Callable[[Run], str]) -> str:
        return " and ".join(sorted({describe(run) for run in runs}))

    commit = f"commit {data.commit}, " if data.commit else ""
    unit = "item" if settings["grading"] == "item" else "question"
    subset = first.provenance.subset
    judges = ", ".join(first.judges)
    sentences = [
        "" if first.is_benchmark_result else "This is not a benchmark result.",
        f"We used the {first.benchmark.name} task ({first.benchmark.credit}) of clinical-evals "
        f"{each(lambda run: run.provenance.suite_version)} on Inspect "
        f"{each(lambda run: run.header.eval.packages.get('inspect_ai', '(unknown)'))}.",
        f"The data ({data.release}; {commit}content hash {data.sha256[:12]}) has "
        f"{data.questions} questions.",
        "" if subset == "all" else f"Only its {subset} subset was used.",
        *map(_coverage, runs),
        f"The majority of a panel ({judges}) decided each item"
        if first.judges[1:]
        else f"{judges} decided each item",
    ]
    sentences[-1] += (
        f", in one call per {unit} and without being told the system's name "
        f"(instructions hash {settings['instructions']})."
    )
    sentences.append(first.scorer.methods())
    checked = filter(None, (result.having("has_error") for run in runs for result in run.results))
    if checkers := sorted({", ".join(scored.grading.judges) for scored in checked}):
        sentences.append(
            f"A claim counted as a factual error only if all of {' or all of '.join(checkers)} "
            "judged it wrong."
        )
    sentences.append(
        "Unanswered questions, and those whose result an undecided item could change, were left "
        "out of the means."
    )
    if runs[1:]:
        sentences.append("Systems were compared by paired t tests with Holm's correction at 5%.")
    return " ".join(filter(None, sentences))


def _is_bare(run: Run) -> bool:
    steps = [(step.solver, step.params) for step in run.header.plan.steps]
    return steps == [("cited_answer", {"citations": False, "web_search": False})]


def _asking(run: Run) -> str:
    solvers = {step.solver: step.params for step in run.header.plan.steps}
    if "saved_answers" in solvers:
        return "was graded on answers made elsewhere"
    if list(solvers) != ["cited_answer"]:
        return f"answered through the solver {', '.join(solvers)}"
    options = solvers["cited_answer"]
    asked = (
        "was asked for citations"
        if options.get("citations", True)
        else "was given the bare question"
    )
    return f"{asked}, with web search" if options.get("web_search") else asked


def _coverage(run: Run) -> str:
    epochs = run.header.eval.config.epochs or 1
    graded = sum(result.main.values["graded"] == 1 for result in run.results)
    repeats = f"; {epochs} answers per question, averaged" if epochs > 1 else ""
    return f"{run.system} {_asking(run)} ({graded} of {run.planned} graded{repeats})."
