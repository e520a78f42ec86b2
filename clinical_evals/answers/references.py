"""Telling an answer's reference lists from its prose."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from clinical_evals.answers.identifiers import mentions
from clinical_evals.answers.markers import gemini_markers, without_gemini_markers
from clinical_evals.answers.titles import BIBLIOGRAPHIC

# "## 9. References", "**Key sources (with PMIDs):**", "12 references"
_HEADING = re.compile(
    r"[\W_]{0,12}+(?:\d{1,2}\. |\d{1,3} )?"
    r"(?:(?:key|selected|cited|numbered|main|supporting|relevant|scientific|evidence) ){0,2}"
    r"(?:references?|sources?|citations?|bibliography|works cited|footnotes|参考文献|参考资料)"
    r"(?: (?:cited|used|list|consulted|(?:and|&) [a-z ]{1,25}+))?(?: \([^()]{0,80}+\))?"
    r"[*_ ]{0,4}+(?:[:：][*_ ]{0,4}+|$)",
    re.IGNORECASE,
)
# "[^note]: ", "[name]: https://", "- **[1]** ", but not the markers in "[1][2]" or "[1](https://"
_BRACKETED = re.compile(
    r"(?:[-*•] {1,3})?\*{0,2}"
    r"\[(?:\^([\w-]{1,30})\]:?|([\w-]{1,30})\]:(?= *+<?http)|(\d{1,3})\][:.]?)"
    r"\*{0,2} *+(?![\[(]\d|\(http)"
)
# "1. ", "**(1)** ", or "1." alone on its line, as in a copied page.
_NUMBERED = re.compile(r"\*{0,2}\(?(\d{1,3})[.)]\*{0,2}(?: ++|$)")
_BULLET = re.compile(r"[-*•+] ++")
# A heading, a rule, a code fence, or a line in bold.
_SECTION_BREAK = re.compile(r"#{1,6} |[-*_`]{3,}+$|\*\*[^*]{1,80}+\*\*:?$")
_YEAR = re.compile(r"(?<![\d/.-])(?:19|20)\d\d(?![\d/])")
_MARKER = re.compile(r"\[\d{1,3}\]")
# "None found.", "No verifiable source is available."
_NOTHING = re.compile(r"\W*+(?:none|n/a|no (?:\w+ ){0,3}(?:source|reference|stud|evidence))", re.I)
_STARTS_WITH_IDENTIFIER = re.compile(r"https?:|doi|PMID|URL:", re.IGNORECASE)


class Entry(NamedTuple):
    label: str
    text: str
    bracketed: bool
    """Its label is written as a marker is, "[1]", and not as a place in a list, "1."."""


@dataclass
class _Paragraph:
    kind: Literal["bracketed", "numbered", "break", "other"]
    label: str
    lines: list[str]
    under_heading: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()

    @property
    def as_prose(self) -> str:
        marker = f"[{self.label}] " if self.kind == "bracketed" else ""
        return marker + " ".join(self.lines)


def split_references(answer: str) -> tuple[str, list[Entry]]:
    """The prose, and the entries of the reference lists."""
    paragraphs = _paragraphs(answer)
    has_list = any(p.under_heading or (p.kind == "bracketed" and p.lines[0]) for p in paragraphs)
    bare_list = set() if has_list else _closing_list(paragraphs)
    prose, listed, marked = [], [], set[str]()
    for index, paragraph in enumerate(paragraphs):
        if index in bare_list or _is_entry(paragraph, marked):
            listed.append(paragraph)
        else:
            prose.append(paragraph.as_prose)
            marked.update(re.findall(r"\[\^?([\w-]{1,30})\]", prose[-1]))
    labelled = any(paragraph.label for paragraph in listed)
    return "\n".join(prose), [
        Entry(p.label if labelled else str(place), _unbulleted(p.text), p.kind == "bracketed")
        for place, p in enumerate(listed, 1)
        if p.text and (not _NOTHING.match(p.text) or _is_identified(p.text))
    ]


def _paragraphs(answer: str) -> list[_Paragraph]:
    """The answer's paragraphs and list items, each with whether a reference heading is over it."""
    paragraphs: list[_Paragraph] = []
    heading_level, numbers, no_gap = 0, set[str](), False
    for raw in answer.splitlines():
        pieces = [line := raw.strip()]
        if (after_heading := _after_heading(line)) is not None:
            heading_level, numbers, no_gap = _level(line), set(), False
            pieces = after_heading
        for piece in filter(None, pieces):
            new = _started_by(piece, next_number=len(numbers) + 1 if heading_level else None)
            last = paragraphs[-1] if paragraphs and after_heading is None else None
            if new.kind == "other" and last and _carries_on(last, piece, raw[0].isspace(), no_gap):
                last.lines.append(piece)
            else:
                if _ends_the_list(new, heading_level, numbers):
                    heading_level = 0
                if new.kind == "numbered":
                    numbers.add(new.label)
                new.under_heading = bool(heading_level)
                paragraphs.append(new)
            no_gap = new.kind != "break"
        no_gap = no_gap and bool(line)
    return paragraphs


def _after_heading(line: str) -> list[str] | None:
    """None unless the line is a reference heading. Then its entries: "Sources: [1] A [2] B"."""
    if not (heading := _HEADING.match(line)):
        return None
    rest = line[heading.end() :]
    if not rest:
        return []
    # "Source: ..." with more on the line speaks for that line alone.
    is_list = _BRACKETED.match(rest) and re.search(r"[^\W\d]", rest)
    return re.split(r" (?=\[\d{1,3}\] )", rest) if is_list else None


def _level(heading: str) -> int:
    """A heading in bold or plain text ranks below any with # signs."""
    return len(heading) - len(heading.lstrip("#")) or 7


def _started_by(line: str, next_number: int | None) -> _Paragraph:
    if start := _BRACKETED.match(line):
        return _Paragraph("bracketed", start[1] or start[2] or start[3], [line[start.end() :]])
    if start := _NUMBERED.match(line):
        return _Paragraph("numbered", str(int(start[1])), [line[start.end() :]])
    if next_number and line == str(next_number):
        return _Paragraph("numbered", line, [""])
    return _Paragraph("break" if _SECTION_BREAK.match(line) else "other", "", [line])


def _ends_the_list(new: _Paragraph, heading_level: int, numbers: set[str]) -> bool:
    """At a heading of the same rank, or where the numbers start again with "1. Is it for me?"."""
    line = new.lines[0]
    if new.kind == "break":
        return line[0] in "#*" and _level(line) <= heading_level
    restarts = new.kind == "numbered" and new.label in numbers
    return restarts and bool(line) and not (_YEAR.search(line) or _is_identified(line))


def _carries_on(last: _Paragraph, line: str, indented: bool, no_gap: bool) -> bool:
    """Whether a line without a label belongs to the paragraph before it."""
    if last.under_heading and gemini_markers(line[:200]) and last.lines != [""]:
        return indented
    if last.label:
        return indented or no_gap or (last.under_heading and _is_completed_by(last, line))
    # In a list without numbers each line is an entry, unless it only adds an identifier.
    adds_identifier = _STARTS_WITH_IDENTIFIER.match(line) and " " in last.lines[-1]
    return last.under_heading and no_gap and bool(indented or adds_identifier)


def _is_completed_by(entry: _Paragraph, line: str) -> bool:
    """Across a blank line: a number by its title, a title by its journal, and those by a link."""
    if len(entry.lines) > 4 or _is_identified(entry.text):
        return False
    dates_it = _YEAR.search(line) and not _YEAR.search(entry.text) and not entry.lines[0]
    links_it = _is_identified(line) and (len(entry.lines) == 1 or not entry.lines[0])
    return not entry.text or bool(dates_it) or links_it


def _closing_list(paragraphs: list[_Paragraph]) -> set[int]:
    """The last numbered list, if it is a reference list without a heading and not advice."""
    indices: set[int] = set()
    for index in reversed(range(len(paragraphs))):
        if paragraphs[index].kind == "numbered":
            indices.add(index)
            if paragraphs[index].label == "1":
                break
    before = " ".join(paragraph.as_prose for paragraph in paragraphs[: min(indices, default=0)])
    has_markers = bool(re.search(r"\[(?:cite: ?)?\d{1,3}[\],–-]", before))
    items = [paragraphs[index] for index in indices]
    if any(_MARKER.search(item.text) for item in items):
        return set()
    clues = [_is_identified(p.text) + _is_bibliographic(p) + has_markers for p in items]
    enough = len(items) / 2 if has_markers else len(items)
    return indices if sum(clue >= 2 for clue in clues) >= enough else set()


def _is_entry(paragraph: _Paragraph, marked: set[str]) -> bool:
    text = paragraph.text
    if paragraph.kind == "bracketed":
        return bool(text) and (paragraph.under_heading or _is_entry_alone(paragraph, marked))
    if not paragraph.under_heading:
        return False
    if paragraph.kind == "numbered" or _is_identified(text) or _is_bibliographic(paragraph):
        return True
    if gemini_markers(text):  # "[cite: 3] Gout flares. *Joint Reports*.", but not "Rest [cite: 3]."
        leads = _unbulleted(text).lstrip("*").startswith("[cite:")
        return bool(without_gemini_markers(text).strip()) and (leads or bool(_YEAR.search(text)))
    return bool(_BULLET.match(text) and _YEAR.search(text))


def _is_entry_alone(paragraph: _Paragraph, marked: set[str]) -> bool:
    """Whether "[1] ..." under no heading is an entry, and not a marker that opens a line."""
    text = paragraph.text
    if not paragraph.lines[0]:  # a copied page gives markers lines of their own
        return paragraph.label in marked and (_is_identified(text) or _is_bibliographic(paragraph))
    is_prose = text[:1].islower() or _MARKER.search(text)
    is_named = paragraph.label in marked or _YEAR.search(text)
    return _is_identified(text) or bool(is_named and not is_prose)


def _is_bibliographic(paragraph: _Paragraph) -> bool:
    # A copied page has "Bone Care. 2021. Okafor N" on the line below the title.
    dated_line = any(re.search(r"\. \d{4}\. ", line) for line in paragraph.lines[1:])
    return dated_line or bool(BIBLIOGRAPHIC.search(paragraph.text))


def _is_identified(text: str) -> bool:
    return any(mentions(text))


def _unbulleted(text: str) -> str:
    return text[bullet.end() :] if (bullet := _BULLET.match(text)) else text
