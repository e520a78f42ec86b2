"""Text and JSON from files as people save them."""

import codecs
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from clinical_evals.errors import InputError
from clinical_evals.limits import FILE_BYTES, NESTING

_BYTE_ORDER_MARKS = [
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((codecs.BOM_UTF8,), "utf-8"),
]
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
    raw = read_bytes(path)
    try:
        text = raw.decode(_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the encoding is unknown or mixed. Save the file as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as CSV, JSON or xlsx.")
    return plain_line_ends(text.lstrip("\ufeff").removesuffix("\x1a"))


def plain_line_ends(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(raw: bytes) -> str:
    for marks, encoding in _BYTE_ORDER_MARKS:
        if raw.startswith(marks):
            return encoding
    if b"\0" in raw[:2]:
        return "utf-16-be" if raw[0] == 0 else "utf-16-le"
    # One well-formed UTF-8 character is next to impossible in Windows-1252 text.
    return "cp1252" if raw.decode("utf-8", "ignore").isascii() else "utf-8"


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
    """An `object_pairs_hook` that does not let a later value silently win."""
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
