"""Telling an answer's reference list from its prose, and reading each entry."""

import re
from dataclasses import dataclass
from typing import Literal

from clinical_evals.identifiers import mentions
from clinical_evals.source import Citation

_HEADING = re.compile(
    r"[#*_ ]{0,10}+(?:\d{1,2}\. )?(?:(?:key|selected|cited|numbered|main|supporting) )?"
    r"(?:references?|sources?|citations?|bibliography|works cited|footnotes|参考文献|参考资料)"
    r"(?: (?:cited|used|list|consulted|(?:and|&) [a-z ]{1,25}+))?(?: \([^()]{0,80}+\))?"
    r"[*_ ]{0,4}+(?:[:：][*_ ]{0,4}+|$)",
    re.IGNORECASE,
)
_BRACKETED = re.compile(
    r"(?:[-*•] {1,3})?\*{0,2}"
    r"\[(?:\^([\w-]{1,30})\]:?|([\w-]{1,30})\]:(?= *+<?http)|(\d{1,3})\][:.]?)"
    r"\*{0,2} *+(?![\[(]\d|\(http)"
)
_NUMBERED = re.compile(r"\*{0,2}\(?(\d{1,3})[.)]\*{0,2} ++")
_BULLET = re.compile(r"[-*•+] ++")
_SECTION_BREAK = re.compile(r"#{1,6} |[-*_]{3,}+$|\*\*[^*]{1,80}+\*\*:?$")
_YEAR = re.compile(r"(?<![\d/.-])(?:19|20)\d\d(?![\d/])")
_BIBLIOGRAPHIC = re.compile(r"et al\b|\d{4}[^;]{0,8};\s?\d|\(\d{4}\)\.")
_NOTHING = re.compile(r"\W*+(?:none|n/a|no (?:\w+ ){0,3}(?:sources|references|studies))\b", re.I)
_AUTHORS = re.compile(
    r"\bet al\b|^(?:[^\W\d][\w'’-]*+ ){1,4}[A-Z]{1,3}(?:,| and | &|$)|^[\w'’ -]{2,40}, [A-Z]\b"
    r"|^[A-Z](?:\.?,|\.? &)"
)


@dataclass
class _Paragraph:
    kind: Literal["bracketed", "numbered", "other"]
    label: str
    lines: list[str]
    under_heading: bool

    @property
    def text(self) -> str:
        return " ".join(self.lines)


def split_references(answer: str) -> tuple[str, list[Citation]]:
    """The prose, and the entries of the reference list with their labels as `markers`."""
    paragraphs = _paragraphs(answer)
    has_list = any(p.under_heading or p.kind == "bracketed" for p in paragraphs)
    bare_list = set() if has_list else _closing_list(paragraphs)
    prose, entries, marked = [], [], set[str]()
    for index, paragraph in enumerate(paragraphs):
        if index in bare_list or _is_entry(paragraph, marked):
            entries.append(paragraph)
        else:
            marker = f"[{paragraph.label}] " if paragraph.kind == "bracketed" else ""
            prose.append(marker + paragraph.text)
            marked.update(re.findall(r"\[\^?([\w-]{1,30})\]", paragraph.text))
    labelled = any(entry.label for entry in entries)
    return "\n".join(prose), [
        _citation(entry.text, entry.label if labelled else str(position))
        for position, entry in enumerate(entries, 1)
        if not _NOTHING.match(entry.text)
    ]


def _paragraphs(answer: str) -> list[_Paragraph]:
    paragraphs: list[_Paragraph] = []
    under_heading = continues = False
    for raw in answer.splitlines():
        pieces = [line := raw.strip()]
        if heading := _HEADING.match(line):
            rest = line[heading.end() :]
            # "Source: ..." with more on the line speaks for that line alone.
            if not rest or (_BRACKETED.match(rest) and re.search(r"[^\W\d]", rest)):
                under_heading, continues = True, False
                pieces = re.split(r" (?=\[\d{1,3}\] )", rest)
        elif _SECTION_BREAK.match(line):
            under_heading = under_heading and line[0] in "-_"  # a rule ends no section
            continues = False
        for piece in filter(None, pieces):
            indented = raw[0].isspace()
            if start := _BRACKETED.match(piece):
                label = start[1] or start[2] or start[3]
                new = _Paragraph("bracketed", label, [piece[start.end() :]], under_heading)
            elif start := _NUMBERED.match(piece):
                new = _Paragraph("numbered", start[1], [piece[start.end() :]], under_heading)
            elif paragraphs and _carries_on(paragraphs[-1], piece, indented, continues):
                paragraphs[-1].lines.append(piece)
                continues = True
                continue
            else:
                new = _Paragraph("other", "", [piece], under_heading)
            paragraphs.append(new)
            continues = not _SECTION_BREAK.match(piece)
        continues = continues and bool(line)
    return paragraphs


def _carries_on(last: _Paragraph, line: str, indented: bool, no_gap: bool) -> bool:
    if _SECTION_BREAK.match(line):
        return False
    if last.label:
        return indented or no_gap
    # In a list without numbers each line is an entry, unless it only adds an identifier.
    adds_identifier = re.match(r"https?:|doi|PMID", line, re.IGNORECASE) and " " in last.lines[-1]
    return last.under_heading and no_gap and bool(indented or adds_identifier)


def _closing_list(paragraphs: list[_Paragraph]) -> set[int]:
    """The last numbered list, if it is a reference list without a heading and not advice."""
    indices: set[int] = set()
    for index in reversed(range(len(paragraphs))):
        if paragraphs[index].kind == "numbered":
            indices.add(index)
            if paragraphs[index].label == "1":
                break
    before = " ".join(paragraph.text for paragraph in paragraphs[: min(indices, default=0)])
    has_markers = bool(re.search(r"\[\d{1,3}[\],–-]", before))
    for index in indices:
        text = paragraphs[index].text
        identified, bibliographic = any(mentions(text)), bool(_BIBLIOGRAPHIC.search(text))
        if identified + bibliographic + has_markers < 2 or re.search(r"\[\d{1,3}\]", text):
            return set()
    return indices


def _is_entry(paragraph: _Paragraph, marked: set[str]) -> bool:
    text = paragraph.text
    if paragraph.kind == "other" and not paragraph.under_heading:
        return False
    identified = any(mentions(text))
    if paragraph.kind == "bracketed":
        named = not text[:1].islower() and (paragraph.label in marked or bool(_YEAR.search(text)))
        return bool(text) and (paragraph.under_heading or identified or named)
    if not paragraph.under_heading:
        return False
    listed = _BULLET.match(text) and _YEAR.search(text)
    return paragraph.kind == "numbered" or identified or bool(listed or _BIBLIOGRAPHIC.search(text))


def _citation(entry: str, label: str) -> Citation:
    entry = entry[bullet.end() :] if (bullet := _BULLET.match(entry)) else entry
    ids: dict[str, str] = {}
    words, start = [], 0
    for mention in mentions(entry):
        ids = mention.ids | ids
        linked = "" if any(mentions(mention.label)) else mention.label
        words += [entry[start : mention.start], f". {linked}. "]
        start = mention.end
    title = _title("".join([*words, entry[start:]])[:2000])
    markers = (label,) if label else ()
    fields = {"title": title, "reference": entry, "markers": markers, "in_text": True}
    return Citation.model_validate(ids | fields)


def _title(reference: str) -> str | None:
    """The quoted part, or else the first part that reads like neither authors nor a journal."""
    if (quoted := re.search(r'["“]([^"“”]{20,400})["”]', reference)) and " " in quoted[1]:
        return quoted[1].strip(" .,")
    plain = re.sub(r"[*_]|\(\d{4}[a-z]?\)", "", reference)
    for part in re.split(r"(?<!\bvs)(?<!\b[a-z])\.\s|(?<=[?!])\s(?=\S+ ?\S*\.)|\s[-–—|]\s", plain):
        part = part.strip(" .,:;-–—<>()")
        words = [word for word in part.split() if re.search(r"[^\W\d]{2}", word)]
        if len(words) >= 3 and not _AUTHORS.search(part) and not _BIBLIOGRAPHIC.search(part):
            return part
        if (after := part.partition("et al")[2].strip(" .,:")).count(" ") >= 5:
            return after
    return None
