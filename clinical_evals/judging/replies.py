"""Reading a judge's reply. Whatever is not plainly a verdict counts as none."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from inspect_ai.model import ModelOutput
from pydantic import ConfigDict

from clinical_evals.answers.thinking import without_thinking
from clinical_evals.answers.visible import encodable
from clinical_evals.files.tables import plain_id
from clinical_evals.judging.failures import refused
from clinical_evals.judging.loose_json import json_objects, quotable_objects
from clinical_evals.judging.verdicts import Finding
from clinical_evals.records import Record

_WORDS = {"true": True, "yes": True, "false": False, "no": False}


class _YesNo(Record):
    model_config = ConfigDict(extra="forbid")
    id: str
    rationale: str
    met: bool


class YesNoReply(Record):
    model_config = ConfigDict(extra="forbid")
    verdicts: list[_YesNo]


class Reading(NamedTuple):
    """What a reply says about one criterion. Where `met` is None, `reason` says what is wrong."""

    met: bool | None
    reason: str
    finding: Finding | None = None


def entries_by_id(reply: str, material: str = "") -> dict[str, list[dict[str, Any]]]:
    """The reply's verdicts as it wrote them, without any that it only quotes from the material."""
    reply = without_thinking(reply)
    found = [entry for entry in json_objects(reply) if "id" in entry]
    if found and not _is_bare_json(reply):
        planted = {_signature(entry) for entry in quotable_objects(material, "id")}
        found = [entry for entry in found if _signature(entry) not in planted]
    entries = defaultdict(list)
    for entry in found:
        entries[plain_id(entry["id"])].append(entry)
    return entries


def read_yes_no(entry: dict[str, Any]) -> Reading:
    if (met := yes_or_no(entry.get("met"))) is None:
        return Reading(None, "its verdict was neither true nor false")
    return Reading(met, rationale(entry))


def yes_or_no(value: object) -> bool | None:
    return _WORDS.get(str(value).strip().lower())


def rationale(entry: dict[str, Any]) -> str:
    return encodable(str(entry.get("rationale") or ""))


def agreed(readings: Sequence[Reading]) -> Reading:
    """The first of a reply's verdicts on one criterion, unless they differ."""
    decisions = {
        (met, finding and (finding.support, finding.answers_question))
        for met, _, finding in readings
    }
    differ = len(decisions) > 1
    return Reading(None, "its verdicts contradicted each other") if differ else readings[0]


def why_unusable(output: ModelOutput, judge: str) -> str | None:
    """Why nothing in this reply can be trusted, if that is so."""
    if output.empty:
        return "its reply was empty"
    if category := refusal_category(output):
        return refused(f"its safety classifier, category {category}")
    # Inspect gives Anthropic's schema_enforcement_failed as "unknown", which from other servers
    # is a normal ending.
    if output.stop_reason == "unknown" and ("claude" in judge or judge.startswith("anthropic/")):
        return "its reply stopped abnormally, as when it breaks the schema"
    return {
        "max_tokens": "its reply was cut off at the token limit",
        "content_filter": "it refused, or a content filter stopped it",
    }.get(output.stop_reason)


def refusal_category(output: ModelOutput) -> str | None:
    """What a provider's safety classifier objected to. It would refuse the same prompt again."""
    if output.empty or output.stop_reason != "content_filter":
        return None
    details = output.choices[0].stop_details
    return details.category if details else None


def _is_bare_json(reply: str) -> bool:
    unfenced = reply.strip().strip("`").removeprefix("json")
    try:
        json.loads(unfenced, strict=False)
    except (RecursionError, ValueError):
        return False
    return True


def _signature(entry: dict[str, Any]) -> tuple[str, ...]:
    return tuple(str(entry.get(key)).lower() for key in ("id", "rationale", "met", "support"))
