"""The judges in each of Inspect's model roles."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar

from inspect_ai.model import Model, ModelConfig, get_model, model_roles

from clinical_evals.errors import InputError
from clinical_evals.judging.judge import Judge
from clinical_evals.per_run import per_run
from clinical_evals.privacy import PRIVATE, is_private

T = TypeVar("T")

Role = Literal["grader", "jurors", "fact_checkers"]

DEFAULT_JUDGES: dict[Role, tuple[str, ...]] = {
    "grader": ("anthropic/claude-opus-5",),
    "jurors": ("openai/gpt-5.5", "anthropic/claude-opus-5", "google/gemini-4-argon"),
    "fact_checkers": ("openai/gpt-5.5", "google/gemini-4-argon"),
}
_FAMILIES = {
    r"claude": "anthropic",
    r"gpt|(^|/)o\d\b": "openai",
    r"gemini|gemma": "google",
    r"grok": "grok",
}


Panels = Callable[[Role], list[Judge]]
"""Gives a role's judges."""


class Seats(NamedTuple):
    """Which of a role's judges are asked."""

    role: Role
    first_only: bool = False

    def of(self, members: Sequence[T]) -> Sequence[T]:
        return members[:1] if self.first_only else members


@per_run
def _panels() -> dict[tuple[object, ...], list[Judge]]:
    return {}


def panel(role: Role, anew: bool = False) -> list[Judge]:
    """The role's judges in this run. All samples share them, so all know when one is disabled."""
    models = bound_models(role)
    key = (role, *map(id, models))
    if anew or key not in _panels():
        if models:
            _panels()[key] = _judges(
                [(_config(m), functools.partial(get_model, m)) for m in models]
            )
        else:
            _panels()[key] = panel_of(role, default_judges(role))
    return _panels()[key]


def default_judges(role: Role) -> list[ModelConfig]:
    if is_private():
        raise InputError(
            f"With {PRIVATE}=1, text goes only to models that you name, and the role {role} has "
            f"none. Name it with --model-role {role}=PROVIDER/MODEL, or with --judge in a "
            "clinical-evals command."
        )
    return [ModelConfig(model=name) for name in DEFAULT_JUDGES[role]]


def panel_of(role: Role, configs: Sequence[ModelConfig]) -> list[Judge]:
    """Judges that need no key before they are asked."""
    return _judges([(config, functools.partial(load, config, role)) for config in configs])


def load(judge: ModelConfig, role: Role | None = None) -> Model:
    return get_model(
        judge.model,
        role=role,
        config=judge.config,
        base_url=judge.base_url,
        memoize=False,
        **judge.args,
    )


def bound_models(role: Role) -> list[Model]:
    bound = model_roles().get(role, [])
    return bound if isinstance(bound, list) else [bound]


def names(judges: Sequence[Judge]) -> tuple[str, ...]:
    return tuple(judge.name for judge in judges)


def model_name(judge: str) -> str:
    """Without the "#2" that tells apart two judges of one model."""
    return re.sub(r"#\d+$", "", judge)


def vendor(name: str) -> str:
    """Who made a model, which for Claude on Bedrock is not who serves it."""
    served_by, _, model = name.lower().partition("/")
    makers = (maker for family, maker in _FAMILIES.items() if re.search(family, model or served_by))
    return next(makers, served_by)


def _config(model: Model) -> ModelConfig:
    return ModelConfig(model=str(model), config=model.config, args=model.model_args)


def _judges(models: list[tuple[ModelConfig, Callable[[], Model]]]) -> list[Judge]:
    judges: list[Judge] = []
    for config, loader in models:
        name = config.model
        earlier = sum(model_name(judge.name) == name for judge in judges)
        judges.append(Judge(f"{name}#{earlier + 1}" if earlier else name, config, loader))
    return judges
