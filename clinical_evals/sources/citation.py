"""A source as an answer cites it, with what a look-up found."""

from typing import Literal

from clinical_evals.sources.block_pages import is_block_page
from clinical_evals.sources.identifiers import ids_in_url
from clinical_evals.sources.source import IDENTIFIERS, ListedSource, Source

Status = Literal["verified", "mismatched", "not_found", "unverified", "unreachable"]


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
