"""Recognising authors' names in a reference."""

import functools
import re
from collections.abc import Sequence

from clinical_evals.sources.words import keywords, words

_PARTICLE = r"(?:al|bin|d[aeiou]s?|de[lnr]|el|l[ae]|te[nr]|v[ao]n)"
_FAMILY = (
    r"(?!Vitamin|Hepatitis)[^\W\d_a-z][^\W\d_A-Z'’-]*+(?:['’-]?[^\W\d_]{1,30}+){0,3}(?<![A-Z])"
)
PERSONAL_NAME = re.compile(
    rf"\b{_FAMILY},? (?:et al\b|and colleagues)"  # Okafor et al
    rf"|\b{_FAMILY} [A-Z]{{1,3}}(?=[,.;:]| and | &| \(| et al| *$)"  # Okafor NB,
    rf"|\b{_FAMILY}, [A-Z]\."  # Okafor, N.
    rf"|\b(?:[A-Z]\. ?){{0,2}}[A-Z]\. {_FAMILY}"  # N. Okafor
)
"""A name that initials or "et al" show to be a person's."""
OPENS_WITH_AUTHORS = re.compile(
    rf"[*_]{{0,2}}(?:{_PARTICLE} ){{0,2}}{_FAMILY}(?:, [A-Z]\."
    rf"| [A-Z]{{1,3}}(?:\. |\.$|,? et al|, (?:{_PARTICLE} ){{0,2}}{_FAMILY} [A-Z]{{1,3}}\b))"
)
"""The forms that prose does not open with: "Ng, A.", "de Vries P. " and "Ng AB, Li C"."""

# "N. B.,", "2021)", and after a name also "Jr," and "3rd". An opening "HIV:" is none.
_BEFORE_NAMES = re.compile(r"(?:[\W\d]|\b[^\W\d]\b)*+")
_AFTER_A_NAME = re.compile(r"(?:[\W\d]|\b[^\W\d]{1,3}\b|(?<=\d)[nr]d\b)*+")
_NOT_IN_A_NAME = re.compile(rf"\b(?:{_PARTICLE}|et|others|[23][nr]d)\b|\bd['’]")
_WORD_IN_A_NAME = re.compile(r"[^\W\d_][\w\u0300-\u036f'’-]*")
_BETWEEN_NAMES = re.compile(r"[,;:&()]|\band\b|\bet al\b")


def personal_names(text: str) -> list[str]:
    """The names that initials or "et al" show to be people's."""
    return [name for name in PERSONAL_NAME.findall(text) if keywords(name)]


def authors_named(text: str, family_names: Sequence[str]) -> list[str]:
    """Those of a work's authors that are in the text."""
    present = set(_normalise_umlauts(text)) if family_names else set()
    return [name for name in family_names if _main_word(name) in present]


def names_first_author(text: str, family_names: Sequence[str]) -> bool:
    return bool(authors_named(text, family_names[:1]))


def split_names(part: str) -> list[list[str]]:
    """The words of each name in a list of names, without particles such as "van"."""
    names = _BETWEEN_NAMES.split(part)
    return [_WORD_IN_A_NAME.findall(_NOT_IN_A_NAME.sub("", name)) for name in names]


def is_list_of_names(part: str) -> bool:
    """Whether it has the shape of "Nora Okafor and Per de Vries (2021)", as some titles have."""
    names = split_names(part)
    is_capitalised = all(word[0].isupper() for name in names for word in name)
    longest = 4 if len(names) > 3 else 3
    if part.isupper() and max(map(len, names)) > longest:
        return False  # these are no initials, but a title in capitals
    return is_capitalised and all(sum(not w.isupper() for w in name) <= longest for name in names)


def strip_authors(part: str, family_names: Sequence[str] = ()) -> str:
    """The part without the names that it opens with: "Okafor N et al., Early walking".

    A name with no initials counts only if it is among the `family_names`.
    """
    start = 0
    for end in [*(separator.end() for separator in _BETWEEN_NAMES.finditer(part)), len(part)]:
        name = part[start:end]
        is_person = (
            personal_names(name)
            or authors_named(name, family_names)
            or (_AFTER_A_NAME if start else _BEFORE_NAMES).fullmatch(name)
        )
        if not (is_person and is_list_of_names(name)):
            break
        start = end
    return part[start:]


@functools.lru_cache(10_000)
def _main_word(family_name: str) -> str:
    """The name's longest word, since "de la Cruz" is also cited as "Cruz"."""
    return max(_normalise_umlauts(family_name), key=len, default="")


def _normalise_umlauts(text: str) -> list[str]:
    """The words, spelled so that Müller, Mueller and Muller are equal."""
    return [re.sub("(?<=[aou])e", "", word) for word in words(text)]
