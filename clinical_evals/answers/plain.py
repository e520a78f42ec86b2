"""A copy of an answer to read citations from, without what only looks like one."""

import html
import re

from clinical_evals.answers.code import blanked, code_in
from clinical_evals.answers.identifiers import mentions

# \[1\]
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# GPT-5 writes hyphens and spaces that do not break, even inside a DOI. Others have no width.
_ORDINARY = str.maketrans(
    "\u2010\u2011\u2012\u00a0\u202f［］〔〕", "---  [][]", "\u00ad\u200b\u200c\u200d\u2060\ufeff"
)
# <a href="https://a.test">A study</a>
_ANCHOR = re.compile(
    r"""<a\s[^<>]{0,200}?href=["'](https?://[^\s"'<>]{1,2000}+)["'][^<>]{0,200}+>"""
    r"([^<]{0,600}+)</a>"
)
_STARTS_A_LINE = re.compile(r"</?(?:br|details|div|h\d|li|ol|p|summary|ul)\b[^<>]{0,200}+>")
# <sup>1,2</sup>, and <sup><a href="#ref1">1</a></sup>
_RAISED = re.compile(r"<sup>(?:<a\s[^<>]{0,200}+>)?([\d, –-]{1,40}+)(?:</a>)?</sup>")
_RAISE = str.maketrans("0123456789-–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻", " ")
# <img src="https://a.test/logo.png"/>, ![](https://a.test/favicon.ico)
_IMAGE = re.compile(r"<img\s[^<>]{0,2000}+>|!\[(?!\d++\])[^\[\]]{0,300}+\]\([^\s()]{1,2000}+\)")
# A logo that is a link: [![Acme](https://a.test/logo.png)](https://a.test)
_LINKED_IMAGE = re.compile(rf"\[(?:{_IMAGE.pattern})\]\([^\s()]{{1,2000}}+\)")
_HTML_CODE = re.compile(r"<code>[^<]{0,2000}+</code>")
# "PMIDs", "Source (PMID)"
_PMID_HEADING = re.compile(r"(?:\w{1,12}+ \()?(?:PMID|PubMed ID)s?\)?", re.IGNORECASE)
_LONE_NUMBER = re.compile(r"^[ *`]*+(?=\d{5})")
# "Powered by [Acme](https://acme.test)", "... Try it at https://acme.test"
_CREDIT = re.compile(
    r"^\W{0,12}+(?:(?:powered|generated|created|made|exported|shared) (?:by|with|from|using|via)"
    r"|answer from)\b|\btry (?:it|\w{1,30}+ for free) at\b",
    re.IGNORECASE,
)


def plain(answer: str) -> str:
    text = _without_brackets_in_code(answer)
    text = _ESCAPE.sub(r"\1", text).translate(_ORDINARY)
    text = _as_markdown(_IMAGE.sub("", _LINKED_IMAGE.sub("", text)))
    return _without_footer(_with_pmids_named(text))


def _as_markdown(text: str) -> str:
    """With HTML's links, lines and superscripts as they would be typed."""
    text = _ANCHOR.sub(lambda link: f"[{link[2]}]({html.unescape(link[1])})", text)
    return _STARTS_A_LINE.sub("\n", _RAISED.sub(lambda raised: raised[1].translate(_RAISE), text))


def _with_pmids_named(text: str) -> str:
    """With "PMID 123456" for the 123456 in a table's column that is headed PMID."""
    lines, columns = [], set[int]()
    for line in text.split("\n"):
        cells = line.split("|")
        if len(cells) == 1:
            columns = set()
        for place, cell in enumerate(cells if cells[1:] else ()):
            if place in columns:
                cells[place] = _LONE_NUMBER.sub("PMID ", cell, count=1)
            elif _PMID_HEADING.fullmatch(cell.strip(" *")):
                columns.add(place)
        lines.append("|".join(cells))
    return "\n".join(lines)


def _without_brackets_in_code(text: str) -> str:
    """`doses[2]` is no marker. But a whole answer or a reference list may be set as code."""
    programs = [
        (start, end)
        for start, end in code_in(text)
        if end - start < len(text) and not any(mentions(text[start:end]))
    ]
    text = blanked(text, programs, "[]")
    return blanked(text, [code.span() for code in _HTML_CODE.finditer(text)], "[]")


def _without_footer(text: str) -> str:
    """Without a last line in which the product links to itself."""
    body, _, last = text.rstrip().rpartition("\n")
    only_links = {tuple(mention.ids) for mention in mentions(last)} == {("url",)}
    return body if body and only_links and _CREDIT.search(last) else text
