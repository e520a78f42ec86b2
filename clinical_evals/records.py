"""The frozen record that everything is parsed into."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Every `inspect` start imports the suite, so validators are built on first use.
    model_config = ConfigDict(frozen=True, defer_build=True)


def fingerprint(*content: object) -> str:
    """The SHA-256 of plain JSON. A record is refused: it would change with every new field."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def encodable(text: str) -> str:
    """The text with "?" for each lone surrogate, which JSON allows but UTF-8 cannot encode."""
    mended = text.encode("utf-8", "replace").decode()
    return text if mended == text else mended  # a copy would stay in memory for the whole run
