"""Finding Markdown's code spans and blocks, in which tags and brackets mean nothing."""

import re

# ```python ... ``` on lines of their own, or `this` within a line.
_FENCE = re.compile(r"^[ \t]{0,8}+(`{3,}+|~{3,}+)[^`\n]*+$", re.MULTILINE)
_SPAN = re.compile(r"(?<!`)(`{1,3}+)(?!`)[^\n]{1,300}?(?<!`)\1(?!`)")


def code_in(text: str) -> list[tuple[int, int]]:
    """Where each block or span of code starts and ends. One that is never closed is no code."""
    places: list[tuple[int, int]] = []
    position = 0
    for start, end in _fenced(text):
        places += [span.span() for span in _SPAN.finditer(text, position, start)]
        places.append((start, end))
        position = end
    return places + [span.span() for span in _SPAN.finditer(text, position)]


def blanked(text: str, places: list[tuple[int, int]], characters: str) -> str:
    """The text with spaces for these characters in these places, so offsets still hold."""
    spaces = str.maketrans(characters, " " * len(characters))
    pieces, position = [], 0
    for start, end in places:
        pieces += [text[position:start], text[start:end].translate(spaces)]
        position = end
    return "".join([*pieces, text[position:]])


def without(text: str, places: list[tuple[int, int]]) -> str:
    """The text with these places, which are in order but may overlap, cut out."""
    kept, position = [], 0
    for start, end in places:
        kept.append(text[position:start])
        position = max(position, end)
    return "".join([*kept, text[position:]])


def _fenced(text: str) -> list[tuple[int, int]]:
    blocks, opening = [], None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]):
            blocks.append((opening.start(), fence.end()))
            opening = None
    return blocks
