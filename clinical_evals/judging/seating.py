"""Who judges in each of Inspect's model roles, and whether the user has agreed to that."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal, TypeVar

from inspect_ai.model import Model, ModelConfig, model_roles
from inspect_ai.util import sample_limits

from clinical_evals.event_loop import per_run
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.models import config_of, refuse_foreign_addresses
from clinical_evals.privacy import PRIVATE, has_consent, is_private, is_public
from clinical_evals.problems import InputError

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

JudgesOf = Callable[[Role], list[Judge]]
"""Gives a role's judges."""
_judges = per_run(dict[tuple[object, ...], list[Judge]])


def run_judges(role: Role, anew: bool = False) -> list[Judge]:
    """The role's judges in this run. All samples share them, so all know when one is disabled."""
    models = bound_models(role)
    key = (role, is_private(), *map(id, models))
    if anew or key not in _judges():
        if not anew and _is_scoring_a_log():
            typed = re.split(r"""[\s,{}'"]""", " ".join(sys.argv))  # as in --model-role
            refuse_foreign_addresses(map(config_of, models), typed)
        _judges()[key] = seat_judges(role, models or default_judges(role))
    return _judges()[key]


def _is_scoring_a_log() -> bool:
    """Whether this is `inspect score`, in which no sample is running."""
    try:
        sample_limits()
    except RuntimeError:
        return True
    return False


def default_judges(role: Role) -> list[ModelConfig]:
    """The judges for a role that the user left unnamed. Private mode has none."""
    if is_private():
        raise InputError(
            f"With {PRIVATE}=1, text goes only to models that you name, and the role {role} has "
            f"none. Name it with --model-role {role}=PROVIDER/MODEL, or with --judge in a "
            "clinical-evals command."
        )
    return [ModelConfig(model=name) for name in DEFAULT_JUDGES[role]]


def seat_judges(role: Role, models: Sequence[ModelConfig | Model]) -> list[Judge]:
    """Seat these models as a new panel. A model's second seat is named "MODEL#2"."""
    judges: list[Judge] = []
    for model in models:
        name = config_of(model).model
        earlier = sum(judge.config.model == name for judge in judges)
        judges.append(Judge(f"{name}#{earlier + 1}" if earlier else name, model, role))
    return judges


def seated(roles: Mapping[str, T | list[T]] | None, role: Role) -> list[T]:
    """The models that the user named for a role. Where no jurors are, the grader is the jury."""
    named = roles or {}
    bound = named.get(role) or (named.get("grader", []) if role == "jurors" else [])
    return bound if isinstance(bound, list) else [bound]


def bound_models(role: Role) -> list[Model]:
    """The models that the user named for a role in this run."""
    return seated(model_roles(), role)


def require_consent(
    samples: Iterable[Mapping[str, object]],
    roles: Collection[Role],
    looks_up: bool,
    named: Collection[str] | None = None,
) -> None:
    """Stop before a user's own questions go to anyone unnamed, and list who would get what.

    `samples` are their metadata. `named` are the roles whose judges the user chose, which by
    default are the run's model roles.
    """
    if is_private() or has_consent() or all(map(is_public, samples)):
        return
    recipients = [
        f"{', '.join(DEFAULT_JUDGES[role])} (the default {role}): questions and answers"
        for role in roles
        if not (bound_models(role) if named is None else role in named)
    ]
    if "fact_checkers" in roles:
        recipients.append("the fact checkers' web search: queries made from the answers")
    if looks_up:
        recipients.append(
            "PubMed, Crossref, doi.org, ClinicalTrials.gov and cited sites: the title, identifiers "
            "or address of whatever an answer cites"
        )
    if listed := "".join(f"\n- {recipient}" for recipient in recipients):
        raise InputError(
            "These are your own questions, which may be about patients, and nothing has been sent "
            f"yet. Besides the models that you named, text would go to:{listed}\nSet {PRIVATE}=1 "
            f"to send text only to models that you name, or {PRIVATE}=0 to allow this."
        )


def names(judges: Sequence[Judge]) -> tuple[str, ...]:
    return tuple(judge.name for judge in judges)


def model_name(judge: str) -> str:
    """A judge's name without the "#2" that tells apart two judges of one model."""
    return re.sub(r"#\d+$", "", judge)


def vendor(name: str) -> str:
    """Who made a model, which for Claude on Bedrock is not who serves it."""
    served_by, _, model = name.lower().partition("/")
    makers = (maker for family, maker in _FAMILIES.items() if re.search(family, model or served_by))
    return next(makers, served_by)
