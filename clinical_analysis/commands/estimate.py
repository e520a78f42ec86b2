"""What a run will cost: from a dry run of its scorers, or from the log of a trial."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from inspect_ai.log import read_eval_log_samples
from inspect_ai.model import ModelUsage

from clinical_analysis.commands.dry_run import CountedCall, DryRun, tokens
from clinical_analysis.commands.options import task_plan
from clinical_analysis.output.table import Table
from clinical_analysis.output.terminal import print_table, say
from clinical_analysis.runs.reading import read_run
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import Prices, model_calls, price_usage, read_prices
from clinical_evals.event_loop import wait_for
from clinical_evals.judging.seating import model_name
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.problems import InputError, join_truncated
from clinical_evals.records import Record

_UNNAMED = "the system"


class Total(Record):
    """Calls, tokens and US dollars."""

    calls: int
    input_characters: int
    input_tokens: int
    cacheable_tokens: int
    """The part of the input that a provider could read from its cache, or in a trial did."""
    output_tokens: int
    reasoning_tokens: int
    """The part of the output that is reasoning."""
    cost: float | None
    """The cost with no caching, or None unless every model has a price."""
    cached_cost: float | None
    """The cost if all that is cacheable is read from the cache."""


class RoleUsage(Total):
    """The total of one model in one role."""

    role: str
    model: str


class CostEstimate(Record):
    """A run's calls, tokens and cost, for each mode of grading."""

    task: str
    questions: int
    grading: dict[GradingMode, list[RoleUsage]]
    """The mode that the run would use comes first."""
    total: dict[GradingMode, Total]
    statement_check: RoleUsage | None
    """The part of the first judge's usage that goes to the citation check, in either mode."""
    assumptions: list[str]


def estimate(
    task: str,
    task_args: Mapping[str, Any] | None = None,
    *,
    solver: str | None = None,
    solver_args: Mapping[str, Any] | None = None,
    model: str | None = None,
    model_roles: Mapping[str, str] | None = None,
    prices: str | None = None,
    limit: int | None = None,
    epochs: int = 1,
    reasoning_tokens: int | None = None,
) -> CostEstimate:
    """Count a run's calls and tokens and, with `prices`, its cost.

    `task` is a task's name, or the log of a trial to scale up. `reasoning_tokens` is how many each
    judge's call is assumed to spend.
    """
    costs = read_prices(prices)
    # A task's name can be a folder too.
    if not (str(task).endswith((".eval", ".json")) or any(Path(task).glob("*.eval"))):
        dry = DryRun(task_plan(task, task_args), limit, model_roles or {}, reasoning_tokens)
        by_mode = wait_for(lambda: dry.count(model or _UNNAMED, solver, solver_args or {}, epochs))
        name, questions, assumptions = task.rstrip("/"), len(dry.samples), dry.assumptions
    elif task_args or solver or solver_args or model or model_roles or reasoning_tokens is not None:
        raise InputError(
            f"{task} is a log, which settles the task, the solver and the models. Give it only "
            "--limit, --epochs and --model-cost-config."
        )
    else:
        trial = read_run(task)
        whole = trial.header.eval.dataset.samples or len(trial.asked)
        name, questions = trial.header.eval.task, min(limit or whole, whole)
        calls, assumptions = _scale_up(trial, questions * epochs)
        by_mode = {trial.results[0].main.grading.grading: calls}

    calls, *_ = by_mode.values()
    if prices and (unpriced := {model_name(call.seat) for call in calls} - costs.keys()):
        advice = " Name the system with --model." if _UNNAMED in unpriced else ""
        listed = join_truncated(sorted(unpriced))
        assumptions.append(f"{prices} has no price for {listed}, so the total has none.{advice}")
    on_statements = [call for call in calls if call.scorer == "citation_check"]
    usages = {mode: _by_seat(own, costs) for mode, own in by_mode.items()}
    return CostEstimate(
        task=name,
        questions=questions,
        grading=usages,
        total={mode: _total(seats) for mode, seats in usages.items()},
        statement_check=next(iter(_by_seat(on_statements, costs)), None),
        assumptions=assumptions,
    )


def _scale_up(trial: Run, answers: int) -> tuple[list[CountedCall], list[str]]:
    """Count the calls behind a trial's graded answers, since one that failed used too little."""
    log, calls = trial.header.location, []
    graded = {(r.id, r.epoch) for r in trial.results if r.answer and not r.is_ungraded}
    if not graded:
        raise InputError(f"{log} has no graded answer to scale up. Mend and rerun the trial.")
    for sample in read_eval_log_samples(log, all_samples_required=False, resolve_attachments=True):
        for scorer, call in model_calls(sample.events):
            if (str(sample.id), sample.epoch) not in graded or call.error or call.pending:
                continue
            sent, usage = sum(len(message.text) for message in call.input), call.output.usage
            if not (usage and usage.total_tokens):  # that must not make a call look free
                received = len(call.output.completion)
                usage = ModelUsage(input_tokens=tokens(sent), output_tokens=tokens(received))
            role = (call.role or scorer) if scorer else "model"
            calls.append(CountedCall(role, call.model, sent, usage, answers / len(graded), scorer))
    assumptions = [
        f"The {answers:,} answers use on average what the trial's {len(graded)} graded ones did, "
        "by the providers' own counts of tokens, or else by the length of the text.",
        "Fees for web searches and batch discounts are not counted.",
    ]
    if all(call.scorer for call in calls):
        assumptions.append("The system made no call through Inspect, so its use is not counted.")
    return calls, assumptions


def _by_seat(calls: Sequence[CountedCall], prices: Prices) -> list[RoleUsage]:
    seats = defaultdict(list)
    for call in calls:
        seats[call.role, call.seat].append(call)
    return [_add_up(own, prices) for own in seats.values()]


def _add_up(calls: Sequence[CountedCall], prices: Prices) -> RoleUsage:
    def scaled(field: str) -> int:
        return round(sum(call.times * (getattr(call.usage, field) or 0) for call in calls))

    model = model_name(calls[0].seat)
    counts = {field: scaled(field) for field in ModelUsage.model_fields if "tokens" in field}
    cached = price_usage(ModelUsage.model_validate(counts), prices.get(model))
    sent, received = round(cached.input_tokens or 0), counts["output_tokens"]
    uncached = price_usage(ModelUsage(input_tokens=sent, output_tokens=received), prices.get(model))
    return RoleUsage(
        role=calls[0].role,
        model=model,
        calls=round(sum(call.times for call in calls)),
        input_characters=round(sum(call.times * call.characters for call in calls)),
        input_tokens=sent,
        cacheable_tokens=counts["input_tokens_cache_read"],
        output_tokens=received,
        reasoning_tokens=counts["reasoning_tokens"],
        cost=uncached.cost,
        cached_cost=cached.cost,
    )


def _total(seats: Sequence[RoleUsage]) -> Total:
    """Add up the seats. A sum is unknown if any of its parts is."""
    columns = {field: [getattr(used, field) for used in seats] for field in Total.model_fields}
    return Total.model_validate({f: None if None in v else sum(v) for f, v in columns.items()})


def print_estimate(result: CostEstimate) -> None:
    for position, (mode, usages) in enumerate(result.grading.items()):
        rows = [_row(used.role, used.model, used) for used in usages]
        rows.append(_row("Total", "", result.total[mode]))
        if check := result.statement_check:
            rows.append(_row("Of that, the statement check", check.model, check))
        title = f"{result.task}, {result.questions} questions, -T grading={mode}"
        print_table(Table.from_rows(f"With -T grading={mode} instead" if position else title, rows))
    say("\nAssumptions:\n" + "\n".join(f"- {assumption}" for assumption in result.assumptions))


def _row(role: str, model: str, used: Total) -> dict[str, str]:
    return {
        "Role": role,
        "Model": model,
        "Calls": f"{used.calls:,}",
        "Tokens in": f"{used.input_tokens:,}",
        "Cacheable": f"{used.cacheable_tokens:,}",
        "Tokens out": f"{used.output_tokens:,}",
        "$": "" if used.cost is None else f"{used.cost:,.2f}",
        "$ if cached": "" if used.cached_cost is None else f"{used.cached_cost:,.2f}",
    }
