"""How prose points to a source without a marker: by a citation key, or by author and year."""

import re

from clinical_evals.sources.citation import Citation
from clinical_evals.sources.reference import YEAR, parse_reference
from clinical_evals.sources.same_work import work_keys

_NAME = r"[A-ZÀ-ÞĀ-žА-Я](?:[A-Za-zÀ-žА-я-]|['’](?!s\b)){1,30}"
# "Marlow 2024", "Marlow et al. (2024)", "Marlow & Ng, 2024a"
_AUTHOR_AND_YEAR = re.compile(
    rf"(?<![A-Za-z])({_NAME})(?: [A-Z]{{1,3}}\b)?"
    rf"(?:,? [*_]?et al\b[.*_]{{0,3}}+| and colleagues|,? (?:and|&) {_NAME}| ?等人?)?(?:['’]s)?"
    r"[,，]? ?[(（\[]?((?:19|20)\d\d)(?!\d)"
)


def names_in(prose: str) -> set[str]:
    """All in the prose that may be a citation key, or an author and a year."""
    by_author = {_author_year(*found) for found in _AUTHOR_AND_YEAR.findall(prose)}
    return by_author | {f"key:{word}" for word in re.split(r"[\s()\[\],;]", prose)}


def names_of(source: Citation) -> list[str]:
    """All by which prose can point to the source, other than a marker."""
    parsed = parse_reference(source.reference or "")
    years = YEAR.findall(source.reference or "")[:3]
    by_author = [_author_year(word, year) for word in parsed.first_author[:4] for year in years]
    return [*work_keys(source), *([f"key:{parsed.key}"] if parsed.key else []), *by_author]


def _author_year(name: str, year: str) -> str:
    return f"author:{name.casefold()} {year}"
