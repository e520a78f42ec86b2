"""Text and JSON from files as people save them."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from clinical_evals.errors import InputError
from clinical_evals.limits import FILE_BYTES, NESTING

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")


def user_path(name: str | Path) -> Path:
    """The path that a user typed, which must exist."""
    path = Path(name).expanduser()
    # `inspect eval pancanbench_task/` builds the task inside that folder.
    for place in (path, Path(os.environ.get("PWD", "")) / path):
        if place.exists():
            return place
    raise InputError(f"{name}: there is no such file or folder. Check the path.")


def read_bytes(path: Path, most: int = FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            refuse_if_large(path, os.fstat(file.fileno()).st_size)
            return file.read(most)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None


def refuse_if_large(path: Path, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{path} holds {size / 1e6:.0f} MB, and the limit is {FILE_BYTES / 1e6:.0f} MB. "
            "Leave out what this run does not need."
        )


def read_text(path: Path) -> str:
    """The file's text, from UTF-8, UTF-16, UTF-32 or Windows-1252, with plain line ends."""
    # The whole file must decode, but only its first bytes are rated for plausibility: further on,
    # a few signs such as "≥" can make good UTF-8 look less plausible than Windows-1252.
    text = from_bytes(read_bytes(path), steps=1, chunk_size=20, cp_isolation=_ENCODINGS).best()
    if text is None or "\0" in str(text):
        raise InputError(
            f"{path} is not a text file, or its encoding is unknown. Save it as xlsx, or as CSV "
            "or JSON in UTF-8."
        )
    return plain_line_ends(str(text).lstrip("\ufeff").removesuffix("\x1a"))


def plain_line_ends(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def json_values(path: Path, text: str) -> list[tuple[int, Any]]:
    """Each JSON value in the text with its line: one in a JSON file, many in JSON Lines."""
    decoder = json.JSONDecoder(object_pairs_hook=unique_keys, strict=False)
    values, line, start, end = [], 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            _check_depth(value)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON "
                f"({error.msg}). Mend it there; JSON has no comments or trailing commas."
            ) from None
        except RecursionError:
            raise InputError(
                f"{path}, line {line}: nested more than {NESTING} levels deep. Flatten it."
            ) from None
        except ValueError as error:
            raise InputError(f"{path}, in the value from line {line}: {error}.") from None
        values.append((line, value))
    return values


def read_json(path: Path) -> Any:
    values = json_values(path, read_text(path))
    if len(values) != 1:
        raise InputError(f"{path} holds {len(values)} JSON values. It should hold exactly one.")
    return values[0][1]


def unique_keys(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` that refuses a key with two different values."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise ValueError(f"the key {key!r} has two values. Keep one")
        found[key] = value
    return found


def _check_depth(value: Any, depth: int = 1) -> None:
    if isinstance(value, dict | list):
        if depth > NESTING:
            raise RecursionError
        for child in value.values() if isinstance(value, dict) else value:
            _check_depth(child, depth + 1)
