"""Reading a judge's reply. Whatever is not plainly a verdict counts as none."""

from collections import defaultdict
from collections.abc import Sequence
from types import GenericAlias
from typing import Any

from pydantic import ConfigDict, create_model

from clinical_evals.answers.thinking import strip_thinking
from clinical_evals.files.tables import plain_id
from clinical_evals.judging.loose_json import flat_objects, json_objects, quotable_objects
from clinical_evals.judging.verdicts import Vote
from clinical_evals.records import Record, encodable

_WORDS = {"true": True, "yes": True, "false": False, "no": False}


class ReplyShape(Record):
    """The form of a reply, from which its schema is made. A strict one allows no other field."""

    model_config = ConfigDict(extra="forbid")


def verdicts_shape(**fields: Any) -> type[ReplyShape]:
    """The form `{"verdicts": [{"id": ..., FIELD: ...}]}`, given each field's type in its order."""
    verdict = create_model("Verdict", __base__=ReplyShape, id=str, **fields)
    listed: Any = GenericAlias(list, verdict)
    return create_model("Reply", __base__=ReplyShape, verdicts=listed)


YES_NO = verdicts_shape(rationale=str, met=bool)


def entries_by_id(reply: str, material: str = "") -> dict[str, list[dict[str, Any]]]:
    """The reply's verdicts as it wrote them, without any that it only quotes from the material."""
    reply = strip_thinking(reply)
    found = [entry for entry in json_objects(reply) if "id" in entry]
    is_bare_json = flat_objects(reply.strip().strip("`").removeprefix("json"))
    if found and not is_bare_json:
        planted = {_signature(entry) for entry in quotable_objects(material, "id")}
        found = [entry for entry in found if _signature(entry) not in planted]
    entries = defaultdict(list)
    for entry in found:
        entries[plain_id(entry["id"])].append(entry)
    return entries


def no_vote(reason: str) -> Vote:
    """The record of a judge's failing to give a verdict."""
    return Vote(met=None, reason=reason)


def read_yes_no(entry: dict[str, Any]) -> Vote:
    if (met := _WORDS.get(str(entry.get("met")).strip().lower())) is None:
        return no_vote("its verdict was neither true nor false")
    return Vote(met=met, reason=rationale(entry))


def rationale(entry: dict[str, Any]) -> str:
    return encodable(str(entry.get("rationale") or ""))


def only_vote(votes: Sequence[Vote]) -> Vote:
    """The first of a reply's verdicts on one criterion, unless they differ."""
    decisions = set(map(_decision, votes))
    return no_vote("its verdicts contradicted each other") if len(decisions) > 1 else votes[0]


def _decision(vote: Vote) -> tuple[object, ...]:
    assessment = vote.assessment
    return vote.met, vote.sources, assessment and (assessment.kind, assessment.support)


def _signature(entry: dict[str, Any]) -> tuple[str, ...]:
    return tuple(str(entry.get(key)).lower() for key in ("id", "rationale", "met", "support"))
