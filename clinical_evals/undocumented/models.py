"""Settings for a model that must give way to the command line's."""

import copy

from inspect_ai.model import GenerateConfig, Model


def with_defaults(model: Model, defaults: GenerateConfig) -> Model:
    """A copy that shares the model's client. Settings given with a call would win over all."""
    copied = copy.copy(model)
    copied.config = defaults.merge(model.config)
    return copied
