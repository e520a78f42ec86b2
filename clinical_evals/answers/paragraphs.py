"""Splitting an answer into paragraphs and list items, noting those under a reference heading."""

import re
from dataclasses import dataclass, field

from clinical_evals.answers.lines import Kind, Line, classify_line
from clinical_evals.answers.markers import SOURCE_WORD, gemini_markers, lower_digits
from clinical_evals.sources.authors import OPENS_WITH_AUTHORS
from clinical_evals.sources.identifiers import has_identifier
from clinical_evals.sources.reference import BIBLIOGRAPHIC, YEAR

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
# Only under a reference heading: "Source 1: ", "¹ ", "1 ", "1.Ng", "#1 ", "【1】"
_LOOSELY_NUMBERED = re.compile(
    rf"[-*•> #【]{{0,5}}+(?:{SOURCE_WORD})?([\d⁰¹²³⁴-⁹]{{1,3}}+)"
    r"(?:[.:、】]\**+\s*+(?!\d)|\s++(?=[A-Z]|$)|$)"
)
# "... 2020;1:2. 2. Ng A", in a list that has lost its line breaks
_RUN_ON = re.compile(r"(?<=[.)/\d]) (?=(?:\[\d{1,3}\]|\d{1,3}\.) [A-Z])")
_BEFORE_LABEL = re.compile(r" (?=\[\d{1,3}\] )")
_STARTS_WITH_IDENTIFIER = re.compile(r"https?:|doi|PMID|URL:", re.IGNORECASE)


@dataclass
class Paragraph:
    """A line, or a labelled item with the lines that continue it."""

    kind: Kind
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


def group_lines(lines: list[Line]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    heading, heading_level, numbers, no_gap = 0, 0, set[str](), False
    for line_number, line in enumerate(lines):
        if line.kind in ("blank", "excerpt"):
            no_gap = False
            continue
        pieces = [line]
        if (after_heading := _after_heading(line)) is not None:
            heading, heading_level, numbers, no_gap = line_number, _level(line.text), set(), False
            pieces = after_heading
        elif heading_level:
            pieces = _entries_in(line)
        for piece in pieces:
            new = _new_paragraph(piece, next_number=len(numbers) + 1 if heading_level else None)
            last = paragraphs[-1] if paragraphs and after_heading is None else None
            is_break = new.kind in ("heading", "rule")
            if last and not (new.label or is_break) and _continues(last, piece, no_gap):
                last.lines.append(piece.text)
            else:
                if _ends_the_list(new, heading_level, numbers):
                    heading_level = 0
                if new.kind == "numbered":
                    numbers.add(new.label)
                new.heading = heading if heading_level else None
                paragraphs.append(new)
            paragraphs[-1].line_numbers.append(line_number)
            no_gap = not is_break
    return paragraphs


def is_reference_heading(line: str) -> bool:
    return bool(_HEADING.fullmatch(line.strip()))


def _after_heading(line: Line) -> list[Line] | None:
    """The entries on a reference heading's line ("Sources: [1] A [2] B"). None if it is not one."""
    if not (heading := _HEADING.match(line.text)):
        return None
    rest = classify_line(line.text[heading.end() :], line.end)
    if rest.kind == "numbered" and _has_year_or_identifier(rest.text):
        return _entries_in(rest)
    if rest.kind == "bracketed" and re.search(r"[^\W\d]", rest.text):
        return [classify_line(text, line.end) for text in _BEFORE_LABEL.split(rest.text)]
    return None if rest.text else []  # "Source: ..." with prose after it starts no list


def _entries_in(line: Line) -> list[Line]:
    """The line, or its parts if each is a numbered entry."""
    if len(texts := _RUN_ON.split(line.text)) == 1:
        return [line]
    pieces = [classify_line(text, line.end) for text in texts]
    numbers = [int(piece.label) for piece in pieces if piece.label.isdecimal()]
    count_up = numbers and numbers == list(range(numbers[0], numbers[0] + len(pieces)))
    return pieces if count_up and all(map(_has_year_or_identifier, texts)) else [line]


def _level(heading: str) -> int:
    """A heading in bold or plain text ranks below any with # signs."""
    return len(heading) - len(heading.lstrip("#")) or 7


def _new_paragraph(line: Line, next_number: int | None) -> Paragraph:
    if line.label:
        return Paragraph(line.kind, line.label, [line.words])
    start = _LOOSELY_NUMBERED.match(text := line.text)
    is_a_section = text.startswith("##") and not (
        BIBLIOGRAPHIC.search(text) or has_identifier(text)
    )
    if start and lower_digits(start[1]) == str(next_number) and not is_a_section:
        return Paragraph("numbered", str(next_number), [text[start.end() :]])
    return Paragraph(line.kind, "", [text])


def _ends_the_list(new: Paragraph, heading_level: int, numbers: set[str]) -> bool:
    """At a heading of the same rank, or where the numbers start again with "1. Is it for me?"."""
    line = new.lines[0]
    if new.kind in ("heading", "rule"):
        return line[0] in "#*" and _level(line) <= heading_level
    restarts = new.kind == "numbered" and new.label in numbers
    return restarts and bool(line) and not _has_year_or_identifier(line)


def _continues(last: Paragraph, line: Line, no_gap: bool) -> bool:
    """Whether a line without a label belongs to the paragraph before it."""
    text, indented = line.text, line.indented
    if last.under_heading and gemini_markers(text[:200]) and last.lines != [""]:
        return indented
    if last.label:
        return indented or no_gap or (last.under_heading and _is_completed_by(last, text))
    # In a list without numbers each line is an entry, unless it only adds an identifier.
    adds_identifier = _STARTS_WITH_IDENTIFIER.match(text) and " " in last.lines[-1]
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
