"""Finding a quote in a source's text.

Case, spacing, typography, markup and the source's own reference marks may differ. No number, sign
or comparison may, and a quote neither starts nor ends inside a word or a number.
"""

import bisect
import functools
import html
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clinical_evals.answers.markers import find_markers
from clinical_evals.answers.normalising import Rewritten, normalise_characters
from clinical_evals.answers.sentences import HTML_TAG
from clinical_evals.passages.figures import NUMBER
from clinical_evals.sources.identifiers import UNSPACED

_INLINE_MARKUP = re.compile(r"</?(?:[biu]|em|strong|su[bp]|span)>|(?<=\])\(https?://[^\s()]++\)")
_ENTITY = re.compile(r"&#?\w{1,9}+;")
_RAISED = "⁰¹²³⁴-⁹"
_TOKEN = re.compile(
    # ".05" is a number, but not the mark in "stay.14".
    rf"(?P<number>{NUMBER}|(?<![\w.)\]%])[.·]\d++"
    rf"|[{_RAISED}]++|[₀-₉]++|[¼-¾⅐-⅞])"
    rf"|(?P<letters>[{UNSPACED}]|(?:[^\W\d_{UNSPACED}{_RAISED}₀-₉¼-¾⅐-⅞]|[\u0300-\u036f])++)"
    r"|(?P<sign>[<>]=|\+/?[-−]|[<>=≤≥≦≧⩽⩾≠≈~∼±+⁺%‰/×↑↓⁻＜＞＝＋％]"
    # A dash counts before a number, unless it is a bullet, and in "HER2-" and "(-)".
    r"|(?!^[-–] )[-–−－](?=[^\S\n]?[.·]?\d)|(?<=[\w(])[-–−](?![\w-])|(?<=\d)[—:](?=\d))",
    re.MULTILINE,
)
_SPELLINGS = {"<=": "≤", ">=": "≥", "+/-": "±", "+-": "±", "×": "x", "∼": "~"}
_SAME_SIGNS = str.maketrans("−–—·≦⩽≧⩾", "---.≤≤≥≥")
_JOINS_A_WORD = ("", "-", "'", "’", "^", "^(", "_")
# Further marks that papers use: "stay (3, 4)", "stay.3,4 The", "stay³", "(Ng et al., 2020)"
_OTHER_MARKS = re.compile(
    r"(?<=[a-z]{3} )\(\d{1,3}+(?:[,–-] ?\d{1,3}+){0,20}\)"
    r"|(?<=[a-z)][.,;])\d{1,3}+(?:[,–-]\d{1,3}+){0,20}(?= [A-Za-z]|$)"
    rf"|(?<=[a-z]{{3}})[{_RAISED}][{_RAISED},⁻]{{0,40}}+"
    r"|(?:(?<=[a-z]{3})|(?<=[.,;]))\^(?:\d{1,3}+|\([\d, –-]{1,40}+\))"
    r"|\((?:[A-Z][^\d();]{1,60}+(?:19|20)\d\d[a-z]?(?:; )?){1,9}\)"
)


class _Token(NamedTuple):
    key: str
    """What is compared of it."""
    start: int
    end: int
    is_mark: bool
    """Whether it is part of a reference mark."""
    is_attached: bool
    """Whether it belongs to one word or number with the token before it."""


class Quotable:
    """A text in which to look for quotes."""

    def __init__(self, text: str) -> None:
        self.text = text

    def find(self, quote: str) -> slice | None:
        """Where the text has the quote, with the brackets and the full stop at its ends."""
        places = self._find_in_its_lines(quote) or self._search(quote)
        if not places:
            return None
        start, end = places
        start -= self.text[start - 1 : start] == "("
        return slice(start, len(self.text) - len(self.text[end:].lstrip(")].")))

    def _find_in_its_lines(self, quote: str) -> tuple[int, int] | None:
        """Most quotes are copied exactly, and then the rest of the text need not be read."""
        before, exact, after = self.text.partition(quote or "\0")
        start = before.rfind("\n") + 1
        places = exact and Quotable(before[start:] + exact + after.partition("\n")[0])._search(
            quote
        )
        return (start + places[0], start + places[1]) if places else None

    def _search(self, quote: str) -> tuple[int, int] | None:
        tokens = list(_tokens(_strip_markup(quote).text))
        for reading in self._readings:
            if places := reading.find(_Reading(tokens, reading.skip_marks)):
                return self._copy.original_place(places[0]), self._copy.original_place(places[1])
        return None

    @functools.cached_property
    def _copy(self) -> Rewritten:
        return _strip_markup(self.text)

    @functools.cached_property
    def _readings(self) -> list["_Reading"]:
        tokens = list(_tokens(self._copy.text))
        return [_Reading(tokens, skip_marks) for skip_marks in (False, True)]


class _Reading:
    """Tokens joined into one string to search, with or without the reference marks."""

    def __init__(self, tokens: list[_Token], skip_marks: bool) -> None:
        self.skip_marks = skip_marks
        self._kept = [token for token in tokens if not (skip_marks and token.is_mark)]
        self._keys = "".join(token.key for token in self._kept)
        self._offsets = [0, *itertools.accumulate(len(token.key) for token in self._kept)]
        self._all = tokens

    def find(self, quote: "_Reading") -> tuple[int, int] | None:
        """The first whole match. A quote may leave a mark out, but not change or move it."""
        at = self._keys.find(quote._keys) if quote._keys else -1
        while at >= 0:
            first, following = self._edge_at(at), self._edge_at(at + len(quote._keys))
            has_marks = all(self._marks.get(at + n) == key for n, key in quote._marks.items())
            if first is not None and following is not None and has_marks:
                return self._kept[first].start, self._kept[following - 1].end
            at = self._keys.find(quote._keys, at + 1)
        return None

    @functools.cached_property
    def _marks(self) -> dict[int, str]:
        """The marks that were skipped, by the offset at which they stood."""
        marks, offset = defaultdict[int, str](str), 0
        for token in self._all if self.skip_marks else ():
            if token.is_mark:
                marks[offset] += token.key
            else:
                offset += len(token.key)
        return marks

    def _edge_at(self, offset: int) -> int | None:
        """The index of the token that starts here, unless this is inside a word or a number."""
        index = bisect.bisect_left(self._offsets, offset)
        is_attached = index < len(self._kept) and self._kept[index].is_attached
        return index if self._offsets[index] == offset and not is_attached else None


def _strip_markup(text: str) -> Rewritten:
    copy = normalise_characters(text)
    copy.replace(_INLINE_MARKUP, lambda _: "")
    copy.replace(HTML_TAG, lambda _: " ")
    copy.replace(_ENTITY, lambda entity: html.unescape(entity[0]))
    return copy


def _tokens(text: str) -> Iterator[_Token]:
    marks = [marker[:2] for marker in find_markers(text)]
    marks += [mark.span() for mark in _OTHER_MARKS.finditer(text)]
    in_marks = {place for start, end in marks for place in range(start, end)}
    last = None
    for token in _TOKEN.finditer(text):
        is_mark = token.start() in in_marks
        is_attached = bool(last and not is_mark and _are_attached(last, token))
        yield _Token(_key(token[0], token.lastgroup), *token.span(), is_mark, is_attached)
        last = token


def _are_attached(last: re.Match[str], token: re.Match[str]) -> bool:
    """As in "non-inferior", "BRCA2", "35%" and "< 65". Scripts without spaces break anywhere."""
    between = token.string[last.end() : token.start()]
    if between in _JOINS_A_WORD:
        return not re.search(f"[{UNSPACED}]", last[0] + token[0])
    is_signed = last["sign"] and last[0] not in "-–%" and token["number"]
    return bool(is_signed) and between.isspace() and "\n" not in between


@functools.lru_cache(maxsize=20_000)
def _key(written: str, kind: str | None) -> str:
    """Letters run together, so that spacing is free. A number is set off from the next."""
    if kind == "letters":
        return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", written).casefold()))
    key = unicodedata.normalize("NFKC", written).translate(_SAME_SIGNS)
    if kind == "sign":
        return _SPELLINGS.get(key, key)
    digits = re.sub(r"(?<!^0)[, ](?=\d{3}\b)", "", key)
    return f"({'0' * digits.startswith('.')}{digits})"
