"""Text as its reader sees it: no thinking and no hidden HTML."""

import re

_THINKING = re.compile(r"<(/?)think(?:ing)?(?:\s[^<>]{0,2000}+)?>", re.IGNORECASE)
_TAG = re.compile(r"<!--|<(/?)([a-z][a-z\d]{0,20}+)(\s[^<>]{0,2000}+)?>", re.IGNORECASE)
_HIDING = re.compile(
    r"display\s*+:\s*+none|visibility\s*+:\s*+hidden|(?:font-size|opacity)\s*+:\s*+0(?![.\d])"
    r"|\shidden(?:\s*+=|\s*+$|\s++[\w-]++=)",
    re.IGNORECASE,
)
_NEVER_SHOWN = {"script", "style", "template"}
_WITHOUT_CONTENT = {"br", "hr", "img", "input", "link", "meta"}


def without_thinking(text: str) -> str:
    kept: list[str] = []
    start, inside, first = 0, False, True
    for tag in _THINKING.finditer(text):
        closing = bool(tag[1])
        # Some chat templates open the block themselves, so the reply only closes it.
        if not inside and not (closing and first):
            kept.append(text[start : tag.start()])
        start, inside, first = tag.end(), not closing, False
    return "".join(kept) + ("" if inside else text[start:])


def without_hidden_html(text: str) -> str:
    """Drop comments and hidden elements and touch nothing else, since `<5 mg` is no tag."""
    kept: list[str] = []
    start = position = depth = 0
    hidden = ""
    while tag := _TAG.search(text, position):
        position, name, closing = tag.end(), (tag[2] or "").lower(), bool(tag[1])
        if depth:
            if name == hidden:
                depth += -1 if closing else 1
            start = position
        elif not name:
            if (end := text.find("-->", position)) < 0:
                break
            kept.append(text[start : tag.start()])
            start = position = end + len("-->")
        elif not closing and (name in _NEVER_SHOWN or _HIDING.search(tag[3] or "")):
            kept.append(text[start : tag.start()])
            start, hidden, depth = position, name, int(name not in _WITHOUT_CONTENT)
    return "".join(kept) + ("" if depth else text[start:])
