"""A methods paragraph from what the logs record, and the authors' scores for reference."""

from collections.abc import Callable, Sequence

from clinical_analysis.logs.runs import Run
from pancanbench_task.dataset import CURRENT_RELEASE

# Mean and standard error, from Zhao et al.'s Analysis/figure4/expected_results.json at commit
# 14b4656 of github.com/YiminZhao97/PanCanBench.
PUBLISHED = {
    "o3": (82.19, 0.84),
    "grok-4-latest": (81.59, 0.83),
    "gpt-5": (78.67, 0.95),
    "gemini-2.5-flash": (75.54, 0.95),
    "o4-mini": (72.39, 1.00),
    "gemini-2.5-pro": (71.86, 0.98),
    "gemma-3-27b-it": (70.49, 1.01),
    "gemma-3-12b-it": (70.22, 1.00),
    "gpt-4.1": (69.87, 1.04),
    "olmo-3-32b-think": (68.58, 1.04),
    "qwen3-32b": (66.24, 1.08),
    "olmo-3.1-32b-instruct": (62.88, 1.11),
    "qwen3-8b": (60.99, 1.10),
    "qwen3-14b": (59.72, 1.09),
    "claude-opus-4-1": (54.97, 1.21),
    "claude-sonnet-4-5": (54.69, 1.20),
    "claude-opus-4": (54.20, 1.17),
    "llama-3.1-70b-instruct": (53.00, 1.10),
    "gpt-4o": (52.71, 1.20),
    "claude-sonnet-4": (52.11, 1.19),
    "claude-haiku-4-5": (51.70, 1.23),
    "llama-3.1-8b-instruct": (48.61, 1.20),
}
_THEIR_JUDGE = "claude-opus-5"


def differences_from_published(runs: Sequence[Run]) -> list[str] | None:
    """How these runs' protocol differs from the authors', or None if their scores do not apply."""
    first = runs[0]
    if first.provenance.data.release != CURRENT_RELEASE or first.provenance.subset != "all":
        return None
    differences = ["The judge's instructions are this suite's own, not the authors'."]
    if [judge.rpartition("/")[2] for judge in first.judges] != [_THEIR_JUDGE]:
        differences.append(f"The judge was {', '.join(first.judges)}, not {_THEIR_JUDGE}.")
    if first.settings()["grading"] != "question":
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

    credit = "Atropos Health, 2026" if first.has_jury else "Zhao et al., 2026, arXiv:2603.01343"
    commit = f"commit {data.commit}, " if data.commit else ""
    unit = "item" if settings["grading"] == "item" else "question"
    judges = ", ".join(first.judges)
    sentences = [
        "" if first.is_benchmark_result else "This is not a benchmark result.",
        f"We used the {first.provenance.benchmark} task ({credit}) of clinical-evals "
        f"{each(lambda run: run.provenance.suite_version)} on Inspect "
        f"{each(lambda run: run.header.eval.packages.get('inspect_ai', '(unknown)'))}.",
        f"The data ({data.release}; {commit}content hash {data.sha256[:12]}) has "
        f"{data.questions} questions.",
        "Only those whose rubrics ask for sources were used." * (first.provenance.subset != "all"),
        *map(_coverage, runs),
        f"The majority of a panel ({judges}) decided each item"
        if first.judges[1:]
        else f"{judges} decided each item",
    ]
    sentences[-1] += (
        f", in one call per {unit} and without being told the system's name "
        f"(instructions hash {settings['instructions']})."
    )
    if first.has_jury:
        sentences += [
            "Cited sources were looked up, and jurors read the text that was found."
            if settings["evidence"] == "resolved"
            else "Sources were not looked up; jurors saw them as each system gave them.",
            "The headline is the share of answers that were faithful to their sources and had one "
            "source matching the full population, intervention, comparator and outcome, with a "
            "95% Wilson interval.",
        ]
    else:
        sentences.append(
            "A question's score is its points earned less penalties, floored at zero, as a "
            "percentage of the points available. We report the mean over questions with a 95% "
            "Student's t interval."
        )
    checked = (
        r.scores["fact_check"] for run in runs for r in run.results if "fact_check" in r.scores
    )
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
    return asked + ", with web search" * bool(options.get("web_search"))


def _coverage(run: Run) -> str:
    epochs = run.header.eval.config.epochs or 1
    graded = sum(result.main.values["graded"] == 1 for result in run.results)
    repeats = f"; {epochs} answers per question, averaged" * (epochs > 1)
    return f"{run.system} {_asking(run)} ({graded} of {run.planned} graded{repeats})."
