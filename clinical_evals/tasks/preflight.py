"""The start and end of a run: checks before any answer is paid for, and a plain last word."""

import logging
from collections.abc import Mapping

from inspect_ai.log import EvalSpec
from inspect_ai.scorer import Score

from clinical_evals.errors import InputError
from clinical_evals.judging.caching import cache_warnings
from clinical_evals.judging.check import check_judges
from clinical_evals.judging.panel import names, panel
from clinical_evals.lookup.check import check_registries
from clinical_evals.lookup.work import Unreachable
from clinical_evals.solvers.saved import read_saved_answers
from clinical_evals.tasks.header import record_judges, record_system
from clinical_evals.tasks.plan import Plan
from clinical_evals.tasks.provenance import system_name
from clinical_evals.tasks.tally import Tally
from clinical_evals.undocumented.frames import log_location
from clinical_evals.undocumented.hooks import add_to_header

logger = logging.getLogger(__name__)

_JSON_LOG = (
    "A JSON log cannot be recovered. If this run is killed, the answers that are not yet written "
    "are lost, and `inspect eval-retry` pays for them again. Leave out --log-format json, and "
    "convert the log afterwards with `inspect log convert`."
)


class Supervisor:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._tally = plan, Tally(plan.main.cautions)

    async def start(self, spec: EvalSpec) -> None:
        plan, log = self._plan, log_location() or "LOG"
        self._tally = Tally(plan.main.cautions, log)
        for warning in self._record(spec):
            logger.warning(warning)
        if log.endswith(".json"):
            logger.warning(_JSON_LOG)
        if plan.check_judges:
            await self._check_judges()
        if plan.check_judges and plan.looks_up:
            await self._check_registries()

    def count(self, scores: Mapping[str, Score]) -> None:
        self._tally.count(scores)

    def end(self) -> None:
        for warning in self._tally.warnings():
            logger.warning(warning)

    def _record(self, spec: EvalSpec) -> list[str]:
        """Put in the header what is known only now, and give the warnings."""
        plan, system = self._plan, system_name(spec)
        if spec.solver == "saved_answers":
            saved = read_saved_answers(**spec.solver_args or {})
            saved.check_against(plan.questions.texts)
            add_to_header(spec, {"saved_as": saved.system})
            system = (spec.metadata or {}).get("system") or saved.system
        citations = plan.citations
        if spec.solver == "cited_answer":  # named on the command line, it has its own options
            citations = (spec.solver_args or {}).get("citations", True)
        judges = {role: names(panel(role, anew=True)) for role in plan.roles}
        # A retry inherits the header of its log, which an earlier release may have written.
        current = plan.provenance().model_dump(include={"format", "suite_version", "instructions"})
        add_to_header(spec, current | {"citations": citations})
        record_system(spec, system)
        warnings = record_judges(spec, plan.main, plan.questions.data, judges)
        return [*warnings, *cache_warnings(judges[plan.main.role], plan.main.grading)]

    async def _check_judges(self) -> None:
        for role in self._plan.roles:
            skip = " With --no-score, add -T check_judges=false."
            await check_judges(panel(role), role, f"--model-role {role}=PROVIDER/MODEL.{skip}")

    async def _check_registries(self) -> None:
        try:
            warnings = await check_registries()
        except Unreachable as outage:
            if not self._plan.provenance().library:
                as_cited = "-T evidence=as_cited " if self._plan.main.looks_up else ""
                raise InputError(
                    f"{outage}, so sources cannot be looked up and no answer was asked for. Check "
                    "the network and NCBI_API_KEY, or do without look-ups: "
                    f"{as_cited}-T citation_check=false."
                ) from None
            warnings = [
                f"{outage}. While that lasts, an answer that cites a paper from outside the "
                "library is kept but left ungraded; `clinical-evals regrade LOG` grades it later."
            ]
        for warning in warnings:
            logger.warning(warning)
