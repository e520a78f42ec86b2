"""Telling an answer's reference list from its prose, and reading each entry."""

import re
from dataclasses import dataclass
from typing import Literal

from clinical_evals.answers.identifiers import mentions
from clinical_evals.citation import Citation

_HEADING = re.compile(
    r"[\W_]{0,12}+(?:\d{1,2}\. )?"
    r"(?:(?:key|selected|cited|numbered|main|supporting|relevant|scientific|evidence) ){0,2}"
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
_NOTHING = re.compile(r"\W*+(?:none|n/a|no (?:\w+ ){0,3}(?:source|reference|stud|evidence))", re.I)
_TITLE_FIELD = re.compile(r"\bTitle: ?(.+?)(?= -? ?(?:Authors?|Journal|Year|Source|Identifier):|$)")
_NAME = r"(?:[^\W\d][\w'’-]*+ ){1,4}[A-Z]{1,3}\b"
_AUTHORS = re.compile(
    rf"\bet al\b|^{_NAME}(?:(?:,| and| &) (?:{_NAME}|\d)|$)|^[\w'’ -]{{2,40}}, [A-Z]\b"
    r"|^[A-Z](?:\.?,|\.? &)"
)


@dataclass
class _Paragraph:
    kind: Literal["bracketed", "numbered", "other"]
    label: str
    lines: list[str]
    under_heading: bool = False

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
        if not _NOTHING.match(entry.text) or any(mentions(entry.text))
    ]


def _paragraphs(answer: str) -> list[_Paragraph]:
    paragraphs: list[_Paragraph] = []
    heading_level, numbers, no_gap = 0, set[str](), False
    for raw in answer.splitlines():
        pieces = [line := raw.strip()]
        if heading := _HEADING.match(line):
            rest = line[heading.end() :]
            # "Source: ..." with more on the line speaks for that line alone.
            if not rest or (_BRACKETED.match(rest) and re.search(r"[^\W\d]", rest)):
                heading_level, numbers, no_gap = _level(line), set(), False
                pieces = re.split(r" (?=\[\d{1,3}\] )", rest)
        for piece in filter(None, pieces):
            is_break = False
            if start := _BRACKETED.match(piece):
                new = _Paragraph(
                    "bracketed", start[1] or start[2] or start[3], [piece[start.end() :]]
                )
            elif start := _NUMBERED.match(piece):
                new = _Paragraph("numbered", start[1], [piece[start.end() :]])
                if new.label in numbers and not (_YEAR.search(piece) or any(mentions(piece))):
                    heading_level = 0  # the numbers start again, so this is another list
                numbers.add(new.label)
            elif is_break := bool(_SECTION_BREAK.match(piece)):
                new = _Paragraph("other", "", [piece])
                if piece[0] in "#*" and _level(piece) <= heading_level:
                    heading_level = 0
            elif paragraphs and _carries_on(paragraphs[-1], piece, raw[0].isspace(), no_gap):
                paragraphs[-1].lines.append(piece)
                no_gap = True
                continue
            else:
                new = _Paragraph("other", "", [piece])
            new.under_heading, no_gap = bool(heading_level), not is_break
            paragraphs.append(new)
        no_gap = no_gap and bool(line)
    return paragraphs


def _level(heading: str) -> int:
    """A heading in bold or plain text ranks below any with # signs."""
    return len(heading) - len(heading.lstrip("#")) or 7


def _carries_on(last: _Paragraph, line: str, indented: bool, no_gap: bool) -> bool:
    if last.label:
        only_a_title = last.under_heading and len(last.lines) == 1 and not any(mentions(last.text))
        return indented or no_gap or (only_a_title and any(mentions(line)))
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
    texts = [paragraphs[index].text for index in indices]
    clues = [any(mentions(t)) + bool(_BIBLIOGRAPHIC.search(t)) + has_markers for t in texts]
    cites_others = any(re.search(r"\[\d{1,3}\]", text) for text in texts)
    enough = len(texts) / 2 if has_markers else len(texts)
    return indices if sum(clue >= 2 for clue in clues) >= enough and not cites_others else set()


def _is_entry(paragraph: _Paragraph, marked: set[str]) -> bool:
    text = paragraph.text
    if paragraph.kind == "other" and not paragraph.under_heading:
        return False
    identified = any(mentions(text))
    if paragraph.kind == "bracketed":
        is_prose = text[:1].islower() or re.search(r"\[\d{1,3}\]", text)
        named = not is_prose and (paragraph.label in marked or bool(_YEAR.search(text)))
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
    # What follows the first identifier is a remark, unless next to nothing stands before it.
    opening = "".join(words[:2])
    named = opening if len(opening.split()) >= 5 else "".join([*words, entry[start:]])
    title = _title(named[:2000])
    markers = (label,) if label else ()
    fields = {"title": title, "reference": entry, "markers": markers, "in_text": True}
    return Citation.model_validate(ids | fields)


def _title(reference: str) -> str | None:
    """The quoted part, or else the first part that reads like neither authors nor a journal."""
    if (quoted := re.search(r'["“]([^"“”]{20,400})["”]', reference)) and " " in quoted[1]:
        return quoted[1].strip(" .,")
    # The end of bold text ends a part, as a full stop does.
    plain = re.sub(r"[*_]|\(\d{4}[a-z]?\)", "", re.sub(r"(?<=\w)\*\* ", ". ", reference))
    if field := _TITLE_FIELD.search(plain):
        return field[1].strip(" .")
    for part in re.split(r"(?<!\bvs)(?<!\b[a-z])\.\s|(?<=[?!])\s(?=\S+ ?\S*\.)|\s[-–—|]\s", plain):
        part = part.strip(" .,:;-–—<>()")
        words = [word for word in part.split() if re.search(r"[^\W\d]{2}", word)]
        if len(words) >= 3 and not _AUTHORS.search(part) and not _BIBLIOGRAPHIC.search(part):
            return part
        if (after := part.partition("et al")[2].strip(" .,:")).count(" ") >= 5:
            return after
    return None
