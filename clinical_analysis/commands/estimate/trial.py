"""What a trial's models really used, scaled up to a whole run."""

from collections import defaultdict
from collections.abc import Sequence

from inspect_ai.event import ModelEvent
from inspect_ai.log import read_eval_log_samples
from inspect_ai.model import ModelCost, ModelUsage

from clinical_analysis.commands.estimate.usage import RoleUsage, UsageByMode, tokens
from clinical_analysis.runs.model_calls import model_calls
from clinical_analysis.runs.prices import Prices, dollars
from clinical_analysis.runs.results import Run
from clinical_evals.errors import InputError
from clinical_scorers.citations import CitationCheck


def scaled_up(trial: Run, answers: int, costs: Prices) -> UsageByMode:
    """Only graded answers count, since one that failed used less than it should have."""
    log = trial.header.location
    graded = {(r.id, r.epoch) for r in trial.results if r.answer and not r.is_ungraded}
    if not graded:
        raise InputError(
            f"{log} has no graded answer to scale up. Mend the trial and run it again."
        )
    by_seat: dict[tuple[str, str], list[ModelEvent]] = defaultdict(list)
    on_statements = []
    for sample in read_eval_log_samples(log, all_samples_required=False, resolve_attachments=True):
        if (str(sample.id), sample.epoch) not in graded:
            continue
        for scorer, call in model_calls(sample.events):
            if not call.error and not call.pending:
                by_seat[(call.role or scorer) if scorer else "model", call.model].append(call)
                on_statements += [call] if scorer == CitationCheck.name else []

    def scaled(role: str, calls: Sequence[ModelEvent]) -> RoleUsage:
        return _scaled(role, calls, answers / len(graded), costs.get(calls[0].model))

    assumptions = [
        f"The {answers:,} answers use on average what the trial's {len(graded)} graded ones did, "
        "by the providers' own counts of tokens, or else by the length of the text.",
        "Fees for web searches and batch discounts are not counted.",
    ]
    if not any(role == "model" for role, _ in by_seat):
        assumptions.append(
            "The system made no call through Inspect, so its own use is not counted."
        )
    usages = [scaled(role, calls) for (role, _), calls in by_seat.items()]
    return UsageByMode(
        {trial.results[0].main.grading.grading: usages},
        scaled(trial.measure.role, on_statements) if on_statements else None,
        assumptions,
    )


def _scaled(
    role: str, calls: Sequence[ModelEvent], factor: float, price: ModelCost | None
) -> RoleUsage:
    def times(count: int | None) -> int:
        return round(factor * (count or 0))

    used = sum(map(_used, calls), ModelUsage())
    written, read = times(used.input_tokens_cache_write), times(used.input_tokens_cache_read)
    input = times(used.input_tokens) + written + read  # Inspect counts the three apart
    output = times(used.output_tokens)
    return RoleUsage(
        role=role,
        model=calls[0].model,
        calls=times(len(calls)),
        input_characters=times(sum(map(_characters, calls))),
        input_tokens=input,
        cacheable_tokens=read,
        output_tokens=output,
        reasoning_tokens=times(used.reasoning_tokens),
        cost=dollars(price, input, output),
        cached_cost=dollars(price, input, output, written, read),
    )


def _used(call: ModelEvent) -> ModelUsage:
    """Some servers count no tokens, which must not make their calls look free."""
    if (counted := call.output.usage) and counted.total_tokens:
        return counted
    return ModelUsage(
        input_tokens=tokens(_characters(call)), output_tokens=tokens(len(call.output.completion))
    )


def _characters(call: ModelEvent) -> int:
    return sum(len(message.text) for message in call.input)
