"""Tables that both `report` and `compare` print."""

from collections.abc import Mapping

from clinical_analysis.render.terminal import money, number, table
from clinical_analysis.results.faults import Count
from clinical_analysis.runs.usage import Usage


def print_usage(by_system: Mapping[str, Usage]) -> None:
    if any(usage != Usage() for usage in by_system.values()):
        table(
            "The system's own use for an answer, without the judges'",
            ["System", "Seconds", "Input tokens", "Output tokens", "Cost"],
            [
                (
                    system,
                    number(usage.seconds),
                    number(usage.input_tokens, 0),
                    number(usage.output_tokens, 0),
                    money(usage.cost),
                )
                for system, usage in by_system.items()
            ],
        )


def print_missed_items(column: str | None, by_system: Mapping[str, Mapping[str, Count]]) -> None:
    values = dict.fromkeys(value for counts in by_system.values() for value in counts)
    table(
        f"Rubric items by {column} (a penalty that is triggered counts as missed)",
        [str(column), "System", "Missed", "Undecided"],
        [
            (value, system, f"{count.found} of {count.decided}", count.undecided)
            for value in values
            for system, counts in by_system.items()
            if (count := counts.get(value))
        ],
    )
