"""Finding words in a source, as a judge's quote or as runs that an answer copied.

In a quote, case, spacing, typography, markup and the source's own reference marks may differ. No
number, sign or comparison may. It never starts or ends inside a word or a number, or cuts off a
negation.
"""

import functools
import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from clinical_evals.answers.markers import NUMBERS, find_markers
from clinical_evals.answers.normalising import normalise_characters
from clinical_evals.answers.sentences import HTML_TAG, prose_words
from clinical_evals.passages.figures import NUMBER
from clinical_evals.sources.identifiers import UNSPACED
from clinical_evals.sources.spans import Span

_INLINE_MARKUP = re.compile(r"</?(?:[biu]|em|strong|su[bp]|span)>|(?<=\])\(https?://[^\s()]++\)")
_ENTITY = re.compile(r"&#?\w{1,9}+;")
_RAISED = "⁰¹²³⁴-⁹"
_TOKEN = re.compile(
    # ".05" is a number, but not the mark in "stay.14".
    rf"(?P<number>{NUMBER}|(?<![\w.)\]%])[.·]\d++"
    rf"|[{_RAISED}]++|[₀-₉]++|[¼-¾⅐-⅞])"
    rf"|(?P<letters>[{UNSPACED}]|(?:[^\W\d_{UNSPACED}{_RAISED}₀-₉¼-¾⅐-⅞]|[\u0300-\u036f])++)"
    r"|(?P<sign>[<>]=|\+/?[-−]|[<>=≤≥≦≧⩽⩾≠≈~∼±+⁺%‰/×↑↓⁻＜＞＝＋％]|[$£€¥](?=\d)"
    # A dash counts before a number, unless it is a bullet, and in "HER2-" and "(-)".
    r"|(?!^[-–] )[-–−－](?=[^\S\n]?[$£€¥]?[.·]?\d)|(?<=[\w(])[-–−](?![\w-])|(?<=\d)[—:](?=\d))",
    re.MULTILINE,
)
_SPELLINGS = {"<=": "≤", ">=": "≥", "+/-": "±", "+-": "±", "×": "x", "∼": "~"}
_SAME_SIGNS = str.maketrans("−–—·≦⩽≧⩾", "---.≤≤≥≥")
_ANY_SOURCE = frozenset(NUMBERS[1:])
_JOINS_A_WORD = ("", "-", "–", "'", "’", "^", "^(", "_")
# Further marks that papers use: "stay (3, 4)", "stay.3,4 The", "stay³", "(Ng et al., 2020)"
_OTHER_MARKS = re.compile(
    r"(?:(?<=[A-Za-z%)] )|(?<=[.,]))\(\d{1,3}+(?:[,–-] ?\d{1,3}+){0,20}\)"
    r"|(?<=[a-z)][.,;])\d{1,3}+(?:[,–-]\d{1,3}+){0,20}(?= [A-Za-z]|$)"
    rf"|(?<=[a-z]{{3}})[{_RAISED}][{_RAISED},⁻]{{0,40}}+"
    r"|(?:(?<=[a-z]{3})|(?<=[A-Z]{2})|(?<=[.,;]))\^(?:\d{1,3}+|\([\d, –-]{1,40}+\))"
    r"|\((?:[A-Z][^\d();]{1,60}+(?:19|20)\d\d[a-z]?(?:; )?){1,9}\)"
    r"|(?<=[a-z])-(?=\n[a-z])"  # a PDF's hyphen at the end of a line may be left out too
)
# What turns the words after it: "not", "no statistically", "less than", but not "with or without"
_QUALIFIER = re.compile(
    r"(?:(?<!\bor )\b(?:[Nn](?:o[nrt]?|ever|either)|cannot|[Ww]ithout)|n['’]t) (?!only)(?:\w+ly )?"
    r"|\b(?:than|least|most|[Uu]p to) (?=\d)"
)

_SHORTEST_RUN = 5  # words


class Quotable:
    """A text in which to look for quotes."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._reading = functools.cache(_Reading)

    def find(self, quote: str) -> slice | None:
        """Where the text has the quote, with the brackets and the full stop at its ends."""
        # Most quotes are copied exactly, and then only the lines around them need be read.
        before, exact, after = self.text.partition(quote or "\0")
        leading = "\n".join(before.rsplit("\n", 2)[-2:])
        around = exact and leading + exact + "\n".join(after.split("\n", 2)[:2])
        for offset, text in ((len(before) - len(leading), around), (0, self.text)):
            for skip_marks in (False, True):
                if place := self._reading(text, skip_marks).find(_Reading(quote, skip_marks)):
                    start, end = offset + place[0], offset + place[1]
                    start = len(self.text[:start].removesuffix("("))
                    return slice(start, len(self.text) - len(self.text[end:].lstrip(")].")))
        return None


class _Reading:
    """What is compared of a text, as one string to search, with or without its reference marks."""

    def __init__(self, original: str, skip_marks: bool) -> None:
        copy = normalise_characters(original)
        copy.replace(_INLINE_MARKUP, "")
        copy.replace(HTML_TAG, " ")
        copy.replace(_ENTITY, lambda entity: html.unescape(entity[0]))
        marks = [marker[:2] for marker in find_markers(copy.text, _ANY_SOURCE)]
        marks += [mark.span() for mark in _OTHER_MARKS.finditer(copy.text)]
        in_marks = {place for start, end in marks for place in range(start, end)}
        qualified = {n + 1 for q in _QUALIFIER.finditer(copy.text) for n in range(*q.span())}

        # By offset in the string: the marks that were skipped there, and the places in the
        # original at which a quote may start or end there.
        self._marks = defaultdict[int, str](str)
        self._starts, self._ends = dict[int, int](), dict[int, int]()
        keys, offset, last = [], 0, None
        for token in _TOKEN.finditer(copy.text):
            key, is_mark = _key(token[0], token.lastgroup), token.start() in in_marks
            if is_mark and skip_marks:
                self._marks[offset] += key
            elif key:
                if last and _are_attached(last, token):
                    self._ends.pop(offset, None)
                elif token.start() not in qualified:
                    self._starts[offset] = copy.origins[token.start()]
                keys.append(key)
                offset += len(key)
                self._ends[offset] = copy.origins[token.end()]
            last = token
        self._keys = "".join(keys)

    def find(self, quote: "_Reading") -> Span | None:
        """The first whole match. A quote may leave a mark out, but not change or move it."""
        at = -1
        while quote._keys and (at := self._keys.find(quote._keys, at + 1)) >= 0:
            has_marks = all(self._marks.get(at + n) == key for n, key in quote._marks.items())
            if has_marks and at in self._starts and (end := at + len(quote._keys)) in self._ends:
                return self._starts[at], self._ends[end]
        return None


def _are_attached(last: re.Match[str], token: re.Match[str]) -> bool:
    """Whether no quote may end between two tokens, as in "non-inferior", "35%" and "< 65"."""
    between = token.string[last.end() : token.start()]
    if between in _JOINS_A_WORD:  # scripts without spaces break anywhere
        return not re.search(f"[{UNSPACED}]", last[0] + token[0])
    if between == "\n":
        return last[0] == "-" and token[0].islower()
    is_signed = last["sign"] and last[0] not in "-–%" and token["number"]
    return bool(is_signed) and between.isspace() and "\n" not in between


@functools.lru_cache(maxsize=20_000)
def _key(written: str, kind: str | None) -> str:
    """A token as it is compared. Letters run together, and a number is set off from the next."""
    if kind == "letters":
        letters = unicodedata.normalize("NFKD", written).casefold().replace("μ", "u")
        return "".join(filter(str.isalnum, letters))
    key = unicodedata.normalize("NFKC", written).translate(_SAME_SIGNS)
    if kind == "sign":
        return _SPELLINGS.get(key, key)
    digits = re.sub(r"(?<!^0)[, ](?=\d{3}\b)", "", key)
    return f"(0{digits})" if digits.startswith(".") else f"({digits})"


def copied_share(statement_texts: Iterable[str], source_texts: Iterable[str]) -> float:
    """The share of the statements' words that lie in a run of five or more which a source has too.

    Case, punctuation, markers and links do not count. Nor does a statement that is all names and
    numbers, as a search result's authors and score are.
    """
    said = map(prose_words, statement_texts)
    prose = (each for each in said if any(w.isalpha() and w == w.lower() for w in each))
    words = [word.casefold() for each in prose for word in each]
    own = set(_runs(words))
    shared = set[tuple[str, ...]]()
    for text in source_texts:
        shared |= own.intersection(_runs([word.casefold() for word in prose_words(text)]))
    starts = (start for start, run in enumerate(_runs(words)) if run in shared)
    copied = {start + step for start in starts for step in range(_SHORTEST_RUN)}
    return len(copied) / max(len(words), 1)


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[step:] for step in range(_SHORTEST_RUN)), strict=False)
