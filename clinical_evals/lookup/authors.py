"""Recognising authors' names in a reference."""

import functools
import re

from clinical_evals.lookup.work import Work
from clinical_evals.sources.words import keywords, words

_FAMILY = r"[^\W\d_a-z][^\W\d_A-Z'’-]*+(?:['’-]?[^\W\d_]{1,30}+){0,3}(?<![A-Z])"
_PERSONAL_NAME = re.compile(
    rf"\b{_FAMILY},? (?:et al\b|and colleagues)"  # Okafor et al
    rf"|\b{_FAMILY} [A-Z]{{1,3}}(?=[,.;:]| and | &| \(| et al| *$)"  # Okafor NB,
    rf"|\b{_FAMILY}, [A-Z]\."  # Okafor, N.
    rf"|\b[A-Z]\. {_FAMILY}"  # N. Okafor
)
# "N. B.,", "Jr,", "2021)"
_BESIDE_NAMES = re.compile(r"(?:[\W\d]|\b[^\W\d]{1,3}\b)*+")
_PARTICLES = re.compile(r"\b(?:al|bin|d[aeiou]|de[lnr]|dos|el|et|l[ae]|te[nr]|v[ao]n|others)\b")
_BETWEEN_NAMES = re.compile(r"[,;:&()]|\band\b|\bet al\b")


def authors_named(text: str, work: Work) -> list[str]:
    """Those of the work's authors whose family names are in the text."""
    present = set(_spelled_alike(text))
    return [name for name in work.authors if _main_word(name) in present]


def names_first_author(text: str, work: Work) -> bool:
    return bool(work.authors) and work.authors[0] in authors_named(text, work)


def personal_names(text: str) -> list[str]:
    """The names that initials or "et al" show to be people's."""
    return [name for name in _PERSONAL_NAME.findall(text) if keywords(name)]


def is_list_of_names(part: str) -> bool:
    """Whether it has the shape of "Nora Okafor and Per de Vries (2021)", as some titles have."""
    names = [re.findall(r"[^\W\d_][\w'’-]*", name) for name in _names(part)]
    is_capitalised = all(word[0].isupper() for name in names for word in name)
    longest = 4 if len(names) > 3 else 3
    if part.isupper() and max(map(len, names)) > longest:
        return False  # these are no initials, but a title in capitals
    return is_capitalised and all(sum(not w.isupper() for w in name) <= longest for name in names)


def without_people(part: str, work: Work) -> str:
    """The part without the names that it opens with: "Okafor N et al., Early walking"."""
    start = 0
    for end in [*(gap.end() for gap in _BETWEEN_NAMES.finditer(part)), len(part)]:
        name = part[start:end]
        is_person = (
            personal_names(name) or authors_named(name, work) or _BESIDE_NAMES.fullmatch(name)
        )
        if not (is_person and is_list_of_names(name)):
            break
        start = end
    return part[start:]


def _names(part: str) -> list[str]:
    return [_PARTICLES.sub("", name) for name in _BETWEEN_NAMES.split(part)]


@functools.lru_cache(10_000)
def _main_word(family_name: str) -> str:
    """The name's longest word, since "de la Cruz" is also cited as "Cruz"."""
    return max(_spelled_alike(family_name), key=len, default="")


def _spelled_alike(text: str) -> list[str]:
    """The words, normalised so that Müller, Mueller and Muller are equal."""
    return [re.sub("(?<=[aou])e", "", word) for word in words(text)]
