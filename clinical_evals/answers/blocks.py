"""The one parse of an answer: its references, and its paragraphs, items, headings and rows."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clinical_evals.answers.lines import Kind, Line, read_lines
from clinical_evals.answers.normalising import Rewritten, normalise_answer
from clinical_evals.answers.paragraphs import is_reference_heading
from clinical_evals.answers.references import Entry, References, find_references

_LONGEST_PLAIN_HEADING = 3  # words: "Sources and proof of safety" says more


class Block(NamedTuple):
    """A paragraph, list item, heading or table row, without its bullet or number."""

    kind: Kind
    start: int
    end: int
    """Both are places in the answer's normalised copy."""
    label: str
    entries: list[Entry]
    """The references that it is, or is a line of."""


class ParsedAnswer(NamedTuple):
    copy: Rewritten
    """The normalised copy, which leads back to the answer."""
    lines: list[Line]
    references: References

    def blocks(self) -> Iterator[Block]:
        """All of the answer, in order, but for rules and the headings of reference lists."""
        entries: dict[int, list[Entry]] = defaultdict(list)
        for entry in (*self.references.entries, *self.references.unlisted):
            for number in entry.line_numbers:
                entries[number].append(entry)
        block: Block | None = None
        for number, line in enumerate(self.lines):
            is_layout = line.kind in ("blank", "rule") or _only_heads_references(line)
            if block and not is_layout and _continues(block, line, entries[number]):
                block = block._replace(end=line.end)
                continue
            if block:
                yield block
            start = line.end - len(_own_words(line, entries[number]))
            new = Block(line.kind, start, line.end, line.label, entries[number])
            block = None if is_layout else new
        if block:
            yield block


def parse_answer(answer: str) -> ParsedAnswer:
    copy = normalise_answer(answer)
    lines = read_lines(copy.text)
    return ParsedAnswer(copy, lines, find_references(lines))


def _only_heads_references(line: Line) -> bool:
    return (
        is_reference_heading(line.text)
        and not re.search(r"\([^\W\d]", line.text)
        and len(re.findall(r"[^\W\d]++", line.text)) <= _LONGEST_PLAIN_HEADING
    )


def _continues(block: Block, line: Line, entries: list[Entry]) -> bool:
    is_text = line.kind == "text" or (line.kind == "bracketed" and line.text[0] == "[")
    return is_text and block.kind not in ("heading", "row") and block.entries == entries


def _own_words(line: Line, entries: list[Entry]) -> str:
    """A label is left out, unless it is a marker of the prose, or opens a phrase in bold."""
    if line.kind == "bracketed" and not entries:
        return line.text.lstrip("-• ")
    return line.text if line.text[:2] == "**" and line.words.count("**") % 2 else line.words
