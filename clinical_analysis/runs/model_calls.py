"""Who made each of a sample's model calls. Inspect runs each scorer in a span of its name."""

from collections.abc import Iterator, Sequence

from inspect_ai.event import Event, ModelEvent


def model_calls(events: Sequence[Event]) -> Iterator[tuple[str | None, ModelEvent]]:
    """Each call with the scorer that made it, or with None if the system under test did."""
    scorers: dict[str | None, str | None] = {}
    for event in events:
        if event.event == "span_begin":
            scorers[event.id] = (
                event.name if event.type == "scorer" else scorers.get(event.parent_id)
            )
        elif event.event == "model":
            yield scorers.get(event.span_id), event
