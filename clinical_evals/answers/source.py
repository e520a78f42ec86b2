"""The public `Source`, and parsing sources from what solvers and files give."""

import re
import unicodedata
from typing import Any, Self

from pydantic import ConfigDict, ValidationInfo, field_validator, model_validator

from clinical_evals.answers.identifiers import in_url
from clinical_evals.answers.source_fields import NOTHING, fields_of
from clinical_evals.answers.source_lists import entries_in, numbered_entries
from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row, plain_id
from clinical_evals.records import Record

IDENTIFIERS = {"pmid": "PMID ", "pmcid": "", "doi": "doi:", "nct": "", "url": ""}
"""The fields that identify a work, each with the prefix that it is written with."""

_FORMS = {
    "pmid": (r"(?:PMID:?\s*)?0*(\d{1,12})", "12345678"),
    "pmcid": (r"(?:PMC)?(\d{1,10})(?:\.\d+)?", "PMC1234567"),
    "doi": (r"(?:doi:?\s*|(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S*)", "10.1000/abc123"),
    "nct": (r"NCT(\d{8})", "NCT01234567"),
}


class Source(Record):
    """A work that an answer rests on. `text` is the passage that the system read."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    title: str | None = None
    text: str | None = None
    pmid: str | None = None
    pmcid: str | None = None
    doi: str | None = None
    nct: str | None = None
    url: str | None = None

    @field_validator(*_FORMS, mode="before")
    @classmethod
    def _bare_identifier(cls, value: object, info: ValidationInfo) -> str | None:
        kind, text = str(info.field_name), plain_id(value)
        if cls is not Source:
            return text or None  # what an answer cites is looked up as it stands
        if text.lower() in NOTHING:
            return None
        if text.startswith("http"):
            text = in_url(text).get(kind, text)
        if kind != "doi":
            text = unicodedata.normalize("NFKC", text)  # no registry knows full-width digits
        form, example = _FORMS[kind]
        if not (match := re.fullmatch(form, text, re.IGNORECASE)):
            raise ValueError(f"it should look like {example}")
        return {"pmcid": "PMC", "nct": "NCT"}.get(kind, "") + match[1]

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if type(self) is Source and not (self.title or self.text or self.identifiers()):
            raise ValueError(f"a source needs one of {', '.join(Source.model_fields)}")
        return self

    def identifiers(self) -> dict[str, str]:
        """The identifiers that are set, by field name."""
        return {kind: value for kind in IDENTIFIERS if (value := getattr(self, kind))}


class Listed(Source):
    """An entry of a list of sources. An empty one holds a number that the list leaves out."""

    reference: str | None = None
    """The reference as it was written, if the source was given as text."""
    link_title: str | None = None
    """What a search engine called the page. The answer does not claim it."""


def is_gap(source: Source) -> bool:
    """Whether it is the empty entry that holds a number which its list skips."""
    return not source.model_dump(exclude_none=True)


def listed_sources(place: str, listed: object, first: int = 1) -> list[Listed]:
    """The sources in a list, or in a cell that holds one, in the order of their markers."""
    try:
        entries = entries_in(listed, first)
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None
    sources = [_listed(f"{place}, source {n}", entry) for n, entry in enumerate(entries, first)]
    while sources and is_gap(sources[-1]):
        sources.pop()
    return sources


def unnumbered_sources(place: str, listed: object) -> list[Listed]:
    """One source for each entry of a list, whatever numbers the entries give themselves."""
    sources = []
    for position, (_, entry) in enumerate(numbered_entries(listed), 1):
        sources.append(_listed(f"{place}, source {position}", entry))
        if is_gap(sources[-1]):
            raise InputError(f"{place}, source {position} is empty. Leave it out.")
    return sources


def _listed(place: str, entry: object) -> Listed:
    if isinstance(entry, Source):
        return Listed.model_validate(entry.model_dump(include=set(Listed.model_fields)))
    try:
        fields = fields_of(entry)
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None
    if fields and "reference" not in fields:
        fields = dict(Row(place, fields).parse(Source))  # which checks the identifiers
    return Row(place, fields).parse(Listed)


def source_in(row: Row) -> Source:
    """The source in a row of a user's file, which may have other columns too."""
    aliases = {"text": "abstract", "nct": "nct_id", "url": "link"}
    cells: dict[str, Any] = {
        name: row.cells.get(name) or row.cells.get(aliases.get(name, name))
        for name in Source.model_fields
    }
    return Row(row.place, cells).parse(Source)
