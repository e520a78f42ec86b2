"""Finding JSON objects in a model's text, also where they are written as Python or JavaScript.

A repair library will not do: json-repair reads {"met": false, "met": true}, and a rationale that
quotes "met": true, as a yes. In these patterns a scan that starts at one brace never joins a scan
from another, so the work is linear.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from clinical_evals.files.text import unique_keys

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


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The flat objects in prose, fences or other objects.

    Only an object that is closed, with all that is around it, is read leniently. So nothing is
    made of a reply that was cut off, nor of an object that is quoted inside a string.
    """
    position = 0
    while (opening := _OPENING.search(text, position)) and (end := _end(text, opening.start())):
        yield from _valid_objects(text[position : opening.start()])
        whole = text[opening.start() : end]
        yield from flat_objects(whole) or _loose_objects(whole) or _valid_objects(whole)
        position = end
    yield from _valid_objects(text[position:])


def quotable_objects(text: str, key: str) -> Iterator[dict[str, Any]]:
    """Every flat object with this key that could be copied out, whatever stands around it."""
    for source in set(_FLAT_FROM_ANY_BRACE.findall(text)):
        yield from flat_objects(source) or (_loose_objects(source) if key in source else ())


def _end(text: str, start: int) -> int | None:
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
        yield from flat_objects(source)


def flat_objects(source: str, loads: Callable[..., object] = json.loads) -> list[dict[str, Any]]:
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

    return flat_objects(_STRING_OR_CONSTANT.sub(_mend_token, source), json5.loads)


def _mend_token(token: re.Match[str]) -> str:
    r"""Rewrite what JSON5 lacks: True, and the backslash and apostrophe in 'the patient's \1'."""
    if token[0] in _PYTHON_CONSTANTS:
        return _PYTHON_CONSTANTS[token[0]]
    return _ESCAPE_OR_APOSTROPHE.sub(lambda found: found[1] or f"\\{found[0]}", token[0])
