"""Phrases that several paragraphs of the methods text share."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from clinical_analysis.render.terminal import money, number
from clinical_analysis.runs.results import Run
from clinical_analysis.runs.setup import ModelSetup
from clinical_analysis.runs.usage import Usage


def with_settings(seat: ModelSetup) -> str:
    return f"{seat.model} ({listed(seat.settings | seat.arguments) or 'default settings'})"


def listed(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={json.dumps(v, ensure_ascii=False)}" for name, v in values.items())


def amounts(usage: Usage) -> str:
    """Those that are known, as "1.5 seconds and 416 input tokens"."""
    parts = [
        (usage.seconds, f"{number(usage.seconds)} seconds"),
        (usage.input_tokens, f"{number(usage.input_tokens, 0)} input tokens"),
        (usage.output_tokens, f"{number(usage.output_tokens, 0)} output tokens"),
        (usage.cost, money(usage.cost)),
    ]
    known = [text for value, text in parts if value is not None]
    return " and ".join(filter(None, [", ".join(known[:-1]), *known[-1:]]))


def per_system(runs: Sequence[Run], said_of: Callable[[Run], Iterable[str]]) -> Iterator[str]:
    """Each text once. One that is true of only some of the runs names them."""
    systems = defaultdict(list)
    for run in runs:
        for text in said_of(run):
            systems[text].append(run.system)
    for text, names in systems.items():
        yield text if len(names) == len(runs) else f"For {' and '.join(names)}: {text}"
