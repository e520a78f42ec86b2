"""ClinicalTrials.gov: a trial's registered population, arms, results and harms, as text."""

import os
import re
from collections.abc import Iterator
from typing import Any

import httpx

from clinical_evals.event_loop import per_run
from clinical_evals.lookup.cache import cached
from clinical_evals.lookup.service import Request, Service
from clinical_evals.lookup.work import Work

_Json = dict[str, Any]

_KNOWN_TRIAL = "NCT04280705"
# Real records have stray headings among their inclusions, but those are indented.
_EXCLUSION_HEADING = re.compile(r"(?:key |main )?exclusion criteria", re.IGNORECASE)
_INCLUSION_HEADING = re.compile(r"inclusion(?: criteria|:)", re.IGNORECASE)


class Trials:
    def __init__(self) -> None:
        url = os.environ.get("CLINICAL_EVALS_TRIALS_URL") or "https://clinicaltrials.gov"
        url = url.rstrip("/").removesuffix("/api/v2")  # a mirror's may have it
        probe = _request(_KNOWN_TRIAL)
        self.service = Service("ClinicalTrials.gov", url, 50 / 60, at_once=1, probe=probe)
        # The cache holds text, so its name changes whenever more of a record is written out.
        namespace = f"{url} trial with exclusions"
        self.by_nct = cached(namespace, lambda nct: self.service.request(_request(nct)))


trials = per_run(Trials)


def _request(nct: str) -> Request[Work | None]:
    return Request(f"api/v2/studies/{nct}", _read)


def _read(response: httpx.Response) -> Work | None:
    if response.is_error:
        if response.text.lstrip().startswith("<"):
            raise ValueError("the registry's own 400 and 404 are plain text; this is a proxy's")
        return None
    study = response.json()
    protocol = study["protocolSection"]
    names = protocol["identificationModule"]
    results = study.get("resultsSection") or {}
    return Work(
        title=names["briefTitle"],
        other_names=f"{names.get('officialTitle', '')} {names.get('acronym', '')}",
        text=_as_lines(_overview(protocol, results)),
        full_text=_as_lines(_details(protocol, results)),
        nct=names.get("nctId"),
    )


def _overview(protocol: _Json, results: _Json) -> Iterator[str]:
    """The part that judges always see, as they do a paper's abstract."""
    design, arms = _module(protocol, "design"), _module(protocol, "armsInterventions")
    yield "A trial registration " + (
        "with posted results." if results else "with no posted results: it shows no finding."
    )
    yield f"Status: {_module(protocol, 'status').get('overallStatus', 'unknown')}"
    yield f"Design: {_fields(design, 'studyType', 'phases')}"
    yield f"Enrolment: {design.get('enrollmentInfo', {}).get('count', 'unknown')}"
    yield f"Population: {_fields(_module(protocol, 'conditions'), 'conditions')}"
    yield _fields(_module(protocol, "eligibility"), "sex", "minimumAge", "maximumAge")
    for arm in arms.get("armGroups") or arms.get("interventions", []):
        yield f"Arm: {_fields(arm, 'label', 'name', 'interventionNames', 'description')}"
    yield next(_outcomes(results), "")  # the main result, which its subgroups would crowd out
    if (events := _module(results, "adverseEvents")).get("eventGroups"):
        yield _total(events, "deaths", "Deaths from any cause")
        yield _total(events, "serious", "Any serious adverse event")


def _details(protocol: _Json, results: _Json) -> Iterator[str]:
    yield "Summary"
    yield _module(protocol, "description").get("briefSummary", "Not given.")
    yield "Eligibility"
    yield from _criteria(_module(protocol, "eligibility").get("eligibilityCriteria", "Not given."))
    if results:
        yield from _posted_results(results)
        return
    yield "Planned outcomes"
    for kind in ("primary", "secondary"):
        for outcome in _module(protocol, "outcomes").get(f"{kind}Outcomes", []):
            yield f"Planned {kind} outcome: {_fields(outcome, 'measure', 'timeFrame')}"


def _criteria(text: str) -> Iterator[str]:
    """The eligibility criteria. An exclusion is labelled, or it would pass for who was studied."""
    excludes = False
    for line in filter(str.strip, text.splitlines()):
        excludes = excludes and not _INCLUSION_HEADING.search(line)
        criterion = re.sub(r"^\s*(?:[*-]|\d+\.) ", "", line)
        yield _sentence(f"Under exclusion criteria: {criterion}") if excludes else line
        excludes = excludes or bool(_EXCLUSION_HEADING.match(line))


def _posted_results(results: _Json) -> Iterator[str]:
    """The results, a whole sentence to a line, since judges may see one without the others."""
    yield "Baseline characteristics"
    baseline = _module(results, "baselineCharacteristics")
    for measure in baseline.get("measures", []):
        yield from _measurements("At baseline", baseline | measure)
    yield "Results"
    yield from _outcomes(results)
    yield from _harms(_module(results, "adverseEvents"))


def _outcomes(results: _Json) -> Iterator[str]:
    outcomes = _module(results, "outcomeMeasures").get("outcomeMeasures", [])
    for outcome in sorted(outcomes, key=lambda outcome: outcome.get("type") != "PRIMARY"):
        kind = f"{outcome.get('type', 'Other').replace('_', ' ').capitalize()} outcome"
        yield from _measurements(kind, outcome)
        yield from _analyses(kind, outcome)


def _measurements(kind: str, measure: _Json) -> Iterator[str]:
    """A line for each subgroup and category, with each arm's value and denominator."""
    arms = {group["id"]: group["title"] for group in measure.get("groups", [])}
    statistic = _fields(measure, "paramType", "unitOfMeasure", "dispersionType").replace("_", " ")
    for subgroup in measure.get("classes", []):
        sizes = {
            count["groupId"]: f" in {count.get('value')} {denominator.get('units', '').lower()}"
            for denominator in subgroup.get("denoms") or measure.get("denoms", [])
            for count in denominator.get("counts", [])
        }
        for category in subgroup.get("categories", []):
            values = [
                f"{arms.get(m['groupId'])}: {_value(m)}{sizes.get(m['groupId'], '')}"
                for m in category.get("measurements", [])
            ]
            labels = [measure.get("title"), subgroup.get("title"), category.get("title")]
            yield _sentence(kind, *labels, measure.get("timeFrame"), statistic, *values)
    if analysed := measure.get("populationDescription"):
        yield _sentence(kind, measure.get("title"), f"who was analysed: {analysed}")


def _value(measurement: _Json) -> str:
    spread = measurement.get("spread") or _range(measurement, "lowerLimit", "upperLimit")
    return f"{measurement.get('value')} ({spread})" if spread else str(measurement.get("value"))


def _analyses(kind: str, outcome: _Json) -> Iterator[str]:
    """A line for each comparison. Its `groupDescription` is what names its subgroup."""
    arms = {group["id"]: group["title"] for group in outcome.get("groups", [])}
    for analysis in outcome.get("analyses", []):
        interval = _range(analysis, "ciLowerLimit", "ciUpperLimit")
        yield _sentence(
            kind,
            _fields(outcome, "title", "timeFrame"),
            analysis.get("groupDescription"),
            "comparing " + " and ".join(arms.get(id, id) for id in analysis.get("groupIds", [])),
            f"{analysis.get('paramType', '')} {analysis.get('paramValue', '')}",
            interval and f"{analysis.get('ciPctValue', '')}% CI {interval}",
            analysis.get("pValue") and f"p-value {analysis['pValue']}",
            analysis.get("estimateComment"),
        )


def _harms(events: _Json) -> Iterator[str]:
    """A line for each adverse event, with each arm's count."""
    if not (groups := events.get("eventGroups", [])):
        return
    yield "Adverse events"
    yield _sentence("Adverse events were collected over", events.get("timeFrame"))
    yield _total(events, "other", "Any non-serious adverse event")
    arms = {group["id"]: group["title"] for group in groups}
    for kind, name in (("serious", "Serious"), ("other", "Non-serious")):
        for event in events.get(f"{kind}Events", []):
            counts = [_affected(arms.get(s["groupId"]), s, "num") for s in event.get("stats", [])]
            yield _sentence(f"{name} adverse event: {event.get('term')}", *counts)


def _total(events: _Json, kind: str, name: str) -> str:
    return _sentence(name, *(_affected(g["title"], g, f"{kind}Num") for g in events["eventGroups"]))


def _affected(arm: str | None, counts: _Json, prefix: str) -> str:
    affected, at_risk = counts.get(f"{prefix}Affected"), counts.get(f"{prefix}AtRisk")
    if affected is None:
        return f"{arm}: not reported"
    return f"{arm}: {affected} of {at_risk or 'an unknown number of'} participants"


def _range(entry: _Json, lower: str, upper: str) -> str:
    has_limit = lower in entry or upper in entry
    return f"{entry.get(lower, 'NA')} to {entry.get(upper, 'NA')}" if has_limit else ""


def _sentence(*parts: str | None) -> str:
    """The parts as one sentence, without the full stops at which it would be cut into passages."""
    text = "; ".join(" ".join(part.split()).rstrip(".") for part in parts if part and part.strip())
    return re.sub(r"\. (?=[A-Z])", ", ", text) + "."


def _module(section: _Json, name: str) -> _Json:
    return dict(section.get(f"{name}Module", {}))


def _as_lines(paragraphs: Iterator[str]) -> str:
    lines = "\n".join(paragraphs).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def _fields(entry: _Json, *names: str) -> str:
    values = [entry[name] for name in names if entry.get(name)]
    return "; ".join(", ".join(v) if isinstance(v, list) else str(v) for v in values)
