"""The start and end of a run: checks before any answer is paid for, and a plain last word."""

import logging
from collections.abc import Mapping

from inspect_ai.log import EvalSpec
from inspect_ai.scorer import Score

from clinical_evals.errors import InputError
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.lookup.work import Unreachable
from clinical_evals.solvers.saved import read_saved_answers
from clinical_evals.undocumented.hooks import add_to_header
from clinical_scorers.judging.check import check_judges
from clinical_scorers.judging.panel import names, panel
from clinical_scorers.running.plan import Plan
from clinical_scorers.running.provenance import is_benchmark_result, judge_warnings, system_name
from clinical_scorers.running.tally import Tally

logger = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._tally = plan, Tally(plan.main.cautions)

    async def start(self, spec: EvalSpec) -> None:
        self._tally = Tally(self._plan.main.cautions)
        self._record(spec)
        if self._plan.check_judges:
            await self._check_services()

    def count(self, scores: Mapping[str, Score]) -> None:
        self._tally.count(scores)

    def end(self) -> None:
        for warning in self._tally.warnings():
            logger.warning(warning)

    def _record(self, spec: EvalSpec) -> None:
        plan, system = self._plan, system_name(spec)
        if spec.solver == "saved_answers":
            saved = read_saved_answers(**spec.solver_args or {})
            saved.check_against(plan.questions.texts)
            system = (spec.metadata or {}).get("system") or saved.system
        citations = plan.citations
        if spec.solver == "cited_answer":  # named on the command line, it has its own options
            citations = (spec.solver_args or {}).get("citations", True)
        judges = {role: names(panel(role, anew=True)) for role in plan.roles}
        data, main = plan.questions.data, judges[plan.main.role]
        warnings = [*data.warnings, *judge_warnings(plan.main, system, main)]
        for warning in warnings:
            logger.warning(warning)
        recorded = {
            "system": system,
            "citations": citations,
            "judges": {role: list(seated) for role, seated in judges.items()},
            "benchmark_result": is_benchmark_result(data, main),
            "warnings": warnings,
        }
        add_to_header(spec, recorded)

    async def _check_services(self) -> None:
        for role in self._plan.roles:
            skip = " With --no-score, add -T check_judges=false."
            await check_judges(panel(role), role, f"--model-role {role}=PROVIDER/MODEL.{skip}")
        if self._plan.looks_up:
            try:
                await pubmed().check()
            except Unreachable as outage:
                as_cited = "-T evidence=as_cited " if self._plan.main.looks_up else ""
                raise InputError(
                    f"{outage}, so sources cannot be looked up and no answer was asked for. Check "
                    "the network and NCBI_API_KEY, or do without look-ups: "
                    f"{as_cited}-T citation_check=false."
                ) from None
