"""The lines of an answer, each classified as a heading, a list item, a table row or other text."""

import re
from typing import Literal, NamedTuple

from clinical_evals.answers.markers import SOURCE_WORD
from clinical_evals.answers.normalising import EXCERPT

Kind = Literal[
    "blank", "rule", "heading", "row", "bullet", "numbered", "bracketed", "excerpt", "text"
]

BULLET = re.compile(r"^[-*•+] ++")
# The signs that open a quotation, but not that of "> 50%".
_QUOTATION = re.compile(r"\s*+(?:>(?= ?\d++[.)] |(?!=| ?\d)) ?){0,9}+(\s*+)")
_OPENINGS: dict[Kind, re.Pattern[str]] = {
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


class Line(NamedTuple):
    kind: Kind
    text: str
    """All of it but its indent and the signs of a quotation."""
    words: str
    """What follows its bullet, label or # signs."""
    label: str
    end: int
    """Where it ends in the answer's normalised copy."""
    indented: bool


def read_lines(normalised: str) -> list[Line]:
    lines, numbers = [], set[str]()
    for found in re.finditer(r"^.*", normalised, re.MULTILINE):
        margin = _QUOTATION.match(written := found[0].rstrip())
        assert margin
        indented = bool(margin[1]) or written[:1].isspace()
        line = classify_line(written[margin.end() :], found.start() + len(written), indented)
        if line.kind == "numbered":
            numbers.add(line.label)
        elif line.kind == "excerpt" and line.label not in numbers:
            line = line._replace(kind="text", words=line.text, label="")
        lines.append(line)
    return lines


def classify_line(text: str, end: int, indented: bool = False) -> Line:
    for kind, pattern in _OPENINGS.items():
        if opening := pattern.match(text):
            label = next(filter(None, opening.groups()), "")
            return Line(kind, text, text[opening.end() :], label, end, indented)
    return Line("text" if text else "blank", text, text, "", end, indented)
