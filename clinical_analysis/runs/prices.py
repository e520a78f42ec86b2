"""Models' prices, from a file in Inspect's format."""

from collections.abc import Mapping
from pathlib import Path

import yaml
from inspect_ai.model import ModelCost
from pydantic import TypeAdapter, ValidationError

from clinical_evals.errors import InputError, first_problem
from clinical_evals.files.text import read_text, user_path

Prices = Mapping[str, ModelCost]
"""By model."""


def read_prices(file: str | Path | None) -> Prices:
    if not file:
        return {}
    advice = (
        "In YAML or JSON, give each model its dollars per million tokens for "
        f"{', '.join(ModelCost.model_fields)}."
    )
    text = read_text(user_path(file)).expandtabs()
    try:
        return TypeAdapter(dict[str, ModelCost]).validate_python(yaml.safe_load(text))
    except ValidationError as error:
        raise InputError(f"{file}: {first_problem(error)}. {advice}") from None
    except (RecursionError, ValueError, yaml.YAMLError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{file}, line {mark.line + 1}" if mark else file
        raise InputError(f"{place} cannot be read. {advice}") from None


def dollars(
    price: ModelCost | None, input: float, output: float, written: int = 0, read: int = 0
) -> float | None:
    """`written` and `read` are the parts of the input that go to and come from the cache."""
    if not price:
        return None
    # Providers that do not charge extra for a cache write list it as 0.
    surcharge = written * max(price.input_cache_write - price.input, 0)
    saving = read * (price.input - price.input_cache_read)
    return (input * price.input + output * price.output + surcharge - saving) / 1e6
