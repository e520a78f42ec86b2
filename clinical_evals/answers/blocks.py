"""An answer as headings, paragraphs, list items, table rows and references, cut into sentences."""

import itertools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from clinical_evals.answers.entries import citation_of
from clinical_evals.answers.paragraphs import is_reference_heading
from clinical_evals.answers.plain import (
    plain,
    plain_lines,
    with_line_breaks,
    without_brackets_in_code,
)
from clinical_evals.answers.references import Entry, references_in, split_references
from clinical_evals.answers.sentences import masked, sentences

Kind = Literal["heading", "paragraph", "item", "row", "entry"]

_ITEM = re.compile(r"[ \t>]*+(?:[-*+•]|\d{1,3}[.)、]) ++")
_HEADING = re.compile(r" *+(?:#{1,6} ++|(?=\*\*[^*.]{1,80}+\*\*:?\s*+$))")
_ROW = re.compile(r" *+\||[^|]*+\|[^|]*+\|")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*--)[-|: ]++$")
_ENTRY_LABEL = re.compile(r"[-*•> ]*+(?:\[[^\[\]]{1,30}+\]|\\\[\d++\\\])[:.*]*+(?!\()")
_SOURCE_LABEL = re.compile(r"(?i:\b(?:sources?|references?|refs?|citations?|see|and)\b)")


class Part(NamedTuple):
    """A sentence, or a whole table row."""

    start: int
    end: int
    plain: str
    """Its normalised copy, from which citations are read."""


class Block(NamedTuple):
    kind: Kind
    parts: list[Part]
    label: str = ""
    """Of a reference, as are `title` and `plain`, which is its whole text."""
    title: str = ""
    plain: str = ""


def blocks_of(answer: str) -> list[Block]:
    text, blocks = without_brackets_in_code(with_line_breaks(answer)), list[Block]()
    for kind, start, end, entry, row in _spans(text, plain_lines(answer)):
        whole = kind == "row" or row
        spans = [(0, end - start)] if whole else sentences(text[start:end])
        parts = [part for a, b in spans if (part := _part(text, start + a, start + b, row))]
        if entry:
            title = citation_of(entry).title or ""
            blocks.append(Block(kind, parts, entry.label, title, entry.text))
            continue
        blocks.append(Block(kind, []))
        for part in parts:
            before = blocks[-1].parts or (blocks[-2].parts if blocks[1:] else [])
            if whole or not before or _has_words(part.plain) or len(before[-1].plain) > 5000:
                blocks[-1].parts.append(part)
            else:  # "Sources: [1], [2]" belongs to the sentence before
                before[-1] = Part(before[-1].start, part.end, f"{before[-1].plain} {part.plain}")
        if not blocks[-1].parts:
            blocks.pop()
    return blocks


def _spans(text: str, plain_copy: list[str]) -> Iterator[tuple[Kind, int, int, Entry | None, str]]:
    """Each block's kind, start and end, its entry if it is a reference, and a row's plain copy."""
    entries = {n: entry for entry in split_references(plain_copy)[1] for n in entry.line_numbers}
    lines = text.split("\n")
    starts = itertools.accumulate((len(line) + 1 for line in lines), initial=0)
    span: tuple[Kind, int, int, Entry | None, str] | None = None
    for number, (start, line, copy) in enumerate(zip(starts, lines, plain_copy, strict=False)):
        entry = entries.get(number) or next(iter(references_in(copy)), None)
        kind, prefix = _kind(line, entry, "".join(plain_copy[number + 1 : number + 2]))
        is_text = re.search(r"\w", copy) and not is_reference_heading(copy)
        if span and is_text and kind == "paragraph" and span[0] in ("paragraph", "item"):
            span = (span[0], span[1], start + len(line), None, "")
            continue
        if span:
            yield span
        row = copy if kind != "entry" and _ROW.match(line) else ""
        span = (kind, start + prefix, start + len(line), entry, row) if is_text else None
    if span:
        yield span


def _kind(line: str, entry: Entry | None, next_line: str) -> tuple[Kind, int]:
    """The kind of block that the line would start, and the length of its bullet or label."""
    if entry:
        label = _ENTRY_LABEL.match(line) or _ITEM.match(line)
        return "entry", label.end() if label else 0
    if item := _ITEM.match(line):
        return "item", item.end()
    if heading := _HEADING.match(line):
        return "heading", heading.end()
    if _TABLE_RULE.match(next_line):
        return "heading", 0
    return "row" if _ROW.match(line) else "paragraph", 0


def _part(text: str, start: int, end: int, row: str) -> Part | None:
    written = text[start:end]
    start, end = end - len(written.lstrip()), start + len(written.rstrip())
    return Part(start, end, row or plain(text[start:end])) if re.search(r"\w", written) else None


def _has_words(text: str) -> bool:
    """Whether it says more than "Sources: [1], [2]"."""
    return bool(re.search(r"\w", _SOURCE_LABEL.sub("", masked(text))))
