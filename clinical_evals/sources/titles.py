"""Former names, until their importers use `reference` and `authors`."""

from clinical_evals.sources.authors import OPENS_WITH_AUTHORS
from clinical_evals.sources.reference import ACCESS_DATE, BIBLIOGRAPHIC, parse_reference

__all__ = ["ACCESS_DATE", "BIBLIOGRAPHIC", "OPENS_WITH_AUTHORS", "title_in"]


def title_in(text: str) -> str | None:
    return parse_reference(text).title
