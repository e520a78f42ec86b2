"""An answer's Markdown as HTML that holds nothing but text."""

import re

import cmarkgfm
from cmarkgfm.cmark import Options
from markupsafe import Markup


def as_html(text: str) -> Markup:
    """Without a < or a [ there can be no tag, link or image, so those show as they were written."""
    html = cmarkgfm.markdown_to_html_with_extensions(
        text.replace("<", "&lt;").replace("[", "&#91;"),
        options=Options.CMARK_OPT_HARDBREAKS,  # references often have a line each, and no list
        extensions=["table"] if _table_cells(text) <= len(text) else [],
    )
    html = html.replace("&amp;lt;", "&lt;").replace("&amp;#91;", "[")  # as they come out in code
    return Markup(re.sub(r"<(/?)h\d>", r"<\1h5>", html))


def _table_cells(text: str) -> int:
    """The most cells that its tables can have, since short rows are padded to the header's width.

    A table that is written out has a character for each cell. "|a|b|c|..." above "x\\nx\\n..." has
    millions of cells in a few kilobytes.
    """
    cells = width = 0
    for line in re.split(r"\r\n?|\n", text):
        width = max(width, line.count("|")) if line.strip(" \t") else 0
        cells += width
    return cells
