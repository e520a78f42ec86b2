"""Finding Markdown's code in a text, and replacing spans of a text."""

import re
from collections.abc import Iterable

Span = tuple[int, int]

_CODE = re.compile(
    # ```python ... ``` on lines of their own
    r"^[ \t]{0,8}+(`{3,9}+|~{3,9}+)[^`\n]*+(?:\n.*+)*?\n[ \t]{0,8}+\1`*+[^`\n]*+$"
    r"|(?<!`)(`{1,3}+)(?!`)[^\n]{1,300}?(?<!`)\2(?!`)",  # `this`, within a line
    re.MULTILINE,
)


def code_in(text: str) -> list[Span]:
    """The code blocks and inline code. A fence or backtick that is never closed opens none."""
    return [code.span() for code in _CODE.finditer(text)]


def replace_spans(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """The text with each (start, end, new text) applied. They are in order, but may overlap."""
    pieces, position = [], 0
    for start, end, new in replacements:
        pieces += [text[position:start], new]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def blank_spans(text: str, spans: list[Span], characters: str) -> str:
    """The text with spaces for these characters within these spans, so offsets still hold."""
    spaces = str.maketrans(characters, " " * len(characters))
    return replace_spans(text, ((a, b, text[a:b].translate(spaces)) for a, b in spans))


def remove_spans(text: str, spans: list[Span]) -> str:
    return replace_spans(text, ((start, end, "") for start, end in spans))
