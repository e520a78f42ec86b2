"""ClinicalTrials.gov: a trial's registered population, arms and results, as text."""

from collections.abc import Iterator
from typing import Any

import httpx

from clinical_evals.lookup.catalogue import Catalogue
from clinical_evals.lookup.service import Service
from clinical_evals.lookup.work import Uncheckable, Work
from clinical_evals.per_run import per_run

Json = dict[str, Any]


@per_run
def trials() -> Catalogue:
    service = Service(
        "ClinicalTrials.gov",
        "CLINICAL_EVALS_TRIALS_URL",
        "https://clinicaltrials.gov/api/v2",
        per_second=50 / 60,
        at_once=1,
    )
    route = "studies" if service.url.endswith("/api/v2") else "api/v2/studies"

    async def fetch(ids: list[str]) -> dict[str, Work | None]:
        (nct,) = ids
        return {nct: await service.request(f"{route}/{nct}", _read)}

    return Catalogue(f"{service.url} trial", fetch)


def _read(response: httpx.Response) -> Work | None:
    if response.status_code == 400:
        raise Uncheckable("ClinicalTrials.gov does not accept this as an NCT id")
    if response.status_code == 404:
        if response.text.lstrip().startswith("<"):
            raise ValueError("the registry's own 404 is plain text; this one is a proxy's")
        return None
    study = response.json()
    names = study["protocolSection"]["identificationModule"]
    return Work(
        title=names["briefTitle"],
        other_names=f"{names.get('officialTitle', '')} {names.get('acronym', '')}",
        text="\n".join(_describe(study["protocolSection"], study.get("resultsSection"))),
    )


def _describe(protocol: Json, results: Json | None) -> Iterator[str]:
    def module(name: str) -> Json:
        return dict(protocol.get(f"{name}Module", {}))

    design, people, arms = module("design"), module("eligibility"), module("armsInterventions")
    posted = (results or {}).get("outcomeMeasuresModule", {}).get("outcomeMeasures", [])
    yield "A trial registration " + (
        "with posted results." if posted else "with no posted results: it shows no finding."
    )
    yield f"Status: {module('status').get('overallStatus', 'unknown')}"
    yield f"Design: {_fields(design, 'studyType', 'phases')}"
    yield f"Enrolment: {design.get('enrollmentInfo', {}).get('count', 'unknown')}"
    yield f"Population: {_fields(module('conditions'), 'conditions')}"
    yield _fields(people, "sex", "minimumAge", "maximumAge")
    for arm in arms.get("armGroups") or arms.get("interventions", []):
        yield f"Arm: {_fields(arm, 'label', 'name', 'interventionNames', 'description')}"
    # What matters most to a PICO match comes first, because the budget cuts from the end.
    for outcome in posted:
        if outcome.get("type") == "PRIMARY":
            yield from _result(outcome)
    yield f"Eligibility: {people.get('eligibilityCriteria', 'not given')}"
    yield f"Summary: {module('description').get('briefSummary', 'not given')}"
    for outcome in posted:
        if outcome.get("type") != "PRIMARY":
            yield from _result(outcome)
    for kind in () if posted else ("primary", "secondary"):
        for outcome in module("outcomes").get(f"{kind}Outcomes", []):
            yield f"Planned {kind} outcome: {_fields(outcome, 'measure', 'timeFrame')}"


def _result(outcome: Json) -> Iterator[str]:
    heading = ("type", "title", "timeFrame", "paramType", "unitOfMeasure", "dispersionType")
    yield f"Result: {_fields(outcome, *heading)}"
    groups = {group["id"]: group["title"] for group in outcome.get("groups", [])}
    for stratum in outcome.get("classes", []):
        for category in stratum.get("categories", []):
            values = [
                f"{groups.get(m['groupId'])}: {_fields(m, 'value', 'spread')}"
                + (f" ({m['lowerLimit']} to {m.get('upperLimit')})" if "lowerLimit" in m else "")
                for m in category.get("measurements", [])
            ]
            named = filter(None, [stratum.get("title"), category.get("title"), *values])
            yield "  " + "; ".join(named)
    for analysis in outcome.get("analyses", []):
        shown = ("paramType", "paramValue", "ciPctValue", "ciLowerLimit", "ciUpperLimit", "pValue")
        yield "  Analysis: " + ", ".join(f"{k} {analysis[k]}" for k in shown if k in analysis)


def _fields(entry: Json, *names: str) -> str:
    values = [entry[name] for name in names if entry.get(name)]
    return "; ".join(", ".join(v) if isinstance(v, list) else str(v) for v in values)
