"""Cutting text into sentences, each with the citations that follow its full stop."""

import itertools
import re
from collections.abc import Iterator

from clinical_evals.sources.identifiers import MASK, without_identifiers

# Whatever may be a citation is masked, so that a full stop inside it ends nothing.
_BRACKETED = re.compile(
    r"\\?\[{1,2}+[^\[\]]{0,300}+\]{1,2}+|\([^()]{0,300}+\)|（[^（）]{0,300}+）"
    r"|[【［〔][^【［〔】］〕]{0,300}+[】］〕]|[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹,˒⁻]*+"
    r"|<(sup|cite|citation|a)\b.{0,300}?</\1>|##\d{1,3}\$\$|\ue200[^\ue200\ue201]{0,300}+\ue201"
)
_CITATIONS = rf"(?:[\s,;]{{0,3}}+{MASK}++){{0,50}}"
_ABBREVIATIONS = "vs al cf Dr Prof Mr Mrs Ms St approx ca Fig Figs ref Ref refs incl resp"
_NOT_ABBREVIATED = (
    "".join(rf"(?<!\b{word})" for word in _ABBREVIATIONS.split()) + r"(?<!\.[A-Za-z])"
)
# Nor does the full stop of "**1. Rest**" or "No. 5" end a sentence.
_CLOSERS = r"[\"'”’」』)）*_]{0,4}+"
_END = re.compile(
    rf"(?:(?=\.){_NOT_ABBREVIATED}\.(?<!\*\d\.)(?!(?<=\b[Nn]o\.) \d)|[!?]){_CLOSERS}{_CITATIONS}"
    r"(?=\s++(?![a-zß-ÿ]++\b))"  # "H. pylori" goes on, and "mRNA" may start a sentence
    rf"|[。！？।؟]++{_CLOSERS}{_CITATIONS}"
    rf"|[{MASK}:*](?= *+\n *+[A-Z])"  # a line that ends without a full stop
)


def sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Where each sentence of the paragraph `text[start:end]` starts and ends."""
    ends = [start + found.end() for found in _END.finditer(masked(text[start:end]))]
    for first, last in itertools.pairwise([start, *ends, end]):
        if re.search(r"\w", written := text[first:last]):
            yield last - len(written.lstrip()), first + len(written.rstrip())


def masked(text: str) -> str:
    """The text at the same length, with links, identifiers and all in brackets masked."""
    return _BRACKETED.sub(lambda found: MASK * len(found[0]), without_identifiers(text))
