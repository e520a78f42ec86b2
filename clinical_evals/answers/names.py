"""How prose points to a source without a marker: by a citation key, or by author and year."""

import re

from clinical_evals.answers.entries import key_of
from clinical_evals.answers.paragraphs import YEAR
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.same_work import work_keys

_NAME = r"[A-ZÀ-ÞĀ-žА-Я](?:[A-Za-zÀ-žА-я-]|['’](?!s\b)){1,30}"
# "Marlow 2024", "Marlow et al. (2024)", "Marlow & Ng, 2024a"
_AUTHOR_AND_YEAR = re.compile(
    rf"(?<![A-Za-z])({_NAME})(?: [A-Z]{{1,3}}\b)?"
    rf"(?:,? [*_]?et al\b[.*_]{{0,3}}+| and colleagues|,? (?:and|&) {_NAME}| ?等人?)?(?:['’]s)?"
    r"[,，]? ?[(（\[]?((?:19|20)\d\d)(?!\d)"
)
# "Marlow B", "B. Marlow", "Beth Marlow"
_FIRST_AUTHOR = re.compile(rf"(?<![\w'’-]){_NAME}(?: (?:[A-Z]\. )?{_NAME}){{0,3}}")
_NOT_A_NAME = re.compile(r"https?://\S++|\b(?:Authors?|Title|Source|In|The|PMID|DOI|URL)\b")
_LONGEST_READ = 1000


def names_in(prose: str) -> set[str]:
    """All in the prose that may be a citation key, or an author and a year."""
    by_author = {_author_year(*found) for found in _AUTHOR_AND_YEAR.findall(prose)}
    return by_author | {f"key:{word}" for word in re.split(r"[\s()\[\],;]", prose)}


def names_of(source: Citation) -> list[str]:
    """All by which prose can point to the source, other than a marker."""
    entry = (source.reference or "")[:_LONGEST_READ]
    author = _FIRST_AUTHOR.search(_NOT_A_NAME.sub("", entry.replace(source.title or "\0", ". ")))
    words = author[0].split() if author else []
    years = YEAR.findall(entry)[:3]
    by_key = [f"key:{key}"] if (key := key_of(source)) else []
    return [*work_keys(source), *by_key, *(_author_year(w, year) for w in words for year in years)]


def _author_year(name: str, year: str) -> str:
    return f"author:{name.casefold()} {year}"
