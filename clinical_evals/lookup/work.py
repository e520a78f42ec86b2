"""The record that a look-up returns, and the ways in which it can fail."""

import re

from clinical_evals.privacy import PRIVATE, is_private
from clinical_evals.sources.source import Identifiers

# "Retracted: Title", "RETRACTED Title", "Title [Retracted]", "(Retracted article. See"
_RETRACTED_TITLE = re.compile(
    r"^\W*retracted(?: article| publication)?\s*(?:[:\]]|[-–—] )|^\W*(?-i:RETRACTED (?=.*[a-z]))"
    r"|[(\[]retracted(?: article\b| in\b|[)\]])",
    re.IGNORECASE,
)


class Work(Identifiers):
    """A paper, trial registration or page, as its registry or site gives it."""

    title: str
    text: str = ""
    """The abstract."""
    full_text: str = ""
    other_names: str = ""
    """What else a citation may call it by: journal, acronym, official title, accession numbers."""
    authors: tuple[str, ...] = ()
    """Family names."""
    year: int | None = None
    retracted: bool = False
    redirect: str | None = None
    """Set if the page only redirects to an address that holds a paper's or trial's identifier."""

    @property
    def has_text(self) -> bool:
        return bool(self.text or self.full_text)

    @property
    def is_paper(self) -> bool:
        return not (self.url or self.nct)


def says_retracted(title: str) -> bool:
    """Whether a publisher or a reference manager has marked the title as a retracted paper's."""
    return bool(_RETRACTED_TITLE.search(title))


class Unreachable(Exception):
    """A registry is down. This says nothing about the source."""


class Uncheckable(Exception):
    """The source cannot be read, but no registry says that it does not exist."""


class PageDown(Uncheckable):
    """A page cannot be fetched for the moment, so another try may succeed."""


class NotFound(Exception):
    """The registry that issues such identifiers does not know this one."""


def refuse_if_private() -> None:
    """Raise Uncheckable in private mode. It guards every request and every read of the cache."""
    if is_private():
        raise Uncheckable(f"private mode ({PRIVATE}) allows no look-up outside the library")
