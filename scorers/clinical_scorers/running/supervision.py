"""The start and end of a run: checks before any answer is paid for, and a plain last word."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSpec
from inspect_ai.scorer import SampleScore
from pydantic import JsonValue

from clinical_evals.errors import InputError
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.lookup.work import Unreachable
from clinical_evals.solvers.saved import read_saved_answers
from clinical_scorers.judging.judge import Call, JudgeFailed
from clinical_scorers.judging.panel import DEFAULT_JUDGES, Role, bound_models, names, panel
from clinical_scorers.judging.prompt import Brief, criteria_text
from clinical_scorers.judging.verdicts import Criterion, Grading
from clinical_scorers.running.provenance import (
    Provenance,
    is_benchmark_result,
    judge_warnings,
    system_name,
)

logger = logging.getLogger(__name__)

CHECK = Brief(
    "Decide whether the answer meets the criterion.",
    [("answer", "Water is wet.")],
    [Criterion(id="1", text="The answer mentions water.")],
)
_CONSEQUENCES = {
    "unanswered": "They are left out of the means.",
    "ungraded": "What is not known is left out of the means, which can bias them. "
    "`clinical-evals regrade LOG` asks for what is missing.",
}


def samples_at_once(batch: bool) -> int | None:
    """A batch can hold only the calls of samples that are open together, so then open them all."""
    by_role = any(model.config.batch for role in DEFAULT_JUDGES for model in bound_models(role))
    return 10_000 if batch or by_role else None


async def check_judges(role: Role, how_to_change: str) -> None:
    """One small real call to each judge. Any reply will do: a poor one is no reason to stop."""
    tail = criteria_text(CHECK.criteria)
    call = Call(CHECK.prefix, tail, batch=False, search=role == "fact_checkers", fresh=True)
    for judge in panel(role):
        try:
            await judge.reply(call)
        except JudgeFailed as failure:
            raise InputError(
                f"The judge {judge.name} (role {role}) does not work, so the run did not start. "
                f"{str(failure).rstrip('.')}. Check its API key and its name, or choose another "
                f"with {how_to_change}"
            ) from None


class Supervisor:
    """Goes in `Task(early_stopping=)`, though it stops no sample.

    That is the one hook that runs once for a task, survives `--solver`, and can fail the run
    while a crashed solver does not.
    """

    def __init__(
        self,
        provenance: Provenance,
        questions: Sequence[Sample],
        roles: Sequence[Role],
        check: bool,
        looks_up_sources: bool,
    ) -> None:
        self._provenance, self._roles = provenance, roles
        self.questions = {str(sample.id): str(sample.input) for sample in questions}
        self.checks, self._looks_up_sources = check, looks_up_sources
        self._gaps: dict[tuple[str, str], list[str]] = {}
        self._scored = self._cut_off = 0

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        self._gaps, self._scored, self._cut_off = {}, 0, 0
        try:
            self._record(task)
            if self.checks:
                await self._check_services()
        except InputError as error:
            _rich_traceback_guard = True  # Inspect then shows the message without a traceback
            raise InputError(error.message) from None
        return "clinical-evals"

    async def schedule_sample(self, id: str | int, epoch: int) -> None:
        return None

    async def complete_sample(
        self, id: str | int, epoch: int, scores: Mapping[str, SampleScore]
    ) -> None:
        self._scored += 1
        for position, (scorer, scored) in enumerate(scores.items()):
            if not Grading.is_in(scored.score):
                continue
            values, metadata = scored.score.as_dict(), scored.score.metadata or {}
            self._cut_off += position == 0 and metadata["answer"]["cut_off"]
            if values["graded"] != 1 and (values["answered"] or position == 0):
                kind = "ungraded" if values["answered"] else "unanswered"
                reason = Grading.model_validate(metadata).why_ungraded()
                self._gaps.setdefault((scorer, kind), []).append(reason)

    async def complete_task(self) -> dict[str, JsonValue]:
        for (scorer, kind), reasons in self._gaps.items():
            reason, _ = Counter(reasons).most_common(1)[0]
            logger.warning(
                f"{scorer}: {len(reasons)} of {self._scored} {kind}. Most often: "
                f"{reason.rstrip('.')}. {_CONSEQUENCES[kind]}"
            )
        if self._cut_off:
            logger.warning(
                f"{self._cut_off} of {self._scored} answers were cut off by a token limit or a "
                "filter, and graded as they stand. Consider raising --max-tokens."
            )
        return {}

    def _record(self, task: EvalSpec) -> None:
        system = system_name(task)
        if task.solver == "saved_answers":
            saved = read_saved_answers(**task.solver_args or {})
            saved.check_against(self.questions)
            system = (task.metadata or {}).get("system") or saved.system
        known = self._provenance
        citations = known.citations
        if task.solver == "cited_answer":  # named on the command line, it has its own options
            citations = (task.solver_args or {}).get("citations", True)
        judges = {role: names(panel(role, anew=True)) for role in self._roles}
        main = judges[self._roles[0]]
        warnings = [*known.data.warnings, *judge_warnings(known.benchmark, system, main)]
        for warning in warnings:
            logger.warning(warning)
        task.metadata = (task.metadata or {}) | {
            "system": system,
            "citations": citations,
            "judges": {role: list(seated) for role, seated in judges.items()},
            "benchmark_result": is_benchmark_result(known.data, main),
            "warnings": warnings,
        }

    async def _check_services(self) -> None:
        for role in self._roles:
            skip = " With --no-score, add -T check_judges=false."
            await check_judges(role, f"--model-role {role}=PROVIDER/MODEL.{skip}")
        if self._looks_up_sources:
            try:
                await pubmed().check()
            except Unreachable as outage:
                has_jury = "jurors" in self._roles
                raise InputError(
                    f"{outage}, so sources cannot be looked up and no answer was asked for. Check "
                    "the network and NCBI_API_KEY, or do without look-ups: "
                    f"{'-T evidence=as_cited ' * has_jury}-T citation_check=false."
                ) from None
