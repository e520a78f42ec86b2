"""Splitting an answer into paragraphs and list items, noting those under a reference heading."""

import re
from dataclasses import dataclass, field
from typing import Literal

from clinical_evals.answers.markers import SOURCE_WORD, gemini_markers, lowered
from clinical_evals.sources.identifiers import has_identifier
from clinical_evals.sources.titles import BIBLIOGRAPHIC, OPENS_WITH_AUTHORS

# "## 9. References", "**Key sources (with PMIDs):**", "12 references"
_HEADING = re.compile(
    r"[\W_]{0,12}+(?:(?:\d{1,2}|[IVX]{1,4})\. |\d{1,3} )?"
    r"(?:(?:key|top|selected|cited|numbered|main|supporting|relevant|scientific|evidence) ){0,2}"
    r"(?:references?|sources?|citations?|bibliography|works cited|footnotes|endnotes"
    r"|literature(?= cited)|références|referencias|literatur|quellen|fuentes|参考文献|参考资料)"
    r"(?: (?:cited|used|list|consulted|(?:and|&) [a-z ]{1,25}+))?(?: \([^()]{0,80}+\))?"
    r"[*_ ]{0,4}+(?:[:：][*_ ]{0,4}+|$)",
    re.IGNORECASE,
)
# "[^note]: ", "[name]: https://", "- **[1]** ", "[Source 1] ", "[Ng2020] ", but not the markers in
# "[1][2]" or "[1](https://"
_BRACKETED = re.compile(
    r"(?:[-*•] {1,3})?\*{0,2}\[(?:\^([\w-]{1,30})\]:?|([\w-]{1,30})\]:(?= *+<?http)"
    rf"|(?!cite)(?:{SOURCE_WORD})?(\d{{1,3}})\][:.]?"
    rf"|(?!PM)([A-Za-z]{{1,20}}+\d{{1,4}}+[a-z]?)\]:?(?= [A-Z]))"
    r"\*{0,2} *+(?![\[(]\d|\(http)"
)
# "1. ", "**(1)** ", or "1." alone on its line, as in a copied page.
_NUMBERED = re.compile(r"\*{0,2}\(?(\d{1,3})(?:[.)]\*{0,2}(?: ++|$)|[、．] *+(?!\d))")
# Only under a reference heading: "Source 1: ", "¹ ", "1 ", "1.Ng", "#1 ", "【1】"
_LOOSELY_NUMBERED = re.compile(
    rf"[-*•> #【]{{0,5}}+(?:{SOURCE_WORD})?([\d⁰¹²³⁴-⁹]{{1,3}}+)"
    r"(?:[.:、】]\**+\s*+(?!\d)|\s++(?=[A-Z]|$)|$)"
)
# "... 2020;1:2. 2. Ng A", in a list that has lost its line breaks
_RUN_ON = re.compile(r"(?<=[.)/\d]) (?=(?:\[\d{1,3}\]|\d{1,3}\.) [A-Z])")
# A heading, a rule, a code fence, or a line in bold.
_SECTION_BREAK = re.compile(r"#{1,6} |[-*_`]{3,}+$|\*\*[^*]{1,80}+\*\*:?$")
BULLET = re.compile(r"^[-*•+] ++")
YEAR = re.compile(r"(?<![\d/.-])(?:19|20)\d\d(?![\d/]| ?(?:mg|mcg|IU|k?cal|m[lL]\b))")
_STARTS_WITH_IDENTIFIER = re.compile(r"https?:|doi|PMID|URL:", re.IGNORECASE)


@dataclass
class Paragraph:
    kind: Literal["bracketed", "numbered", "break", "other"]
    label: str
    lines: list[str]
    line_numbers: list[int] = field(default_factory=list)
    heading: int | None = None
    """The line number of the reference heading that it stands under."""

    @property
    def under_heading(self) -> bool:
        return self.heading is not None

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()

    @property
    def as_prose(self) -> str:
        marker = f"[{self.label}] " if self.kind == "bracketed" else ""
        return marker + " ".join(self.lines)


def paragraphs_of(lines: list[str]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    heading, heading_level, numbers, no_gap = 0, 0, set[str](), False
    for line_number, raw in enumerate(lines):
        pieces = [line := raw.strip()]
        if (after_heading := _after_heading(line)) is not None:
            heading, heading_level, numbers, no_gap = line_number, _level(line), set(), False
            pieces = after_heading
        elif heading_level:
            pieces = _entries_in(line)
        for piece in filter(None, pieces):
            new = _new_paragraph(piece, next_number=len(numbers) + 1 if heading_level else None)
            last = paragraphs[-1] if paragraphs and after_heading is None else None
            if new.kind == "other" and last and _continues(last, piece, raw[0].isspace(), no_gap):
                last.lines.append(piece)
            else:
                if _ends_the_list(new, heading_level, numbers):
                    heading_level = 0
                if new.kind == "numbered":
                    numbers.add(new.label)
                new.heading = heading if heading_level else None
                paragraphs.append(new)
            paragraphs[-1].line_numbers.append(line_number)
            no_gap = new.kind != "break"
        no_gap = no_gap and bool(line)
    return paragraphs


def is_reference_heading(line: str) -> bool:
    return bool(_HEADING.fullmatch(line.strip()))


def _after_heading(line: str) -> list[str] | None:
    """The entries on a reference heading's line ("Sources: [1] A [2] B"). None if it is not one."""
    if not (heading := _HEADING.match(line)):
        return None
    rest = line[heading.end() :]
    if not rest:
        return []
    # "Source: ..." with prose after it starts no list.
    if _NUMBERED.match(rest) and _has_year_or_identifier(rest):
        return _entries_in(rest)
    is_list = _BRACKETED.match(rest) and re.search(r"[^\W\d]", rest)
    return re.split(r" (?=\[\d{1,3}\] )", rest) if is_list else None


def _entries_in(line: str) -> list[str]:
    """The line, or its parts if each is a numbered entry."""
    if len(pieces := _RUN_ON.split(line)) == 1:
        return pieces
    starts = [re.match(r"\[?(\d{1,3})[\].] ", piece) for piece in pieces]
    numbers = [int(start[1]) for start in starts if start]
    count_up = numbers and numbers == list(range(numbers[0], numbers[0] + len(pieces)))
    return pieces if count_up and all(map(_has_year_or_identifier, pieces)) else [line]


def _level(heading: str) -> int:
    """A heading in bold or plain text ranks below any with # signs."""
    return len(heading) - len(heading.lstrip("#")) or 7


def _new_paragraph(line: str, next_number: int | None) -> Paragraph:
    if start := _BRACKETED.match(line):
        return Paragraph("bracketed", next(filter(None, start.groups())), [line[start.end() :]])
    if start := _NUMBERED.match(line):
        return Paragraph("numbered", str(int(start[1])), [line[start.end() :]])
    start = _LOOSELY_NUMBERED.match(line)
    is_a_section = line.startswith("##") and not (
        BIBLIOGRAPHIC.search(line) or has_identifier(line)
    )
    if start and lowered(start[1]) == str(next_number) and not is_a_section:
        return Paragraph("numbered", str(next_number), [line[start.end() :]])
    return Paragraph("break" if _SECTION_BREAK.match(line) else "other", "", [line])


def _ends_the_list(new: Paragraph, heading_level: int, numbers: set[str]) -> bool:
    """At a heading of the same rank, or where the numbers start again with "1. Is it for me?"."""
    line = new.lines[0]
    if new.kind == "break":
        return line[0] in "#*" and _level(line) <= heading_level
    restarts = new.kind == "numbered" and new.label in numbers
    return restarts and bool(line) and not _has_year_or_identifier(line)


def _continues(last: Paragraph, line: str, indented: bool, no_gap: bool) -> bool:
    """Whether a line without a label belongs to the paragraph before it."""
    if last.under_heading and gemini_markers(line[:200]) and last.lines != [""]:
        return indented
    if last.label:
        return indented or no_gap or (last.under_heading and _is_completed_by(last, line))
    # In a list without numbers each line is an entry, unless it only adds an identifier.
    adds_identifier = _STARTS_WITH_IDENTIFIER.match(line) and " " in last.lines[-1]
    return last.under_heading and no_gap and bool(indented or adds_identifier)


def _is_completed_by(entry: Paragraph, line: str) -> bool:
    """Whether a line after a blank one continues the entry, as its title, authors or link."""
    if len(entry.lines) > 4 or has_identifier(entry.text):
        return False
    adds_year = YEAR.search(line) and not YEAR.search(entry.text) and not entry.lines[0]
    adds_link = has_identifier(line) and (len(entry.lines) == 1 or not entry.lines[0])
    adds_authors = OPENS_WITH_AUTHORS.match(line) and len(entry.lines) == 2 and not entry.lines[0]
    return not entry.text or bool(adds_year or adds_authors) or adds_link


def _has_year_or_identifier(line: str) -> bool:
    return bool(YEAR.search(line)) or has_identifier(line)
