"""Marked-up text as plain text, in which 10<sup>9</sup> is 10^9 and never 109."""

import html
import re
from xml.etree.ElementTree import Element

_SIGNS = {"sup": "^", "sub": "_", "inf": "_"}
_MATHML = {"msup": ["sup"], "msub": ["sub"], "msubsup": ["sub", "sup"]}
_NEEDS_NO_SIGN = re.compile(r"st|nd|rd|th|[®™©*†‡]*")
_ONE_TERM = re.compile(r"[-−–+]?\w*(?:\.\d+)?[-−+]?")
# Crossref's records break the line around inline tags: "10\n  <jats:sup>9</jats:sup>\n  /L".
_SCRIPT = re.compile(
    r"(?:\n[ \t]*+)?<(?:jats:)?(su[bp]|inf)\b[^<>]*>(.{0,200}?)</(?:jats:)?\1>"
    r"(?:\n[ \t]*+(?=[/.,;)]))?",
    re.DOTALL | re.IGNORECASE,
)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_BLOCK_END = re.compile(r"</(?:jats:)?(?:p|title)>|<br\b[^<>]*>")
_ESCAPED_TAG = re.compile(r"&lt;(/?(?:su[bp]|inf|[bip]))&gt;")


def script(tag: str, text: str) -> str:
    """The text of a <sup> or <sub>: "^9", "_1c", "^(n+1)"."""
    inside = text.strip()
    if _NEEDS_NO_SIGN.fullmatch(inside):
        return text
    term = inside if _ONE_TERM.fullmatch(inside) else f"({inside})"
    return _SIGNS[tag] + term + text[len(text.rstrip()) :]


def element_text(element: Element | None, without: tuple[str, ...] = ()) -> str:
    """An element's text on one line, leaving out the tags in `without`."""
    return "" if element is None else " ".join(_inline(element, without).split())


def markup_text(markup: str) -> str:
    """The text of HTML or JATS that need not be well formed, on one line."""
    markup = _BLOCK_END.sub(" ", _ESCAPED_TAG.sub(r"<\1>", markup))
    signed = _SCRIPT.sub(lambda found: script(found[1].lower(), _TAG.sub("", found[2])), markup)
    return " ".join(html.unescape(_TAG.sub("", signed)).split())


def _inline(element: Element, without: tuple[str, ...]) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag in without or tag == "break":
        return " "
    if tag in _MATHML and len(element):
        base, *scripts = (element_text(child) for child in element)
        return base + "".join(map(script, _MATHML[tag], scripts))
    children = (_inline(child, without) + (child.tail or "") for child in element)
    text = (element.text or "") + "".join(children)
    return script(tag, text) if tag in _SIGNS else text
