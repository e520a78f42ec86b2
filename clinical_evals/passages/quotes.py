"""Finding a quote in a text, whatever its case, spacing and punctuation."""

import bisect
import functools
import itertools
import unicodedata
from array import array

_SIGNS_BEFORE, _SIGNS_AFTER = "(<>≤≥-−", "%)."


class Quotable:
    """A text in which to look for quotes."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._letters = letters_and_digits(text)

    def find(self, quote: str) -> slice | None:
        """Where the text has the quote, with any signs at its ends."""
        wanted = letters_and_digits(quote)
        if not wanted or (at := self._letters.find(wanted)) < 0:
            return None
        start = bisect.bisect_right(self._letters_up_to, at)
        end = bisect.bisect_left(self._letters_up_to, at + len(wanted)) + 1
        before, after = self.text[:start], self.text[end:]
        return slice(
            len(before.rstrip(_SIGNS_BEFORE)), len(self.text) - len(after.lstrip(_SIGNS_AFTER))
        )

    @functools.cached_property
    def _letters_up_to(self) -> "array[int]":
        """For each character of the text, how many letters and digits there are up to its end."""
        return array("I", itertools.accumulate(map(len, map(_folded, self.text))))


def letters_and_digits(text: str) -> str:
    """What is compared of a quote."""
    return "".join(map(_folded, text))


@functools.cache
def _folded(character: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))
