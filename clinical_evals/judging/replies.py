"""Reading a judge's reply. Whatever is not plainly a yes or a no is no verdict."""

import json
from typing import Any, NamedTuple

from clinical_evals.answers.thinking import without_thinking
from clinical_evals.answers.visible import encodable
from clinical_evals.files.tables import plain_id
from clinical_evals.judging.loose_json import json_objects, quotable_objects

_WORDS = {"true": True, "yes": True, "false": False, "no": False}


class Reading(NamedTuple):
    met: bool | None
    reason: str


def read_verdicts(reply: str, material: str = "") -> dict[str, Reading]:
    """The reply's verdicts by id, leaving aside any that it only quotes from the material."""
    reply = without_thinking(reply)
    found = list(json_objects(reply))
    if found and not _is_bare_json(reply):
        planted = {_signature(entry) for entry in quotable_objects(material, "met")}
        found = [entry for entry in found if _signature(entry) not in planted]
    verdicts: dict[str, Reading] = {}
    for entry in found:
        if "id" not in entry:
            continue
        met = _WORDS.get(str(entry.get("met")).strip().lower())
        reason = encodable(str(entry.get("rationale") or ""))
        reading = Reading(met, "its verdict was neither true nor false" if met is None else reason)
        id = plain_id(entry["id"])
        if verdicts.setdefault(id, reading).met != met:
            verdicts[id] = Reading(None, "its verdicts contradicted each other")
    return verdicts


def _is_bare_json(reply: str) -> bool:
    unfenced = reply.strip().strip("`").removeprefix("json")
    try:
        json.loads(unfenced, strict=False)
    except (RecursionError, ValueError):
        return False
    return True


def _signature(entry: dict[str, Any]) -> tuple[str, ...]:
    return tuple(str(entry.get(key)).lower() for key in ("id", "rationale", "met"))
