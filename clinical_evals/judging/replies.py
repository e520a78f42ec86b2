"""Reading a judge's reply. Whatever is not plainly a verdict counts as none."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from inspect_ai.model import ModelOutput
from pydantic import ConfigDict

from clinical_evals.answers.thinking import strip_thinking
from clinical_evals.files.tables import plain_id
from clinical_evals.judging.failures import refused
from clinical_evals.judging.loose_json import json_objects, quotable_objects
from clinical_evals.judging.verdicts import Vote
from clinical_evals.problems import Cause
from clinical_evals.records import Record, encodable

_WORDS = {"true": True, "yes": True, "false": False, "no": False}


class _YesNo(Record):
    model_config = ConfigDict(extra="forbid")
    id: str
    rationale: str
    met: bool


class YesNoReply(Record):
    model_config = ConfigDict(extra="forbid")
    verdicts: list[_YesNo]


def entries_by_id(reply: str, material: str = "") -> dict[str, list[dict[str, Any]]]:
    """The reply's verdicts as it wrote them, without any that it only quotes from the material."""
    reply = strip_thinking(reply)
    found = [entry for entry in json_objects(reply) if "id" in entry]
    if found and not _is_bare_json(reply):
        planted = {_signature(entry) for entry in quotable_objects(material, "id")}
        found = [entry for entry in found if _signature(entry) not in planted]
    entries = defaultdict(list)
    for entry in found:
        entries[plain_id(entry["id"])].append(entry)
    return entries


def no_vote(reason: str, cause: Cause | None = None) -> Vote:
    """The record of a judge's failing to give a verdict."""
    return Vote(met=None, reason=reason, cause=cause)


def read_yes_no(entry: dict[str, Any]) -> Vote:
    if (met := yes_or_no(entry.get("met"))) is None:
        return no_vote("its verdict was neither true nor false")
    return Vote(met=met, reason=rationale(entry))


def yes_or_no(value: object) -> bool | None:
    return _WORDS.get(str(value).strip().lower())


def rationale(entry: dict[str, Any]) -> str:
    return encodable(str(entry.get("rationale") or ""))


def only_vote(votes: Sequence[Vote]) -> Vote:
    """The first of a reply's verdicts on one criterion, unless they differ."""
    decisions = {
        (
            vote.met,
            vote.sources,
            vote.assessment and (vote.assessment.kind, vote.assessment.support),
        )
        for vote in votes
    }
    return no_vote("its verdicts contradicted each other") if len(decisions) > 1 else votes[0]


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
