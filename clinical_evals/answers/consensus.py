"""Consensus's export with quotes, in which marker [2.1] cites quote 1 of reference 2."""

import re

# "`2.` Ng A. ..."
_ENTRY = re.compile(r"^`?(\d{1,3})\.`?(?= )", re.MULTILINE)
# "> [2.1] Words of the paper, with its own markers [31]. (Abstract)"
_QUOTE = re.compile(r"^ *+(?:> ?)?\**+\[(\d{1,3})\.(\d{1,3})\]\**+ .*+", re.MULTILINE)
# "[[2.1]](https://consensus.app/papers/...)", "[[2]](https://consensus.app/papers/...)", "[2.1]"
_MARKER = re.compile(
    r"\[\[?(\d{1,3})(?:\.\d{1,3})?\]?\]\(https://consensus\.app/papers/[^\s()]{1,2000}+\)"
    r"|\[(\d{1,3})\.(\d{1,3})\](?![\](])"
)
_LINKED = "](https://consensus.app/papers/"


def without_quote_markers(text: str) -> str:
    """The text with [2] for [2.1], and an empty line for each quote under a reference."""
    if _LINKED not in text and not _QUOTE.search(text):
        return text
    entries = {entry[1]: entry.start() for entry in _ENTRY.finditer(text)}
    quoted = set()

    def drop_quote(quote: re.Match[str]) -> str:
        if quote.start() < entries.get(quote[1], len(text)):
            return quote[0]
        quoted.add((quote[1], quote[2]))
        return ""

    def plain_marker(marker: re.Match[str]) -> str:
        is_listed = marker[1] in entries or (marker[2], marker[3]) in quoted
        return f"[{marker[1] or marker[2]}]" if is_listed else marker[0]

    return _ENTRY.sub(r"\1.", _MARKER.sub(plain_marker, _QUOTE.sub(drop_quote, text)))
