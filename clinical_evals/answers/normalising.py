"""The normalised copy of an answer, from which sentences and citations are read.

Judges never see the copy. Each place in it leads back to a place in the answer.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence

from clinical_evals.sources.identifiers import has_identifier, mask_identifiers, mentions
from clinical_evals.sources.spans import blank_spans, code_in

# \[1\]
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_WITHOUT_WIDTH = re.compile("[\u00ad\u200b\u200c\u200d\u2060\ufeff]++")
# GPT-5 writes hyphens and spaces that do not break, even inside a DOI.
_ORDINARY = str.maketrans("\u2010\u2011\u2012\u00a0\u202f［］〔〕", "---  [][]")
# Full-width words and numbers, with the punctuation inside a DOI
_FULL_WIDTH = re.compile(r"[０-９Ａ-Ｚａ-ｚ]++(?:[．／－][０-９Ａ-Ｚａ-ｚ]++){0,50}")
# <a href="https://a.test">A study</a>
_ANCHOR = re.compile(
    r"""<a\s[^<>]{0,200}?href=["'](https?://[^\s"'<>]{1,2000}+)["'][^<>]{0,200}+>"""
    r"([^<]{0,600}+)</a>"
)
# <sup>1,2</sup>, <sup><a href="#ref1">1</a></sup>, ^1^ and $^{1}$
_RAISED = re.compile(
    r"(?:<sup>(?:<a\s[^<>]{0,200}+>)?|(?<![\d\[])\^|\$\^\{)([\d, –-]{1,40}+)"
    r"(?:(?:</a>)?</sup>|\^(?![\w-])|\}\$)"
)
_RAISE = str.maketrans("0123456789-–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻", " ")
# <img src="https://a.test/logo.png"/>, ![](https://a.test/favicon.ico), or a link around either
_PICTURE = r"<img\s[^<>]{0,2000}+>|!\[(?!\d++\])[^\[\]]{0,300}+\]\([^\s()]{1,2000}+\)"
_IMAGE = re.compile(rf"\[(?:{_PICTURE})\]\([^\s()]{{1,2000}}+\)|{_PICTURE}")
_CAPTION = re.compile(r"!\[((?:[^\s\]]++ ){3}[^\]]++)")  # shown if the image is missing
_HTML_CODE = re.compile(r"<code>[^<]{0,2000}+</code>")
_LINE_BREAK = re.compile(r"\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]")
_BLOCK_TAG = re.compile(
    r"</?(?:blockquote|br|details|div|h\d|li|ol|p|summary|tr|ul)"
    r"(?:\s[^<>=]{0,40}+=[^<>]{0,200}+|\s?/| open)?>"  # but not "<p value of 0.05, or >"
)
_ROW = re.compile(r"^ *+\|.*+", re.MULTILINE)
_CELLS = re.compile(r"^[^|\n]*+\|.*+", re.MULTILINE)
# "PMIDs", "Source (PMID)"
_PMID_HEADING = re.compile(r"(?:\w{1,12}+ \()?(?:PMID|PubMed ID)s?\)?", re.IGNORECASE)
_LONE_NUMBER = re.compile(r"^[ *`]*+(?=\d{5})")
# A last line such as "Powered by [Acme](https://acme.test)" or "... Try it at https://acme.test"
_LAST_LINE = re.compile(r"(?<=\n)[^\S\n]*+\S.*+(?=\s*+\Z)")
_CREDIT = re.compile(
    r"^\W{0,12}+(?:(?:powered|generated|created|made|exported|shared) (?:by|with|from|using|via)"
    r"|answer from)\b|\btry (?:it|\w{1,30}+ for free) at\b",
    re.IGNORECASE,
)
# In Consensus's export, "[2.1]" cites excerpt 1 of the reference "`2.` Ng A. ...".
EXCERPT = re.compile(r"^ *+(?:> ?)?\**+\[(\d{1,3})\.(\d{1,3})\]\**+ ", re.MULTILINE)
_CONSENSUS_ENTRY = re.compile(r"^`?(\d{1,3})\.`?(?= )", re.MULTILINE)
_CONSENSUS_LINK = "](https://consensus.app/papers/"
_CONSENSUS_MARKER = re.compile(
    r"\[\[?(\d{1,3})(?:\.\d{1,3})?\]?\]\(https://consensus\.app/papers/[^\s()]{1,2000}+\)"
    r"|\[(\d{1,3})\.(\d{1,3})\](?![\](])"
)


class Rewritten:
    """A text that is changed by substitutions, and knows where each place was in the original."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.origins: Sequence[int] = range(len(text) + 1)

    def replace(self, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> None:
        pieces, origins, position = list[str](), list[int](), 0
        for old in pattern.finditer(self.text):
            written, (start, end) = new(old) if callable(new) else old.expand(new), old.span()
            pieces += [self.text[position:start], written]
            origins += self.origins[position:start]
            origins += (self.origins[min(start + n, end)] for n in range(len(written)))
            position = end
        if pieces:
            self.text = "".join(pieces) + self.text[position:]
            self.origins = [*origins, *self.origins[position:]]


def normalise_characters(text: str) -> Rewritten:
    """Drop escapes and images, and write HTML's links and superscripts as they would be typed."""
    copy = Rewritten(text.translate(_ORDINARY))
    copy.replace(_ESCAPE, r"\1")
    copy.replace(_WITHOUT_WIDTH, "")
    copy.replace(_FULL_WIDTH, lambda wide: unicodedata.normalize("NFKC", wide[0]))
    copy.replace(_IMAGE, lambda image: "".join(_CAPTION.findall(image[0])))
    copy.replace(_ANCHOR, lambda a: f"[{' '.join(a[2].split())}]({html.unescape(a[1])})")
    copy.replace(_RAISED, lambda raised: raised[1].translate(_RAISE))
    return copy


def normalise_answer(answer: str) -> Rewritten:
    """Normalise an answer's characters and line ends, and blank what only looks like a citation."""
    copy = normalise_characters(answer)
    copy.replace(_LINE_BREAK, "\n")
    copy.text = _ROW.sub(_blank_block_tags, copy.text)
    copy.replace(_BLOCK_TAG, "\n")
    _cite_papers_for_excerpts(copy)
    copy.text = _blank_brackets_in_code(copy.text)
    _name_pmids_in_tables(copy)
    copy.text = _LAST_LINE.sub(_mask_products_own_link, copy.text)
    return copy


def _blank_block_tags(row: re.Match[str]) -> str:
    return _BLOCK_TAG.sub(lambda tag: " " * len(tag[0]), row[0])


def _cite_papers_for_excerpts(copy: Rewritten) -> None:
    """Write [2] for Consensus's [2.1], if the answer lists that excerpt."""
    if _CONSENSUS_LINK not in copy.text and not EXCERPT.search(copy.text):
        return
    entries = {entry[1]: entry.start() for entry in _CONSENSUS_ENTRY.finditer(copy.text)}
    labels = [e for e in EXCERPT.finditer(copy.text) if e.start() > entries.get(e[1], e.start())]
    listed, places = {label.groups() for label in labels}, {label.start(1) for label in labels}

    def marker_of_paper(marker: re.Match[str]) -> str:
        is_listed = marker[1] in entries or (marker[2], marker[3]) in listed
        is_label = marker.start(2) in places
        return f"[{marker[1] or marker[2]}]" if is_listed and not is_label else marker[0]

    copy.replace(_CONSENSUS_MARKER, marker_of_paper)
    copy.replace(_CONSENSUS_ENTRY, r"\1.")


def _blank_brackets_in_code(text: str) -> str:
    """Blank the brackets of `doses[2]`, unless the code is the whole answer or a reference list."""
    programs = [
        (start, end)
        for start, end in code_in(text)
        if end - start < len(text) and not has_identifier(text[start:end])
    ]
    text = blank_spans(text, programs, "[]")
    return blank_spans(text, [code.span() for code in _HTML_CODE.finditer(text)], "[]")


def _name_pmids_in_tables(copy: Rewritten) -> None:
    """Write "PMID 123456" for the 123456 in a column that is headed PMID."""
    columns, last_end = set[int](), -1

    def name_pmids(row: re.Match[str]) -> str:
        nonlocal last_end
        if row.start() > last_end + 1:
            columns.clear()
        cells, last_end = row[0].split("|"), row.end()
        for place, cell in enumerate(cells):
            if place in columns:
                cells[place] = _LONE_NUMBER.sub("PMID ", cell, count=1)
            elif _PMID_HEADING.fullmatch(cell.strip(" *")):
                columns.add(place)
        return "|".join(cells)

    copy.replace(_CELLS, name_pmids)


def _mask_products_own_link(line: re.Match[str]) -> str:
    only_links = {tuple(mention.ids) for mention in mentions(line[0])} == {("url",)}
    return mask_identifiers(line[0]) if only_links and _CREDIT.search(line[0]) else line[0]
