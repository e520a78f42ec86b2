"""Phrases that several paragraphs of the methods text share."""

import json
from collections.abc import Mapping

from clinical_analysis.logs.setup import Seat


def with_settings(seat: Seat) -> str:
    return f"{seat.model} ({listed(seat.settings | seat.arguments) or 'default settings'})"


def listed(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={json.dumps(v, ensure_ascii=False)}" for name, v in values.items())
