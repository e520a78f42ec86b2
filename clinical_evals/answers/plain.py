"""A normalised copy of an answer, from which citations are read. Judges never see it."""

import html
import re
import unicodedata

from clinical_evals.answers.consensus import without_quote_markers
from clinical_evals.sources.identifiers import has_identifier, mentions
from clinical_evals.sources.spans import blanked, code_in

# \[1\]
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# GPT-5 writes hyphens and spaces that do not break, even inside a DOI. Others have no width.
_ORDINARY = str.maketrans(
    "\u2010\u2011\u2012\u00a0\u202f［］〔〕", "---  [][]", "\u00ad\u200b\u200c\u200d\u2060\ufeff"
)
# Full-width words and numbers, with the punctuation inside a DOI
_FULL_WIDTH = re.compile(r"[０-９Ａ-Ｚａ-ｚ]++(?:[．／－][０-９Ａ-Ｚａ-ｚ]++){0,50}")
# <a href="https://a.test">A study</a>
_ANCHOR = re.compile(
    r"""<a\s[^<>]{0,200}?href=["'](https?://[^\s"'<>]{1,2000}+)["'][^<>]{0,200}+>"""
    r"([^<]{0,600}+)</a>"
)
_LINE_BREAK = re.compile(
    r"</?(?:br|details|div|h\d|li|ol|p|summary|tr|ul)\b[^<>]{0,200}+>"
    r"|\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]"
)
# <sup>1,2</sup>, and <sup><a href="#ref1">1</a></sup>
_RAISED = re.compile(r"<sup>(?:<a\s[^<>]{0,200}+>)?([\d, –-]{1,40}+)(?:</a>)?</sup>")
_RAISE = str.maketrans("0123456789-–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻", " ")
# <img src="https://a.test/logo.png"/>, ![](https://a.test/favicon.ico)
_IMAGE = re.compile(r"<img\s[^<>]{0,2000}+>|!\[(?!\d++\])[^\[\]]{0,300}+\]\([^\s()]{1,2000}+\)")
# A logo that is a link: [![Acme](https://a.test/logo.png)](https://a.test)
_LINKED_IMAGE = re.compile(rf"\[(?:{_IMAGE.pattern})\]\([^\s()]{{1,2000}}+\)")
_WRAPPED_TAG = re.compile(f"{_ANCHOR.pattern}|{_IMAGE.pattern}")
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


def with_line_breaks(answer: str) -> str:
    """The answer at the same length, with a newline for each line break, in HTML too."""
    text = _WRAPPED_TAG.sub(lambda tag: re.sub(r"\s", " ", tag[0]), answer)
    return _LINE_BREAK.sub(lambda found: "\n".rjust(len(found[0])), text)


def plain_lines(answer: str) -> list[str]:
    """The normalised copy of each line of `with_line_breaks(answer)`, less a product's footer."""
    lines = without_brackets_in_code(without_quote_markers(with_line_breaks(answer))).split("\n")
    return _without_footer(_with_pmids_named([*map(plain, lines)]))


def plain(line: str) -> str:
    """Without escapes and images, and with HTML's links and superscripts as they would be typed."""
    line = _ESCAPE.sub(r"\1", line).translate(_ORDINARY)
    line = _FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), line)
    line = _IMAGE.sub("", _LINKED_IMAGE.sub("", line))
    line = _ANCHOR.sub(lambda link: f"[{link[2]}]({html.unescape(link[1])})", line)
    return _RAISED.sub(lambda raised: raised[1].translate(_RAISE), line)


def _with_pmids_named(lines: list[str]) -> list[str]:
    """With "PMID 123456" for the 123456 in a table's column that is headed PMID."""
    named, columns = [], set[int]()
    for line in lines:
        cells = line.split("|")
        if len(cells) == 1:
            columns = set()
        for place, cell in enumerate(cells if cells[1:] else ()):
            if place in columns:
                cells[place] = _LONE_NUMBER.sub("PMID ", cell, count=1)
            elif _PMID_HEADING.fullmatch(cell.strip(" *")):
                columns.add(place)
        named.append("|".join(cells))
    return named


def without_brackets_in_code(text: str) -> str:
    """`doses[2]` is no marker. But a whole answer or a reference list may be set as code."""
    programs = [
        (start, end)
        for start, end in code_in(text)
        if end - start < len(text) and not has_identifier(text[start:end])
    ]
    text = blanked(text, programs, "[]")
    return blanked(text, [code.span() for code in _HTML_CODE.finditer(text)], "[]")


def _without_footer(lines: list[str]) -> list[str]:
    """Without a last line in which the product links to itself."""
    last = max((place for place, line in enumerate(lines) if line.strip()), default=0)
    only_links = {tuple(mention.ids) for mention in mentions(lines[last])} == {("url",)}
    return lines[:last] if last and only_links and _CREDIT.search(lines[last]) else lines
