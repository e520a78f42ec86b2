"""A source's text as sentences, each knowing which part of the paper it is in."""

import re
import textwrap
from collections.abc import Iterator
from typing import Literal, NamedTuple

Part = Literal["background", "methods", "results", "discussion", "other"]

GAP = "[…]"
_LONGEST_SENTENCE = 600
_LONGEST_HEADING = 120
# "... was lower (P = 0.03). In women ...", but not "vs. 7%", "Fig. 2" or "H. pylori".
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\bvs\.)(?<!\bal\.)(?<!\bFig\.) +(?=[A-Z])")
_PARTS: dict[Part, str] = {
    "results": r"results?|findings",
    "methods": r"([a-z, ]+ (and|&) )?method(s|ology)?|(study|research) design",
    "background": r"introduction|background",
    "discussion": r"discussion|conclusions?",
}


class Sentence(NamedTuple):
    text: str
    line: int
    part: Part
    heading: int | None
    """The index of the heading above it, or of its table's first row. Those point to themselves."""


def sentences_in(text: str) -> list[Sentence]:
    """A paragraph, a table's row or a heading is one line of the text."""
    found: list[Sentence] = []
    part: Part = "other"
    heading = header = None
    for number, line in enumerate(filter(None, map(str.strip, text.splitlines()))):
        if line == GAP:
            continue
        if "|" not in line:
            header = None
        elif header is None:
            header = len(found)
        if _is_heading(line):
            part, heading = _part_named(line) or part, len(found)
        above = heading if header is None else header
        found += [Sentence(piece, number, part, above) for piece in split(line)]
    return found


def split(line: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(line):
        if len(sentence) <= _LONGEST_SENTENCE:
            yield sentence
        else:
            yield from textwrap.wrap(sentence, _LONGEST_SENTENCE, break_on_hyphens=False)


def _is_heading(line: str) -> bool:
    """Such as "3.1 Primary outcome", but not a table's row."""
    return len(line) <= _LONGEST_HEADING and line[-1] not in ".!?)" and "|" not in line


def _part_named(heading: str) -> Part | None:
    name = heading.lower().strip("#*:. 0123456789")
    return next((part for part, names in _PARTS.items() if re.match(rf"({names})\b", name)), None)
