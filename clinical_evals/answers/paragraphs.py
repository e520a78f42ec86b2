"""An answer's lines, grouped into paragraphs and list items, each with its reference heading."""

import re
from dataclasses import dataclass
from typing import Literal

from clinical_evals.answers.markers import GEMINI_MARKER, LOWER_DIGITS, SOURCE_WORD
from clinical_evals.answers.normalising import EXCERPT
from clinical_evals.sources.authors import OPENS_WITH_AUTHORS
from clinical_evals.sources.identifiers import has_identifier
from clinical_evals.sources.reference import BIBLIOGRAPHIC, YEAR

_LineKind = Literal[
    "blank", "rule", "heading", "row", "bullet", "numbered", "bracketed", "excerpt", "text"
]

BULLET = re.compile(r"^[-*•+] ++")
# A line may open with the signs of a quotation. That of "> 50%" is none.
_LINE = re.compile(
    r"^(?P<indent>[^\S\n]*+)(?:>(?= ?\d++[.)] ++\S|(?!=| ?\d)) ?){0,9}+"
    r"(?P<inner_indent>[^\S\n]*+)(?P<text>.*)",
    re.MULTILINE,
)
_OPENINGS: dict[_LineKind, re.Pattern[str]] = {
    # "[^note]: ", "[name]: https://", "- **[1]** ", "[Source 1] ", "[Ng2020] ", but not the
    # markers in "[1][2]" or "[1](https://"
    "bracketed": re.compile(
        r"(?:[-*•] {1,3})?\*{0,2}\[(?:\^([\w-]{1,30})\]:?|([\w-]{1,30})\]:(?= *+<?http)"
        rf"|(?!cite)(?:{SOURCE_WORD})?(\d{{1,3}})\][:.]?"
        rf"|(?!PM)([A-Za-z]{{1,20}}+\d{{1,4}}+[a-z]?)\]:?(?= [A-Z]))"
        r"\*{0,2} *+(?![\[(]\d|\(http)"
    ),
    # "1. ", "**(1)** ", or "1." alone on its line, as in a copied page.
    "numbered": re.compile(r"\*{0,2}\(?0{0,2}(\d{1,3})(?:[.)]\*{0,2}(?: ++|$)|[、．] *+(?!\d))"),
    "excerpt": EXCERPT,
    "rule": re.compile(r"[-*_]{3,}+$|(?:`{3,}+|~{3,}+)[\w+-]{0,20}+$"),
    "heading": re.compile(r"#{1,6} ++|(?=\*\*[^*]{1,80}+\*\*:?$)"),
    "bullet": BULLET,
    "row": re.compile(r"(?=\||[^|]*+\|[^|]*+\|)"),
}
# "## 9. References", "**Key sources (with PMIDs):**", "12 references"
REFERENCE_HEADING = re.compile(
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


@dataclass(eq=False)
class Line:
    kind: _LineKind
    text: str
    """All of it but its indent and the signs of a quotation."""
    words: str
    """What follows its bullet, label or # signs."""
    label: str
    end: int
    """Where it ends in the answer's normalised copy."""
    indented: bool
    paragraph: "Paragraph | None" = None

    @property
    def entry(self) -> "Paragraph | None":
        """The reference that it is a line of."""
        return self.paragraph if self.paragraph and self.paragraph.reference else None


@dataclass(eq=False)
class Paragraph:
    """A line, or a labelled item with the lines that continue it."""

    kind: _LineKind
    label: str
    lines: list[str]
    heading: Line | None = None
    """The reference heading that it stands under."""
    reference: str = ""
    """If it turns out to be a reference, its text without a bullet or a lead-in."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()

    @property
    def as_prose(self) -> str:
        marker = f"[{self.label}] " if self.kind == "bracketed" else ""
        return marker + " ".join(self.lines)


def read_lines(normalised: str) -> list[Line]:
    """The answer's lines. A reference list that has lost its line breaks gets them back."""
    lines, numbers, after_heading = [], set[str](), False
    for found in _LINE.finditer(normalised):
        end, indented = found.start("text"), bool(found["indent"] or found["inner_indent"])
        for text in _split_line(found["text"].rstrip(), after_heading):
            end = normalised.index(text, end) + len(text)
            lines.append(line := _classify(text, end, indented))
            if line.kind == "numbered":
                numbers.add(line.label)
            elif line.kind == "excerpt" and line.label not in numbers:
                line.kind, line.words, line.label = "text", text, ""
            after_heading = after_heading or bool(REFERENCE_HEADING.fullmatch(text))
    return lines


def _split_line(text: str, after_heading: bool) -> list[str]:
    """The heading and entries in "Sources: [1] A [2] B". "Source: ..." with prose has none."""
    if heading := REFERENCE_HEADING.match(text):
        rest = _classify(text[heading.end() :])
        if rest.kind == "numbered" and _has_year_or_identifier(rest.text):
            return [heading[0].rstrip(), *_split_run_on(rest.text)]
        if rest.kind == "bracketed" and re.search(r"[^\W\d]", rest.text):
            return [heading[0].rstrip(), *map(str.rstrip, _BEFORE_LABEL.split(rest.text))]
    return _split_run_on(text) if after_heading else [text]


def _split_run_on(text: str) -> list[str]:
    """The line, or its parts if each is a numbered entry."""
    pieces = _RUN_ON.split(text)
    numbers = [int(label) for piece in pieces if (label := _classify(piece).label).isdecimal()]
    count_up = numbers[1:] and numbers == list(range(numbers[0], numbers[0] + len(pieces)))
    return pieces if count_up and all(map(_has_year_or_identifier, pieces)) else [text]


def _classify(text: str, end: int = 0, indented: bool = False) -> Line:
    for kind, pattern in _OPENINGS.items():
        if opening := pattern.match(text):
            label = next(filter(None, opening.groups()), "")
            return Line(kind, text, text[opening.end() :], label, end, indented)
    return Line("text" if text else "blank", text, text, "", end, indented)


def group_lines(lines: list[Line]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    last: Paragraph | None = None  # which the next line may continue
    heading, numbers, no_gap = None, set[str](), False
    for line in lines:
        if line.kind in ("blank", "excerpt"):
            no_gap = False
        elif REFERENCE_HEADING.fullmatch(line.text):
            last = last if no_gap or line.indented else None  # an item may have its own "Source:"
            heading, numbers, no_gap = line, set(), False
        else:
            new = _new_paragraph(line, next_number=len(numbers) + 1 if heading else None)
            is_break = new.kind in ("heading", "rule")
            if last and not (new.label or is_break) and _continues(last, line, no_gap):
                last.lines.append(line.text)
            else:
                if heading and _ends_the_list(new, heading, numbers):
                    heading = None
                if new.kind == "numbered":
                    numbers.add(new.label)
                new.heading = heading
                paragraphs.append(last := new)
            line.paragraph, no_gap = last, not is_break
    return paragraphs


def _new_paragraph(line: Line, next_number: int | None) -> Paragraph:
    if line.label:
        return Paragraph(line.kind, line.label, [line.words])
    start = _LOOSELY_NUMBERED.match(text := line.text)
    is_a_section = text[:2] == "##" and not (BIBLIOGRAPHIC.search(text) or has_identifier(text))
    if start and start[1].translate(LOWER_DIGITS) == str(next_number) and not is_a_section:
        return Paragraph("numbered", str(next_number), [text[start.end() :]])
    return Paragraph(line.kind, "", [text])


def _ends_the_list(new: Paragraph, heading: Line, numbers: set[str]) -> bool:
    """Whether a heading of the same rank, or a new "1. Is it for me?", ends the references."""
    line = new.lines[0]
    if new.kind in ("heading", "rule"):
        return line[0] in "#*" and _level(line) <= _level(heading.text)
    restarts = new.kind == "numbered" and new.label in numbers
    return restarts and bool(line) and not _has_year_or_identifier(line)


def _level(heading: str) -> int:
    """A heading's level. One in bold or plain text ranks below any with # signs."""
    return len(heading[:7]) - len(heading[:7].lstrip("#")) or 7


def _continues(last: Paragraph, line: Line, no_gap: bool) -> bool:
    """Whether a line without a label belongs to the paragraph before it."""
    text, indented = line.text, line.indented
    if last.heading and GEMINI_MARKER.search(text[:200]) and last.lines != [""]:
        return indented
    if last.label:
        return indented or no_gap or bool(last.heading and _is_completed_by(last, text))
    # In a list without numbers each line is an entry, unless it only adds an identifier.
    adds_identifier = _STARTS_WITH_IDENTIFIER.match(text) and " " in last.lines[-1]
    return bool(last.heading and no_gap and (indented or adds_identifier))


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
