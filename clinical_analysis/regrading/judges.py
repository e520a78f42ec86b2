"""The judges that a log has on record."""

import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence

import yaml
from inspect_ai.log import EvalSpec
from inspect_ai.model import GenerateConfig, ModelConfig

from clinical_evals.judging.panel import DEFAULT_JUDGES, Role, default_judges, model_name
from clinical_evals.judging.settings import reply_settings
from clinical_evals.scoring.evaluator import Evaluator
from clinical_evals.scoring.stored import Grading
from clinical_evals.tasks.provenance import Provenance

Roles = dict[str, list[ModelConfig]]


def roles_on_record(
    spec: EvalSpec,
    provenance: Provenance,
    gradings: Mapping[str, Grading],
    evaluators: Iterable[Evaluator],
) -> Roles:
    """Who really graded, with their settings, and any other roles. Default judges have none."""
    roles = {
        role: bound if isinstance(bound, list) else [bound]
        for role, bound in (spec.model_roles or {}).items()
    }
    for evaluator in evaluators:
        if role := evaluator.role:
            expected = roles.get(role) or [ModelConfig(model=m) for m in DEFAULT_JUDGES[role]]
            grading = gradings.get(evaluator.name)
            judged = grading.judges if grading else provenance.judges.get(role, ())
            # `inspect score` changes the judges and leaves the header as it was.
            if judged and not _are(expected, judged, grading):
                roles[role] = [_config(judge, grading) for judge in judged]
    return roles


def judges_in(roles: Roles, role: Role) -> list[ModelConfig]:
    return roles.get(role) or default_judges(role)


def judge_options(configs: Iterable[ModelConfig]) -> str:
    """The `--judge` options that name these judges."""
    return " ".join(f"--judge {shlex.quote(_written(config))}" for config in configs)


def _are(configs: Sequence[ModelConfig], judged: Sequence[str], grading: Grading | None) -> bool:
    if [config.model for config in configs] != [model_name(judge) for judge in judged]:
        return False
    settings = grading.judge_settings if grading else None
    return settings is None or all(
        reply_settings(config.config) == settings.get(judge, {})
        for config, judge in zip(configs, judged, strict=True)
    )


def _config(judge: str, grading: Grading | None) -> ModelConfig:
    settings = (grading.judge_settings or {}).get(judge, {}) if grading else {}
    return ModelConfig(model=model_name(judge), config=GenerateConfig.model_validate(settings))


def _written(config: ModelConfig) -> str:
    logged = config.model_dump(mode="json", exclude_none=True)  # as a log has it, without keys
    address = {"base_url": logged["base_url"]} if config.base_url else {}
    arguments = {"model_args": logged["args"] | address} if logged["args"] or address else {}
    if not (settings := logged["config"] | arguments):
        return config.model
    entry = {"model": config.model, **settings}
    written = yaml.safe_dump(entry, default_flow_style=True, sort_keys=False, width=sys.maxsize)
    return str(written).strip()
