"""Checking files against MANIFEST.json, whose exact shape the dataset card does not give."""

import hashlib
import re
from pathlib import Path, PurePosixPath
from typing import Any

from clinical_evals.errors import InputError
from clinical_evals.files.text import read_bytes, read_json
from precision_evidence_task.tree import dotted, enclosing, nodes

MANIFEST = "MANIFEST.json"

_SHA256 = re.compile(r"(?:sha-?256[:=-])?([0-9a-f]{64})", re.IGNORECASE)
_ROW_COUNT = re.compile(r"(?:n|num|total)?_?(?:rows?|questions?)_?(?:count)?", re.IGNORECASE)


def check_manifest(folder: Path, files: list[str], rows: int | None) -> tuple[bool, list[str]]:
    """Whether every file's hash was confirmed, and warnings. A mismatch is refused."""
    path = folder / MANIFEST
    try:
        manifest = read_json(path)
    except InputError:
        return False, [f"{path} is missing or unreadable, so the files were not checked."]
    advice = f"Download the files again or, if you changed them on purpose, delete {path}."
    unchecked = []
    for name in files:
        actual = hashlib.sha256(read_bytes(folder / name)).hexdigest()
        if not (listed := _hashes(manifest, name)):
            unchecked.append(f"the hash of {name}")
        elif actual not in listed:
            raise InputError(f"{folder / name} does not have the SHA-256 in {MANIFEST}. {advice}")
    confirmed = not unchecked
    if rows is not None:
        counts = {
            value
            for place, value in nodes(manifest)
            if type(value) is int and place and _ROW_COUNT.fullmatch(str(place[-1]))
            if "rubric" not in dotted(place)
        }
        if not counts:
            unchecked.append("the row count")
        elif rows not in counts:
            raise InputError(f"{path} lists {max(counts)} rows, but there are {rows}. {advice}")
    warning = f"{path} has a shape that we do not know. Not checked: {', '.join(unchecked)}."
    return confirmed, [warning] if unchecked else []


def _hashes(manifest: Any, name: str) -> set[str]:
    """The hashes under a key with the file's name, or in an entry that has it as a value."""

    def names_file(value: object) -> bool:
        return isinstance(value, str) and PurePosixPath(value).name == name

    entries = {
        place
        for place, value in nodes(manifest)
        if place
        if names_file(place[-1])
        or (isinstance(value, dict) and any(map(names_file, value.values())))
    }
    return {
        match[1].lower()
        for place, value in nodes(manifest)
        if isinstance(value, str) and (match := _SHA256.fullmatch(value))
        if enclosing(place, entries)
    }
