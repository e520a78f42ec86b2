"""Models' prices, from a file in Inspect's format."""

from collections.abc import Mapping
from pathlib import Path

import yaml
from inspect_ai.model import ModelCost
from pydantic import TypeAdapter, ValidationError

from clinical_evals.errors import InputError, first_problem
from clinical_evals.files.text import read_text, user_path

Prices = Mapping[str, ModelCost]
"""Dollars per million tokens, by model."""


def read_prices(file: str | Path | None) -> Prices:
    """Read the file that `--model-cost-config` names, if it names one."""
    if not file:
        return {}
    advice = (
        "In YAML or JSON, give each model its dollars per million tokens for "
        f"{', '.join(ModelCost.model_fields)}."
    )
    text = read_text(user_path(file)).expandtabs()
    try:
        prices = TypeAdapter(dict[str, ModelCost]).validate_python(yaml.safe_load(text))
    except ValidationError as error:
        raise InputError(f"{file}: {first_problem(error)}. {advice}") from None
    except (RecursionError, ValueError, yaml.YAMLError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{file}, line {mark.line + 1}" if mark else file
        raise InputError(f"{place} cannot be read. {advice}") from None
    for price in prices.values():  # a provider that charges no extra for a cache write lists 0
        price.input_cache_write = max(price.input_cache_write, price.input)
    return prices
