"""The seconds, tokens and cost of a saved answer."""

import datetime
import math
import re
import unicodedata
from typing import Any

from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row, is_missing

# Each column, with the unit that may be typed beside its number, and an example.
USAGE_COLUMNS = {
    "seconds": (r"s|secs?|seconds?", "1.5"),
    "input_tokens": (r"tokens?", "1200"),
    "output_tokens": (r"tokens?", "300"),
    "cost": (r"(?:us)?\$|usd", "0.02, in US dollars"),
}
# What OpenAI, Anthropic and Gemini call the parts that add up to each count.
_TOKEN_FIELDS = {
    "input_tokens": (
        *("prompt_tokens", "input_tokens"),
        *("cache_creation_input_tokens", "cache_read_input_tokens"),
        *("prompt_token_count", "tool_use_prompt_token_count"),
    ),
    "output_tokens": (
        *("completion_tokens", "output_tokens"),
        *("candidates_token_count", "thoughts_token_count"),
    ),
}
# 1,200 or 1.200 or 1 200, and then any decimals after the other mark.
_GROUPED = re.compile(r"([1-9]\d{0,2}([\s,.'’])\d{3}(?:\2\d{3})*+)(?:(?!\2)[.,](\d++))?")
_PLAIN = re.compile(r"(?:\d++[.,]?\d*+|[.,]\d++)(?:e[+-]?\d++)?")


def usage_in(row: Row) -> dict[str, float]:
    """The figures that the row gives. A blank cell is left out, since unknown is not zero."""
    usage = {}
    for name, (_, example) in USAGE_COLUMNS.items():
        cell = row.cells.get(name)
        if is_missing(cell) or str(cell).strip() in ("–", "—"):
            continue
        try:
            usage[name] = _number(name, cell)
        except ValueError as problem:
            raise InputError(
                f"{row.place}, column {name}: {cell!r:.40} {problem}. Write a number such as "
                f"{example}, leave the cell empty if it is unknown, or rename the column."
            ) from None
    return usage


def reported_tokens(usage: Any) -> dict[str, float]:
    """The token counts in a provider's usage object, with cached and reasoning tokens included."""
    given = usage if isinstance(usage, dict) else {}
    counts = {field: n for field, n in given.items() if type(n) is int and n >= 0}
    if "prompt_tokens" in counts:  # a gateway's total, which may repeat Anthropic's parts beside it
        counts = {f: n for f, n in counts.items() if f in ("prompt_tokens", "completion_tokens")}
    return {
        name: sum(counts.get(field, 0) for field in fields)
        for name, fields in _TOKEN_FIELDS.items()
        if counts.keys() & fields
    }


def _number(name: str, cell: object) -> float:
    if name == "seconds" and isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    is_count = name.endswith("tokens")
    unit = USAGE_COLUMNS[name][0]
    typed = unicodedata.normalize("NFKC", str(cell)).strip().lower()
    text = re.sub(rf"^(?:{unit})|(?:{unit})$", "", typed).strip()
    grouped = _GROUPED.fullmatch(text) if isinstance(cell, str) else None
    if grouped and (is_count or not _PLAIN.fullmatch(text)):
        text = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    elif grouped and "," in text:
        raise ValueError(f"could be {text.replace(',', '')} or {text.replace(',', '.')}")
    if not _PLAIN.fullmatch(text) or not math.isfinite(number := float(text.replace(",", "."))):
        raise ValueError("is negative" if re.match(r"[-−]\W?\d", text) else "is not a number")
    if is_count and not number.is_integer():
        raise ValueError("is not a whole number")
    return int(number) if is_count else number
