"""Reading a judge's reply. Whatever is not plainly a verdict counts as none.

Its JSON may be written as Python or JavaScript. A repair library will not do: json-repair reads
{"met": false, "met": true}, and a rationale that quotes "met": true, as a yes. In our patterns a
scan that starts at one brace never joins a scan from another, so the work is linear.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from types import GenericAlias
from typing import Any

from pydantic import ConfigDict, create_model

from clinical_evals.answers.hidden import strip_thinking
from clinical_evals.files.tables import plain_id
from clinical_evals.files.text import unique_keys
from clinical_evals.judging.verdicts import Vote
from clinical_evals.records import Record, encodable

_WORDS = {"true": True, "yes": True, "false": False, "no": False}

_DOUBLE_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_APOSTROPHE = r"(?<=\w)'(?=\w)"  # the patient's
_SINGLE_QUOTED = rf"(?<!\w)'(?:[^'\\]++|\\.|{_APOSTROPHE})*+'"
_STRING = rf"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}"

# A flat object has no object inside it: {"id": "1", "met": true}
_FLAT = re.compile(rf'\{{(?:[^{{}}"\\]++|{_DOUBLE_QUOTED})*+\}}', re.DOTALL)
_FLAT_FROM_ANY_BRACE = re.compile(rf"""(?=(\{{(?:[^{{}}"'\\]++|{_STRING})*+\}}))""", re.DOTALL)
# {'verdicts': or {id: opens an object, and {as asked} does not.
_OPENING = re.compile(r"""\{\s*+["']?\w++["']?\s*+:""")
_STRING_OR_BRACE = re.compile(rf"""{_STRING}|[{{}}"]|(?<!\w)'""", re.DOTALL)
_STRING_OR_CONSTANT = re.compile(rf"{_STRING}|\b(?:True|False|None)\b", re.DOTALL)
_ESCAPE_OR_APOSTROPHE = re.compile(rf"""(\\(?:u[\da-fA-F]{{4}}|["'\\/bfnrt]))|\\|{_APOSTROPHE}""")
_PYTHON_CONSTANTS = {"True": "true", "False": "false", "None": "null"}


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
    is_bare_json = _flat_objects(reply.strip().strip("`").removeprefix("json"))
    if found and not is_bare_json:
        planted = {_signature(entry) for entry in _quotable_objects(material, "id")}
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


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The flat objects in prose, fences or other objects.

    Only an object that is closed, with all that is around it, is read leniently. So nothing is
    made of a reply that was cut off, nor of an object that is quoted inside a string.
    """
    position = 0
    while (brace := _OPENING.search(text, position)) and (end := _end_of(text, brace.start())):
        yield from _valid_objects(text[position : brace.start()])
        whole = text[brace.start() : end]
        yield from _flat_objects(whole) or _loose_objects(whole) or _valid_objects(whole)
        position = end
    yield from _valid_objects(text[position:])


def _quotable_objects(text: str, key: str) -> Iterator[dict[str, Any]]:
    """Every flat object with this key that could be copied out, whatever stands around it."""
    for source in set(_FLAT_FROM_ANY_BRACE.findall(text)):
        yield from _flat_objects(source) or (_loose_objects(source) if key in source else ())


def _end_of(text: str, start: int) -> int | None:
    """Where the object that opens at `start` ends, if it does."""
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        if token[0] in ('"', "'"):  # a string that never ends
            return None
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    return None


def _valid_objects(text: str) -> Iterator[dict[str, Any]]:
    for source in _FLAT.findall(text):
        yield from _flat_objects(source)


def _flat_objects(source: str, loads: Callable[..., object] = json.loads) -> list[dict[str, Any]]:
    """The flat objects of one JSON document, in order. There are none if it is not valid."""
    found = []

    def collect(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found.append(unique_keys(pairs))
        return found[-1]

    try:
        loads(source, object_pairs_hook=collect, strict=False)
    except (RecursionError, ValueError):
        return []
    return [each for each in found if not any(map(_holds_object, each.values()))]


def _holds_object(value: object) -> bool:
    return any(isinstance(part, dict) for part in (value if isinstance(value, list) else [value]))


def _loose_objects(source: str) -> list[dict[str, Any]]:
    """Read the document as JSON5, which has single quotes, bare keys and trailing commas."""
    import json5

    return _flat_objects(_STRING_OR_CONSTANT.sub(_mend_token, source), json5.loads)


def _mend_token(token: re.Match[str]) -> str:
    r"""Rewrite what JSON5 lacks: True, and the backslash and apostrophe in 'the patient's \1'."""
    if token[0] in _PYTHON_CONSTANTS:
        return _PYTHON_CONSTANTS[token[0]]
    return _ESCAPE_OR_APOSTROPHE.sub(lambda found: found[1] or f"\\{found[0]}", token[0])
