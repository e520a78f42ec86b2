"""A source, as a solver attaches it and as an answer cites it."""

import re
import unicodedata
from typing import Literal, Self

from pydantic import ConfigDict, ValidationInfo, field_validator, model_validator

from clinical_evals.files.tables import is_missing, plain_id
from clinical_evals.records import Record, encodable
from clinical_evals.sources.block_pages import is_block_page
from clinical_evals.sources.identifiers import identifier_key, ids_in_url

IDENTIFIERS = {"pmid": "PMID ", "pmcid": "", "doi": "doi:", "nct": "", "url": ""}
"""The fields that identify a work, each with the prefix that it is written with."""

_FORMS = {
    "pmid": (r"(?:PMID:?\s*)?0*(\d{1,12})", "12345678"),
    "pmcid": (r"(?:PMC)?(\d{1,10})(?:\.\d+)?", "PMC1234567"),
    "doi": (r"(?:doi:?\s*|(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S*)", "10.1000/abc123"),
    "nct": (r"NCT(\d{8})", "NCT01234567"),
}

Status = Literal["verified", "mismatched", "not_found", "unverified", "unreachable"]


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


class Citation(ListedSource):
    """One entry of an answer's numbered list of sources."""

    number: int = 0
    """Unique in the answer. It is the answer's own number for the source, where it has one."""
    markers: tuple[str, ...] = ()
    """The labels that point to it: "2" for [2], and "note" for [^note]."""
    in_text: bool = False
    """Whether the source is written in the answer, and not only attached to it."""
    status: Status | None = None
    note: str | None = None
    retracted: bool = False
    real_identifiers: tuple[str, ...] = ()
    """The identifiers in the work's record, such as "pmid:123", whichever the answer gave."""
    real_title: str | None = None
    real_authors: tuple[str, ...] = ()
    real_other_names: str = ""
    """The record's journal, and whatever else it may be cited by."""
    real_text: str | None = None
    """From a look-up, the abstract. Once passages are chosen, all that judges are shown."""
    full_text: str | None = None
    """The rest of the work, until passages are chosen from it. It is never stored."""
    from_library: bool = False
    document_hash: str | None = None
    """The hash of the library's document, which changes only when that document's rows do."""
    was_down: bool = False
    """Its page could not be fetched for the moment, so regrading tries again."""

    @property
    def was_read(self) -> bool:
        """Whether the work is the one cited, and there is text of it to judge by."""
        return self.status == "verified" and bool(self.real_text or self.full_text)

    @property
    def is_invented(self) -> bool:
        """Whether the work as cited does not exist, or its identifier is another work's."""
        return self.status in ("not_found", "mismatched")

    @property
    def is_bad(self) -> bool:
        """Whether it is invented or retracted."""
        return self.is_invented or self.retracted

    def not_looked_up(self) -> "Citation":
        """A copy without the results of any look-up."""
        written = {*ListedSource.model_fields, "number", "markers", "in_text"}
        return Citation(**self.model_dump(include=written))

    def as_cited(self) -> str:
        """The reference or title on one line, with the identifiers that it does not hold."""
        link_title = None if is_block_page(self.link_title) else self.link_title
        written = self.reference or self.title or link_title or ""
        ids = [IDENTIFIERS[k] + v for k, v in self.identifiers().items() if v not in written]
        return " ".join(" ".join([written, *ids]).split()) or "(no title or identifier)"


def as_citation(source: Source) -> Citation:
    """A solver's source as a citation, with the identifiers in its address filled in."""
    if isinstance(source, Citation):
        return source
    fields = source.model_dump(exclude_none=True, exclude={"url"})
    return Citation.model_validate(ids_in_url(source.url) | fields)
