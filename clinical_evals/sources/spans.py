"""Finding Markdown's code in a text, and replacing spans of a text."""

import re
from collections.abc import Iterable

Span = tuple[int, int]

# ```python ... ``` on lines of their own, or `this` within a line.
_FENCE = re.compile(r"^[ \t]{0,8}+(`{3,}+|~{3,}+)[^`\n]*+$", re.MULTILINE)
_INLINE = re.compile(r"(?<!`)(`{1,3}+)(?!`)[^\n]{1,300}?(?<!`)\1(?!`)")


def code_in(text: str) -> list[Span]:
    """The code blocks and inline code. A fence or backtick that is never closed opens none."""
    spans: list[Span] = []
    position = 0
    for start, end in _fenced(text):
        spans += [code.span() for code in _INLINE.finditer(text, position, start)]
        spans.append((start, end))
        position = end
    return spans + [code.span() for code in _INLINE.finditer(text, position)]


def replaced(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """The text with each (start, end, new text) applied. They are in order, but may overlap."""
    pieces, position = [], 0
    for start, end, new in replacements:
        pieces += [text[position:start], new]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def blanked(text: str, spans: list[Span], characters: str) -> str:
    """The text with spaces for these characters within these spans, so offsets still hold."""
    spaces = str.maketrans(characters, " " * len(characters))
    return replaced(text, ((start, end, text[start:end].translate(spaces)) for start, end in spans))


def without(text: str, spans: list[Span]) -> str:
    return replaced(text, ((start, end, "") for start, end in spans))


def _fenced(text: str) -> list[Span]:
    blocks, opening = [], None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]):
            blocks.append((opening.start(), fence.end()))
            opening = None
    return blocks
