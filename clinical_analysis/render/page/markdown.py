"""An answer's Markdown as HTML that holds nothing but text, and loses none of it."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cmarkgfm
from cmarkgfm.cmark import Options
from markupsafe import Markup

_LINE_END = re.compile(r"\r\n?|\n")
_LIST_ITEM = re.compile(r'<li data-sourcepos="(\d+):(\d+)-[\d:]+">')
# Each pattern begins with its sign, which lets the search skip all other text.
_SIGNS = re.compile(
    r"""
    < | \[                                      # without these there is no tag, link or image
    | \*(?<=\d\*)\*?(?=\d)                      # 3*10**2
    | \*(?<=[A-Za-z\d]\*)(?=[A-Za-z])           # weight*dose
    | \*(?<!\*\*)(?=\d)                         # HLA-B*15:02, UGT1A1 *28/*28
    | \*(?<=[A-Za-z\d]\*\*\*)(?=\d)             # **CYP2D6***4
    | \#(?=[ ]of\b)                             # "# of cycles"
    | >(?![ ]?$|[ ](?:[-*_"“>#]|[^\W\d]))       # ">= 80" and "> 2 cm", but not a quotation
    """,
    re.VERBOSE | re.MULTILINE,
)
_STOP_CODON = re.compile(r"p\.\(?[A-Za-z]{1,3}\d++\*(?!\*)")  # p.R213*
_SIGN_AFTER_BULLET = re.compile(r"\n[ \t]*+(?:[-*+]|\d++[.)]) ++[-+#>]")  # "- > ULN", "- + nodes"
_ENTITIES = {"<": "&lt;", ">": "&gt;"} | {sign: f"&#{ord(sign)};" for sign in "[*#+-"}
_ENTITY_IN_CODE = re.compile(f"&amp;({'|'.join(entity[1:] for entity in _ENTITIES.values())})")
# Unicode keeps these for a program's own use. They carry a span's place through the rendering.
_OPEN, _NUMBERED, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_OURS = re.compile(f"[{_OPEN}{_NUMBERED}{_CLOSE}]")
_PIECES = re.compile(f"(<[^>]*>|{_OPEN}\\d+{_NUMBERED}|{_CLOSE})")
_SYNTAX = frozenset("*_`|># \t\r\n")


class Span(NamedTuple):
    """A part of the text to mark. Spans do not overlap."""

    start: int
    end: int
    tag: Markup
    """The <span> that opens each run of its words."""
    after: Markup


def as_html(text: str, spans: Sequence[Span] = ()) -> Markup:
    source = _source(text, spans)
    shown = _rendered(source, [])
    if 0 < _table_cells(text) <= len(text):
        tabled = _rendered(source, ["table"])
        # A table drops the cells that its header has no column for.
        shown = tabled if _letters(tabled) >= _letters(shown) else shown
    shown = re.sub(r"<(/?)h\d>", r"<\1h5>", _ENTITY_IN_CODE.sub(r"&\1", shown))
    return Markup("".join(_with_spans(shown, spans)) if spans else shown)


def _source(text: str, spans: Sequence[Span]) -> str:
    """The text with its signs as entities, and the ends of each span marked."""
    text = _OURS.sub("\ufffd", text)
    places = {
        *(place for sign in _SIGNS.finditer(text) for place in range(*sign.span())),
        *(sign.end() - 1 for sign in _STOP_CODON.finditer(text)),
        *(sign.end() - 2 for sign in _SIGN_AFTER_BULLET.finditer(f"\n{text}")),
    }
    changed = {place: _ENTITIES[text[place]] for place in places}
    for number, span in enumerate(spans):
        # Inside the asterisks and bars at its ends, which would otherwise lose their meaning.
        inner = [n for n in range(span.start, span.end) if n in places or text[n] not in _SYNTAX]
        if inner:
            first, last = inner[0], inner[-1]
            changed[first] = f"{_OPEN}{number}{_NUMBERED}{changed.get(first, text[first])}"
            changed[last] = changed.get(last, text[last]) + _CLOSE
    pieces, start = [], 0
    for place in sorted(changed):
        pieces += [text[start:place], changed[place]]
        start = place + 1
    return "".join(pieces) + text[start:]


def _with_spans(shown: str, spans: Sequence[Span]) -> Iterator[str]:
    span = None
    for piece in _PIECES.split(shown):
        if piece.startswith(_OPEN):
            span = spans[int(piece[1:-1])]
        elif piece == _CLOSE:
            yield span.after if span else ""
            span = None
        elif span and piece.strip("\n") and not piece.startswith("<"):
            yield from (span.tag, piece, "</span>")
        else:
            yield piece


def _rendered(source: str, extensions: list[str]) -> str:
    # References often have a line each, and no list.
    options = Options.CMARK_OPT_HARDBREAKS | Options.CMARK_OPT_SOURCEPOS
    shown = cmarkgfm.markdown_to_html_with_extensions(source, options, extensions)
    lines = _LINE_END.split(source)

    def with_own_label(item: re.Match[str]) -> str:
        """Markdown would renumber the references 1, 2 and 5, and make a bullet of "+ nodes"."""
        start = int(item[2]) - 1
        label = lines[int(item[1]) - 1][start : start + 9]
        if written := re.match(r"\d+", label):
            return f'<li value="{written[0]}">'
        return '<li class="plus">' if label.startswith("+") else "<li>"

    shown = _LIST_ITEM.sub(with_own_label, shown)
    return re.sub(r' (?:data-sourcepos="|class="language-)[^"]*"', "", shown)


def _letters(shown: str) -> int:
    return sum(map(len, re.findall(r"[^\W_]+", html.unescape(re.sub(r"<[^>]*>", "", shown)))))


def _table_cells(text: str) -> int:
    """The most cells that its tables can have, since short rows are padded to the header's width.

    A table that is written out has a character for each cell. "|a|b|c|..." above "x\\nx\\n..." has
    millions of cells in a few kilobytes.
    """
    cells = width = 0
    for line in _LINE_END.split(text):
        width = max(width, line.count("|")) if line.strip(" \t") else 0
        cells += width
    return cells
