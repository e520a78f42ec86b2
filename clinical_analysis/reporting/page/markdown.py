"""An answer's Markdown as HTML that holds nothing but text, and loses none of it."""

import html
import re

import cmarkgfm
from cmarkgfm.cmark import Options
from markupsafe import Markup

_LINE_END = re.compile(r"\r\n?|\n")
# "- >5 cm" is a size, and not a quotation.
_GREATER_THAN = re.compile(r">(?= ?[=~$]?\.?\d)")
# "3*10*2" is a product, and not an emphasis.
_TIMES = re.compile(r"(?<=\d)\*(?=\d)")
_LIST_ITEM = re.compile(r'<li data-sourcepos="(\d+):(\d+)-[\d:]+">')


def as_html(text: str) -> Markup:
    """Without a < or a [ there can be no tag, link or image, so those show as they were written."""
    source = text.replace("<", "&lt;").replace("[", "&#91;")
    source = _TIMES.sub("&#42;", _GREATER_THAN.sub("&gt;", source))
    shown = _rendered(source, [])
    if 0 < _table_cells(text) <= len(text):
        tabled = _rendered(source, ["table"])
        # A table drops the cells that its header has no column for.
        shown = tabled if _letters(tabled) >= _letters(shown) else shown
    shown = re.sub(r"&amp;(lt|gt|#91|#42);", r"&\1;", shown)  # as they come out in code
    return Markup(re.sub(r"<(/?)h\d>", r"<\1h5>", shown))


def _rendered(source: str, extensions: list[str]) -> str:
    # References often have a line each, and no list.
    options = Options.CMARK_OPT_HARDBREAKS | Options.CMARK_OPT_SOURCEPOS
    shown = cmarkgfm.markdown_to_html_with_extensions(source, options, extensions)
    lines = _LINE_END.split(source)

    def with_own_number(item: re.Match[str]) -> str:
        """Markdown would renumber the references 1, 2 and 5 as 1, 2 and 3."""
        start = int(item[2]) - 1
        written = re.match(r"\d+", lines[int(item[1]) - 1][start : start + 9])
        return f'<li value="{written[0]}">' if written else "<li>"

    return re.sub(r' data-sourcepos="[^"]*"', "", _LIST_ITEM.sub(with_own_number, shown))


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
