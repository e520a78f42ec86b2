"""Removing from a reply what its reader would not see: thinking, comments and hidden HTML."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import cmarkgfm
from cmarkgfm.cmark import Options

from clinical_evals.answers.code import blanked, code_in, without
from clinical_evals.answers.thinking import thinking_in
from clinical_evals.answers.widgets import with_widgets_as_text
from clinical_evals.records import fingerprint

_TAG = re.compile(
    r"""<!--|<(/?)([a-z][a-z\d-]{0,40}+)"""
    r"""(\s(?>(?:="[^"<]{0,2000}+"|='[^'<]{0,2000}+'|[^<>]){0,2000}))?>""",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([\w-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++)))?""")
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display:none|visibility:(?:hidden|collapse)|color:transparent"
    r"|(?:font-size|opacity):0(?:\.0++)?(?![.\d]))"
)
# Unicode's tag characters, unless they spell a flag.
_TAG_CHARACTERS = re.compile("(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]++")
# What may be a Markdown comment, "[//]: # (a note)": a link's definition that leads nowhere.
_DEFINITION = re.compile(r"^( {0,3}\[)(?!\^)([^\[\]\n]{1,900}+\]:[ \t]*+(?:#|<>).*+)", re.MULTILINE)
_NEVER_SHOWN = {"noscript", "script", "style", "template"}
_WITHOUT_CONTENT = {"br", "hr", "img", "input", "link", "meta"}


class Visible(NamedTuple):
    text: str
    removed: tuple[str, ...]
    """A note on each kind of text that was taken out."""
    still_thinking: bool
    """The reply ended inside its thinking, before any answer."""


def visible(reply: str) -> Visible:
    """An answer without what its reader would not see. A tag that is not closed hides nothing."""
    drawn = encodable(with_widgets_as_text(reply))
    thoughts = thinking_in(drawn)
    said = "" if thoughts is None else without(drawn, thoughts)
    shown = without(said, sorted([*_hidden_html(said), *_markdown_comments(said)]))
    lost = {
        "widgets": len(reply) - len(drawn),
        "thinking or its tags": len(drawn) - len(said),
        "hidden HTML": len(said) - len(shown),
    }
    notes = tuple(f"{count:,} characters of {kind}" for kind, count in lost.items() if count)
    return Visible(shown.strip(), notes, thoughts is None)


def encodable(text: str) -> str:
    """The text with "?" for each lone surrogate, which JSON allows but UTF-8 cannot encode."""
    mended = text.encode("utf-8", "replace").decode()
    return text if mended == text else mended  # a copy would stay in memory for the whole run


def _markdown_comments(text: str) -> list[tuple[int, int]]:
    """Each candidate gets a token of its own, and is a comment if Markdown does not draw that."""
    if not (candidates := [found.span() for found in _DEFINITION.finditer(text)]):
        return []
    token = fingerprint(text)[:16]  # which the text cannot hold itself
    tagged = _DEFINITION.sub(lambda line: f"{line[1]}{token}{line.start()}x{line[2]}", text)
    page = cmarkgfm.markdown_to_html(tagged, Options.CMARK_OPT_UNSAFE)
    drawn = {int(start) for start in re.findall(rf"{token}(\d+)x", page)}
    return [(start, end) for start, end in candidates if start not in drawn]


def _hidden_html(text: str) -> list[tuple[int, int]]:
    """The comments and hidden elements, and nothing else, since `<5 mg` is no tag."""
    text = blanked(text, code_in(text), "<[")
    hidden = [found.span() for found in _TAG_CHARACTERS.finditer(text)]
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag, end in _tags(text):
        name, closing = (tag[2] or "").lower(), bool(tag[1])
        if not name or (name in _WITHOUT_CONTENT and _hides(tag)):
            hidden.append((tag.start(), end))
        elif not closing:
            unclosed[name].append(tag)
        elif unclosed[name] and _hides(opening := unclosed[name].pop()):
            hidden.append((opening.start(), end))
    return hidden


def _tags(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each tag and each closed comment, with where it ends."""
    position, last_comment_end = 0, text.rfind("-->")
    while tag := _TAG.search(text, position):
        position = tag.end()
        if tag[2]:
            yield tag, position
        elif position <= last_comment_end:
            position = text.index("-->", position) + len("-->")
            yield tag, position


def _hides(tag: re.Match[str]) -> bool:
    written = _ATTRIBUTE.findall(html.unescape(tag[3] or "").lower())
    attributes = {name: "".join(value) for name, *value in written}
    return (
        tag[2].lower() in _NEVER_SHOWN
        or "hidden" in attributes
        or attributes.get("type") == "reasoning"  # Open WebUI's <details type="reasoning">
        or bool(_HIDING_STYLE.search("".join(attributes.get("style", "").split())))
    )
