"""ClinicalTrials.gov: a trial's registered population, arms and results, as text."""

from collections.abc import Iterator
from typing import Any

import httpx

from clinical_evals.lookup.clients import through_urllib
from clinical_evals.lookup.loader import Loader, one_by_one
from clinical_evals.lookup.service import Service
from clinical_evals.lookup.work import Work
from clinical_evals.per_run import per_run

Json = dict[str, Any]

_KNOWN_TRIAL = "NCT04280705"


class Trials:
    def __init__(self) -> None:
        self._service = Service(
            "ClinicalTrials.gov",
            "CLINICAL_EVALS_TRIALS_URL",
            "https://clinicaltrials.gov/api/v2",
            per_second=50 / 60,
            at_once=1,
            client=through_urllib,
        )
        self.by_nct = Loader(f"{self._service.url} trial", one_by_one(self._study))

    async def check(self) -> None:
        await self._service.check(lambda: self._study(_KNOWN_TRIAL))

    async def _study(self, nct: str) -> Work | None:
        route = "studies" if self._service.url.endswith("/api/v2") else "api/v2/studies"
        return await self._service.request(f"{route}/{nct}", _read)


trials = per_run(Trials)


def _read(response: httpx.Response) -> Work | None:
    if response.is_error:
        if response.text.lstrip().startswith("<"):
            raise ValueError("the registry's own 400 and 404 are plain text; this is a proxy's")
        return None
    study = response.json()
    protocol = study["protocolSection"]
    names = protocol["identificationModule"]
    results = (study.get("resultsSection") or {}).get("outcomeMeasuresModule", {})
    posted = results.get("outcomeMeasures", [])
    return Work(
        title=names["briefTitle"],
        other_names=f"{names.get('officialTitle', '')} {names.get('acronym', '')}",
        text=_as_lines(_overview(protocol, bool(posted))),
        full_text=_as_lines(_details(protocol, posted)),
        nct=names.get("nctId"),
    )


def _overview(protocol: Json, has_results: bool) -> Iterator[str]:
    design, arms = _module(protocol, "design"), _module(protocol, "armsInterventions")
    yield "A trial registration " + (
        "with posted results." if has_results else "with no posted results: it shows no finding."
    )
    yield f"Status: {_module(protocol, 'status').get('overallStatus', 'unknown')}"
    yield f"Design: {_fields(design, 'studyType', 'phases')}"
    yield f"Enrolment: {design.get('enrollmentInfo', {}).get('count', 'unknown')}"
    yield f"Population: {_fields(_module(protocol, 'conditions'), 'conditions')}"
    yield _fields(_module(protocol, "eligibility"), "sex", "minimumAge", "maximumAge")
    for arm in arms.get("armGroups") or arms.get("interventions", []):
        yield f"Arm: {_fields(arm, 'label', 'name', 'interventionNames', 'description')}"


def _details(protocol: Json, posted: list[Json]) -> Iterator[str]:
    yield "Summary"
    yield _module(protocol, "description").get("briefSummary", "Not given.")
    yield "Eligibility"
    yield _module(protocol, "eligibility").get("eligibilityCriteria", "Not given.")
    yield "Results" if posted else "Planned outcomes"
    for outcome in sorted(posted, key=lambda outcome: outcome.get("type") != "PRIMARY"):
        yield from _result(outcome)
    for kind in () if posted else ("primary", "secondary"):
        for outcome in _module(protocol, "outcomes").get(f"{kind}Outcomes", []):
            yield f"Planned {kind} outcome: {_fields(outcome, 'measure', 'timeFrame')}"


def _module(protocol: Json, name: str) -> Json:
    return dict(protocol.get(f"{name}Module", {}))


def _as_lines(paragraphs: Iterator[str]) -> str:
    lines = "\n".join(paragraphs).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def _result(outcome: Json) -> Iterator[str]:
    """Each line names its outcome, since it may be shown without its neighbours."""
    heading = ("type", "title", "timeFrame", "paramType", "unitOfMeasure", "dispersionType")
    groups = {group["id"]: group["title"] for group in outcome.get("groups", [])}
    rows = []
    for stratum in outcome.get("classes", []):
        for category in stratum.get("categories", []):
            values = [
                f"{groups.get(m['groupId'])}: {_fields(m, 'value', 'spread')}"
                + (f" ({m['lowerLimit']} to {m.get('upperLimit')})" if "lowerLimit" in m else "")
                for m in category.get("measurements", [])
            ]
            named = [stratum.get("title"), category.get("title"), *values]
            rows.append("; ".join(filter(None, named)))
    for analysis in outcome.get("analyses", []):
        shown = ("paramType", "paramValue", "ciPctValue", "ciLowerLimit", "ciUpperLimit", "pValue")
        rows.append("Analysis: " + ", ".join(f"{k} {analysis[k]}" for k in shown if k in analysis))
    yield " | ".join([f"Result: {_fields(outcome, *heading)}", *rows[:1]])
    yield from (f"{outcome.get('title', 'Result')} | {row}" for row in rows[1:])


def _fields(entry: Json, *names: str) -> str:
    values = [entry[name] for name in names if entry.get(name)]
    return "; ".join(", ".join(v) if isinstance(v, list) else str(v) for v in values)
