"""A work's identifiers, the public `Source`, and a source as an entry of a numbered list."""

import re
import unicodedata
from typing import Self

from pydantic import ConfigDict, ValidationInfo, field_validator, model_validator

from clinical_evals.files.tables import is_missing, plain_id
from clinical_evals.records import Record, encodable
from clinical_evals.sources.identifiers import identifier_key, ids_in_url

IDENTIFIERS = {"pmid": "PMID ", "pmcid": "", "doi": "doi:", "nct": "", "url": ""}
"""The fields that identify a work, each with the prefix that it is written with."""

_FORMS = {
    "pmid": (r"(?:PMID:?\s*)?0*(\d{1,12})", "12345678"),
    "pmcid": (r"(?:PMC)?(\d{1,10})(?:\.\d+)?", "PMC1234567"),
    "doi": (r"(?:doi:?\s*|(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S*)", "10.1000/abc123"),
    "nct": (r"NCT(\d{8})", "NCT01234567"),
}


class Identifiers(Record):
    """The identifiers of one work, which both a source and a registry's record have."""

    pmid: str | None = None
    pmcid: str | None = None
    doi: str | None = None
    nct: str | None = None
    url: str | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _make_encodable(cls, value: object) -> object:
        if isinstance(value, tuple):
            return tuple(map(encodable, value))
        return encodable(value) if isinstance(value, str) else value

    def identifiers(self) -> dict[str, str]:
        """The identifiers that are set, by field name."""
        return {kind: value for kind in IDENTIFIERS if (value := getattr(self, kind))}

    def identifier_keys(self) -> list[str]:
        """The identifiers in their normal form, such as "pmid:123"."""
        return [identifier_key(kind, value) for kind, value in self.identifiers().items()]


class Source(Identifiers):
    """A work that an answer rests on. `text` is the passage that the system read."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    title: str | None = None
    text: str | None = None

    @field_validator(*_FORMS, mode="before")
    @classmethod
    def _bare_identifier(cls, value: object, info: ValidationInfo) -> str | None:
        kind, text = str(info.field_name), plain_id(value)
        if cls is not Source:
            return text or None  # a malformed one in an answer is a finding, not an error
        if is_missing(text):
            return None
        if text.startswith("http"):
            text = ids_in_url(text).get(kind, text)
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


class ListedSource(Source):
    """An entry of a list of sources. An empty one is a gap in the list's numbers."""

    reference: str | None = None
    """The reference as it was written, if the source was given as text."""
    link_title: str | None = None
    """The title that a search engine or crawler gave the page. The answer does not claim it."""


def is_gap(source: Source) -> bool:
    return not source.model_dump(exclude_none=True)
