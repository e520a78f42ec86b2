"""What a look-up finds."""

import re

from pydantic import field_validator

from clinical_evals.answers.identifiers import in_url
from clinical_evals.answers.source import IDENTIFIERS
from clinical_evals.answers.visible import encodable
from clinical_evals.records import Record


class Work(Record):
    """A paper, trial registration or page, as its registry or site gives it."""

    title: str
    text: str = ""
    full_text: str = ""
    other_names: str = ""
    """Journal, acronym, official title: whatever else a right citation may call it by."""
    authors: tuple[str, ...] = ()
    """Family names."""
    year: int | None = None
    retracted: bool = False
    pmid: str | None = None
    pmcid: str | None = None
    doi: str | None = None
    nct: str | None = None
    url: str | None = None
    redirect: str | None = None
    """For a page that only led on to a registry: the address that it led to."""

    @field_validator("*", mode="before")
    @classmethod
    def _storable(cls, value: object) -> object:
        if isinstance(value, tuple):
            return tuple(map(encodable, value))
        return encodable(value) if isinstance(value, str) else value

    def identifiers(self) -> dict[str, str]:
        return {kind: value for kind in IDENTIFIERS if (value := getattr(self, kind))}

    def identifier_keys(self) -> list[str]:
        return [identifier_key(kind, value) for kind, value in self.identifiers().items()]


def identifier_key(kind: str, value: str) -> str:
    """The same for every spelling of one identifier."""
    if kind == "url":
        return "url:" + re.sub(r"^https?://(www\.)?", "", in_url(value)["url"]).rstrip("/")
    return f"{kind}:{value.lower().rstrip('.')}"


class Unreachable(Exception):
    """A registry is down. This says nothing about the source."""


class Uncheckable(Exception):
    """The source cannot be read, and nobody with authority says that it does not exist."""


class Down(Uncheckable):
    """A page cannot be fetched for the moment, so another try may succeed."""


class NotFound(Exception):
    """The authority for an identifier says that there is no such thing."""
