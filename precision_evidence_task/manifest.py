"""Checking files against MANIFEST.json, whose exact shape the dataset card does not give."""

import hashlib
import json
import re
from pathlib import Path, PurePosixPath
from typing import Any

from clinical_evals.errors import InputError
from clinical_evals.files.text import json_nodes, read_bytes, read_json

MANIFEST = "MANIFEST.json"

_SHA256 = re.compile(r'"(?:sha-?256[:=-])?([0-9a-f]{64})"')
_ROW_COUNT = re.compile(r"(?:n|num|total)?_?(?:rows?|questions?)_?(?:count)?", re.IGNORECASE)


def check_manifest(folder: Path, files: list[str], rows: int | None) -> list[str]:
    """Refuse files that differ from the manifest, and give those of which it says nothing."""
    path = folder / MANIFEST
    try:
        manifest = read_json(path)
    except InputError:
        return files
    advice = f"Download the files again or, if you changed them on purpose, delete {path}."
    listed = {name: _hashes(manifest, name) for name in files}
    for name, hashes in listed.items():
        if hashes and hashlib.sha256(read_bytes(folder / name)).hexdigest() not in hashes:
            raise InputError(f"{folder / name} does not have the SHA-256 in {MANIFEST}. {advice}")
    counts = {
        value
        for place, value in json_nodes(manifest)
        if type(value) is int and place and _ROW_COUNT.fullmatch(str(place[-1]))
        if "rubric" not in str(place)
    }
    if rows is not None and counts and rows not in counts:
        raise InputError(f"{path} lists {max(counts)} rows, but there are {rows}. {advice}")
    return [name for name in files if not listed[name]]


def _hashes(manifest: Any, name: str) -> set[str]:
    """The hashes under a key with the file's name, or in an entry that has it as a value."""
    hashes = set[str]()
    for place, value in json_nodes(manifest):
        names = [*place[-1:], *(value.values() if isinstance(value, dict) else ())]
        if place and any(isinstance(n, str) and PurePosixPath(n).name == name for n in names):
            hashes.update(_SHA256.findall(json.dumps(value).lower()))
    return hashes
