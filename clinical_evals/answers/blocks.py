"""An answer as headings, paragraphs, list items, table rows and references, cut into sentences."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from clinical_evals.answers.paragraphs import is_reference_heading
from clinical_evals.answers.plain import (
    plain,
    plain_lines,
    with_line_breaks,
    without_brackets_in_code,
)
from clinical_evals.answers.references import Entry, references_in, split_references
from clinical_evals.answers.sentences import masked, sentences

Kind = Literal["heading", "paragraph", "item", "row", "reference"]

_ITEM = re.compile(r"[ \t>]*+(?:[-*+•] ++|\d{1,3}(?:[.)] ++|、))")
_HEADING = re.compile(r" *+(?:#{1,6} ++|(?=\*\*[^*.]{1,80}+\*\*:?\s*+$))")
_ROW = re.compile(r" *+\||[^|]*+\|[^|]*+\|")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*--)[-|: ]++$")
# "[1]: ", "- \[1\] ", "【1】"
_REFERENCE_LABEL = re.compile(r"[-*•> ]*+\\?[\[【［][^\[\]【】［］]{1,30}+[\]】］][:.*]*+(?!\()")
_INTRODUCES_CITATIONS = re.compile(r"\b(?:sources?|references?|refs?|citations?|see|and)\b", re.I)
_LONGEST_JOINED = 5000  # which keeps joining linear


class Sentence(NamedTuple):
    """A sentence, or a whole table row."""

    start: int
    end: int
    plain: str
    """Its normalised copy, from which citations are read."""


@dataclass
class Block:
    kind: Kind
    start: int
    end: int
    entry: Entry | None = None
    """Set if the block is a line of a reference."""
    sentences: list[Sentence] = field(default_factory=list)


def blocks_of(answer: str) -> list[Block]:
    """The blocks that have words, with offsets into the answer. Statements are cut from them."""
    text = without_brackets_in_code(with_line_breaks(answer))
    blocks = _blocks(text, plain_lines(answer))
    last: list[Sentence] = []
    for block in blocks:
        if block.sentences:  # a table row
            last = block.sentences
            continue
        for start, end in sentences(text, block.start, block.end):
            copy = plain(text[start:end])
            if (
                last
                and not block.entry
                and _follows(last[-1], start, text)
                and not _has_words(copy)
            ):
                # Citations that stand alone belong to the sentence before.
                last[-1] = Sentence(last[-1].start, end, f"{last[-1].plain} {copy}")
            else:
                block.sentences.append(Sentence(start, end, copy))
                last = [] if block.entry else block.sentences
    return [block for block in blocks if block.sentences]


def _blocks(text: str, copies: list[str]) -> list[Block]:
    """`copies` has the normalised copy of each line of the text."""
    entries = {n: entry for entry in split_references(copies)[1] for n in entry.line_numbers}
    blocks: list[Block] = []
    end = -1
    for number, (line, copy) in enumerate(zip(text.split("\n"), copies, strict=False)):
        start, end = end + 1, end + 1 + len(line)
        if not re.search(r"\w", copy) or is_reference_heading(copy):
            continue
        entry = entries.get(number) or next(iter(references_in(copy)), None)
        kind, indent = _kind(line, entry)
        is_open = (
            blocks and blocks[-1].end == start - 1 and blocks[-1].kind in ("paragraph", "item")
        )
        if kind == "paragraph" and is_open:
            blocks[-1].end = end
        elif kind == "row":
            is_header = _TABLE_RULE.match("".join(copies[number + 1 : number + 2]))
            row = Sentence(end - len(line.lstrip()), start + len(line.rstrip()), copy)
            blocks.append(Block("heading" if is_header else "row", start, end, None, [row]))
        else:
            blocks.append(Block(kind, start + indent, end, entry))
    return blocks


def _kind(line: str, entry: Entry | None) -> tuple[Kind, int]:
    """The kind of block that the line would start, and the length of its bullet or label."""
    if entry:
        label = _REFERENCE_LABEL.match(line) or _ITEM.match(line)
        return "reference", label.end() if label else 0
    if item := _ITEM.match(line):
        return "item", item.end()
    if heading := _HEADING.match(line):
        return "heading", heading.end()
    return "row" if _ROW.match(line) else "paragraph", 0


def _follows(sentence: Sentence, start: int, text: str) -> bool:
    """Whether no more than space and a bullet stand between a sentence and this place."""
    is_near = start - sentence.start < _LONGEST_JOINED
    return is_near and not re.search(r"\w", text[sentence.end : start])


def _has_words(text: str) -> bool:
    """Whether it says more than "Sources: [1], [2]"."""
    return bool(re.search(r"\w", _INTRODUCES_CITATIONS.sub("", masked(text))))
