"""What a look-up finds."""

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
    redirect: str | None = None
    """For a page that only led on to a registry: the address that it led to."""


class Unreachable(Exception):
    """A registry is down. This says nothing about the source."""


class Uncheckable(Exception):
    """The source cannot be read, and nobody with authority says that it does not exist."""
