"""Finding JSON objects in a model's text, also where they are written as Python or JavaScript.

A repair library will not do: json-repair reads {"met": false, "met": true}, and a rationale that
quotes "met": true, as a yes. In these patterns a scan that starts at one brace never joins a scan
from another, so the work is linear.
"""

import json
import re
from collections.abc import Iterator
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
        value = _as_json(whole) or _as_json5(whole)
        yield from _flat_parts(value) if value else _valid_objects(whole)
        position = end
    yield from _valid_objects(text[position:])


def quotable_objects(text: str, key: str) -> Iterator[dict[str, Any]]:
    """Every flat object with this key that could be copied out, whatever stands around it."""
    for source in set(_FLAT_FROM_ANY_BRACE.findall(text)):
        if value := _as_json(source) or (key in source and _as_json5(source)):
            yield value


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
    return filter(None, map(_as_json, _FLAT.findall(text)))


def _flat_parts(value: object) -> list[dict[str, Any]]:
    found, waiting = [], [value]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict) and not any(map(_holds_object, part.values())):
            found.append(part)
        elif isinstance(part, dict | list):
            waiting += reversed(part.values() if isinstance(part, dict) else part)
    return found


def _holds_object(value: object) -> bool:
    return any(isinstance(part, dict) for part in (value if isinstance(value, list) else [value]))


def _as_json(source: str) -> Any:
    try:
        return json.loads(source, object_pairs_hook=unique_keys, strict=False)
    except (RecursionError, ValueError):
        return None


def _as_json5(source: str) -> Any:
    """JSON5 has single quotes, bare keys and trailing commas."""
    import json5

    mended = _STRING_OR_CONSTANT.sub(_mended, source)
    try:
        return json5.loads(mended, object_pairs_hook=unique_keys, strict=False)
    except (RecursionError, ValueError):
        return None


def _mended(token: re.Match[str]) -> str:
    r"""What JSON5 lacks: True, and the backslash and apostrophe in 'the patient's \1'."""
    if token[0] in _PYTHON_CONSTANTS:
        return _PYTHON_CONSTANTS[token[0]]
    return _ESCAPE_OR_APOSTROPHE.sub(lambda found: found[1] or f"\\{found[0]}", token[0])
