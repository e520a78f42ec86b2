"""Text and JSON, in files and cells, as people save them."""

import ast
import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from clinical_evals.limits import FILE_BYTES, NESTING
from clinical_evals.problems import InputError

Place = tuple[str | int, ...]
"""The keys that lead to a value in JSON."""

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# A few words cannot tell these from each other, so they are refused by name and never guessed at.
_REFUSED = ("cp1250", "cp1251", "cp1253", "cp1254", "cp1257", "gb18030", "cp932", "cp949", "big5")
# Swedish and German open a quotation with these, which ftfy takes for a sign of garbling.
_OPENING_QUOTE = re.compile(r"(?<=[\s(\"',;|])[”»›]")
# Signs such as "≥" and "℃" in GBK, as Windows-1252 shows them. Spanish has "¡" before a vowel.
_GBK_SIGN = re.compile(r"[¡¦](?![áéíóú¡¿])[\xa1-\xff]", re.IGNORECASE)
_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")

_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
# NumPy writes ['a' 'b'] with no comma, which Python would read as ['ab'].
_ITEM_AND_GAP = re.compile(rf"""({_STRING}|[}}\d])(\s++(?=['"{{\d]))?""")
# <NodeRelationship.SOURCE: '1'>
_STRING_OR_ENUM = re.compile(rf"({_STRING})|<\w++\.\w++: ('\w++')>")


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
    import chardet
    from ftfy.badness import is_bad

    content, known = read_bytes(path), [*_UNICODE, "cp1252", *_REFUSED]
    found = chardet.detect(content, max_bytes=FILE_BYTES, include_encodings=known)["encoding"]
    try:
        text = content.decode(found or "utf-8")
    except UnicodeDecodeError:
        text = None
    is_unicode = (found or "utf-8").lower() in _UNICODE
    if text is None or "\0" in text:
        problem = "is not a text file, or its encoding is unknown"
    elif not is_unicode and is_bad(_OPENING_QUOTE.sub("", text)):  # "≥" as "â‰¥"
        problem = "would be garbled, as UTF-8 with a byte of another encoding is"
    elif not is_unicode and _GBK_SIGN.search(text):
        problem = "seems to be in GBK, which is not read"
    # Code pages agree on signs such as "ü" and "°", and then it does not matter which it is.
    elif not is_unicode and text != content.decode("cp1252", "replace"):
        problem = f"seems to be in {found}, which is not read"
    else:
        return normalise_line_ends(text.lstrip("\ufeff").removesuffix("\x1a"))
    raise InputError(
        f"{path} {problem}. Open it, retype any character that looks wrong, and save it as xlsx, "
        "or as CSV or JSON in UTF-8."
    )


def normalise_line_ends(text: str) -> str:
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
            if any(len(at) >= NESTING for at, v in json_nodes(value) if isinstance(v, dict | list)):
                raise RecursionError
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


def json_nodes(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Every value in JSON of an unknown shape, with the keys that lead to it, parents first."""
    yield place, value
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from json_nodes(child, (*place, key))


def parse_literal(cell: Any) -> Any:
    """The list or object that a cell's text holds, or else the cell itself."""
    if isinstance(cell, str) and cell.startswith(("[", "{", "(")):
        with contextlib.suppress(RecursionError, ValueError):
            return json.loads(cell, object_pairs_hook=unique_keys, strict=False)
        text = _STRING_OR_ENUM.sub(lambda found: found[1] or found[2], cell)
        text = _ITEM_AND_GAP.sub(lambda item: item[1] + ("," if item[2] else ""), text)
        with contextlib.suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
            return _literal(ast.parse(text, mode="eval").body)
    return cell


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [_literal(item) for item in items]
        case ast.Dict(keys, values):
            return {str(_literal(k)): _literal(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(args=[first, *_]):  # np.int64(7)
            return _literal(first)
        case ast.Call(keywords=fields):  # Document(page_content='...')
            return {field.arg: _literal(field.value) for field in fields}
        case ast.Name("nan") | None:
            return None
    return ast.literal_eval(node)
