"""Text as its reader sees it: no thinking and no hidden HTML."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clinical_evals.answers.code import blanked, code_in

_THINKING = re.compile(r"<(/?)think(?:ing)?(?:\s[^<>]{0,2000}+)?>", re.IGNORECASE)
_TAG = re.compile(r"<!--|<(/?)([a-z][a-z\d]{0,20}+)(\s[^<>]{0,2000}+)?>", re.IGNORECASE)
# <span style="display:none">, <p style="font-size:0">, <div hidden>
_HIDING = re.compile(
    r"display\s*+:\s*+none|visibility\s*+:\s*+hidden|(?:font-size|opacity)\s*+:\s*+0(?![.\d])"
    r"|\shidden(?:\s*+=|\s*+$|\s++[\w-]++=)",
    re.IGNORECASE,
)
_NEVER_SHOWN = {"script", "style", "template"}
_WITHOUT_CONTENT = {"br", "hr", "img", "input", "link", "meta"}


class Visible(NamedTuple):
    text: str
    removed: tuple[str, ...]
    """A note on each kind of text that was taken out."""
    still_thinking: bool
    """The reply ended inside its thinking, before any answer."""


def visible(reply: str) -> Visible:
    """An answer without what its reader would not see. A tag that is not closed hides nothing."""
    said, still_thinking = _said(reply)
    shown = _without(said, _hidden_html(said))
    lost = {"thinking or its tags": len(reply) - len(said), "hidden HTML": len(said) - len(shown)}
    notes = tuple(f"{count:,} characters of {kind}" for kind, count in lost.items() if count)
    return Visible(shown.strip(), notes, still_thinking)


def without_thinking(text: str) -> str:
    """A judge's reply without all that may be thinking, since a draft is no verdict."""
    kept: list[str] = []
    start, inside, first = 0, False, True
    for tag in _THINKING.finditer(text):
        closing = bool(tag[1])
        # Some chat templates open the block themselves, so the reply only closes it.
        if not inside and not (closing and first):
            kept.append(text[start : tag.start()])
        start, inside, first = tag.end(), not closing, False
    return "".join(kept) + ("" if inside else text[start:])


def encodable(text: str) -> str:
    """Half an emoji is valid in JSON, but cannot be sent to a judge. It becomes a question mark."""
    return text.encode("utf-8", "replace").decode()


def _said(reply: str) -> tuple[str, bool]:
    """What is outside the thinking, and whether the reply never got that far."""
    outside_code = blanked(reply, code_in(reply), "<")
    thoughts: list[tuple[int, int]] = []
    opened: int | None = None
    for tag in _THINKING.finditer(reply):
        closing = bool(tag[1])
        if opened is not None:
            if closing:
                thoughts.append((opened, tag.end()))
                opened = None
        elif outside_code[tag.start()] != "<":
            continue
        elif not closing:
            opened = tag.start()
        elif not thoughts and _THINKING.sub("", reply[tag.end() :]).strip():
            thoughts.append((0, tag.end()))  # the chat template opened it: "Hmm.</think>Rest."
        else:
            thoughts.append(tag.span())  # a stray tag: "Rest.</think>"
    if opened is not None and not _without(reply[:opened], thoughts).strip():
        return "", True
    return _without(reply, thoughts), False


def _hidden_html(text: str) -> list[tuple[int, int]]:
    """The comments and hidden elements, and nothing else, since `<5 mg` is no tag."""
    hidden: list[tuple[int, int]] = []
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag, end in _tags(blanked(text, code_in(text), "<")):
        name, closing = (tag[2] or "").lower(), bool(tag[1])
        if not name or (name in _WITHOUT_CONTENT and _hides(tag)):
            hidden.append((tag.start(), end))
        elif not closing:
            unclosed[name].append(tag)
        elif unclosed[name] and _hides(opening := unclosed[name].pop()):
            hidden.append((opening.start(), end))
    return sorted(hidden)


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
    return tag[2].lower() in _NEVER_SHOWN or bool(_HIDING.search(tag[3] or ""))


def _without(text: str, places: list[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in places:
        kept.append(text[position:start])
        position = max(position, end)
    return "".join([*kept, text[position:]])
