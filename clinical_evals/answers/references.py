"""The one parse of an answer, which tells its reference lists from its prose."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from clinical_evals.answers.markers import GEMINI_MARKER, marked_in
from clinical_evals.answers.normalising import Rewritten, normalise_answer
from clinical_evals.answers.paragraphs import BULLET, Line, Paragraph, group_lines, read_lines
from clinical_evals.sources.authors import OPENS_WITH_AUTHORS
from clinical_evals.sources.identifiers import has_identifier
from clinical_evals.sources.reference import ACCESS_DATE, BIBLIOGRAPHIC, YEAR, parse_reference

_MARKER = re.compile(r"\[(\d{1,3})\]")
# "None found.", "No verifiable source is available."
_SAYS_NONE = re.compile(
    r"\W*+(?:none\b|n/a|no (?:\w+ ){0,3}(?:source|reference|stud|evidence))", re.I
)
# "2018;379", ". 2018.", "Ng A (2018)."
_VOLUME_OR_YEAR = re.compile(r"\d{4}[^;]{0,8};\s?\d|[.,] (?:19|20)\d\d\.|[.A-Z] \(\d{4}\)\.")
# ", 2020, 55(3)"
_YEAR_AND_ISSUE = re.compile(r"\d{4}[,，] ?\d{1,4}+ ?[(（:]")
# Headings that also occur in ordinary advice, as in "Sources: 1. Eggs".
_AMBIGUOUS_HEADING = re.compile("source|fuentes|quellen", re.IGNORECASE)
_NAMES_A_PUBLISHER = re.compile(r"Guideline|Journal|Society|Association|Institute|Network|NCCN")
_LONGEST_REFERENCE = 600
_LISTS_TRIED = 3  # next steps or suggested questions may follow the references
# "Source: Ng A. ...", "¹ Ng A. ...", "[a] Ng A. ..."
_LEAD_IN = re.compile(
    r"^(?:[\W_]{0,6}+(?i:source|reference|citation)s?[*_]{0,2}:[*_ ]{0,4}+"
    r"|[⁰¹²³⁴-⁹]++ ?|\[[a-z]\] )"
)


class ParsedAnswer(NamedTuple):
    copy: Rewritten
    """The normalised copy, which leads back to the answer."""
    lines: list[Line]
    prose: str
    """The answer without its reference lists."""
    entries: list[Paragraph]
    """Those of the lists."""
    unlisted: list[Paragraph]
    """Paragraphs of the prose that are whole references, though under no heading that we know."""


def parse_answer(answer: str) -> ParsedAnswer:
    copy = normalise_answer(answer)
    lines = read_lines(copy.text)
    paragraphs = group_lines(lines)
    _treat_advice_as_prose(paragraphs)
    has_list = any(p.heading or (p.kind == "bracketed" and p.lines[0]) for p in paragraphs)
    bare_list = set() if has_list else _list_without_heading(paragraphs)
    prose, listed, unlisted, marked = [], [], [], set[str]()
    numbered = {paragraph.heading for paragraph in paragraphs if paragraph.label}
    for paragraph in paragraphs:
        if paragraph in bare_list or _is_entry(paragraph, marked, paragraph.heading in numbered):
            listed.append(paragraph)
            continue
        prose.append(text := paragraph.as_prose)
        marked.update(re.findall(r"\[\^?([\w-]{1,30})\]", text))
        if _is_whole_reference(text := _LEAD_IN.sub("", BULLET.sub("", text))):
            paragraph.reference, paragraph.label = text, ""  # no marker points to it
            unlisted.append(paragraph)
    has_labels = any(entry.label for entry in listed)
    for place, entry in enumerate(listed, 1):
        if not has_labels:  # "- Ng et al., 2020 [3]" is entry 3, wherever it stands
            entry.label = marker[1] if (marker := _MARKER.search(entry.text)) else str(place)
        entry.reference = "" if _lists_nothing(entry.text) else BULLET.sub("", entry.text)
    entries = [entry for entry in listed if entry.reference]
    return ParsedAnswer(copy, lines, "\n".join(prose), entries, unlisted)


def _is_whole_reference(line: str) -> bool:
    if len(line) > _LONGEST_REFERENCE or not OPENS_WITH_AUTHORS.match(line):
        return False
    if _MARKER.search(line) or GEMINI_MARKER.search(line):  # it speaks of a source that is listed
        return False
    return bool(_VOLUME_OR_YEAR.search(line) and parse_reference(line).title)


def _treat_advice_as_prose(paragraphs: list[Paragraph]) -> None:
    """Make prose of "Key sources: 1. Eggs", if no item names a work or is marked."""
    advice, others = list[Paragraph](), list[Paragraph]()
    for heading, group in itertools.groupby(paragraphs, lambda paragraph: paragraph.heading):
        section, is_ambiguous = list(group), heading and _AMBIGUOUS_HEADING.search(heading.text)
        is_advice = is_ambiguous and not any(map(_names_a_work, section))
        (advice if is_advice else others).extend(section)
    has_another_list = any(p.heading or p.kind == "bracketed" for p in others)
    if advice and (has_another_list or not _marks_any(others, {p.label for p in advice})):
        for paragraph in advice:
            paragraph.heading = None


def _names_a_work(paragraph: Paragraph) -> bool:
    text = paragraph.text
    clues = (YEAR, BIBLIOGRAPHIC, _NAMES_A_PUBLISHER)
    has_clue = any(clue.search(text) for clue in clues) or OPENS_WITH_AUTHORS.match(text)
    return paragraph.kind == "bracketed" or bool(has_clue) or has_identifier(text)


def _marks_any(prose: list[Paragraph], labels: set[str]) -> bool:
    marked = marked_in("\n".join(paragraph.as_prose for paragraph in prose), labels)
    return not labels.isdisjoint(marked)


def _list_without_heading(paragraphs: list[Paragraph]) -> set[Paragraph]:
    """The last list that has the shape of a reference list, whatever its heading.

    Its items need two of three clues: an identifier, a reference's form, and markers in the prose.
    """
    numbered = itertools.islice(_numbered_lists(paragraphs), _LISTS_TRIED)
    for items in (*numbered, _closing_bullets(paragraphs)):
        if not items or any(_MARKER.search(item.text) for item in items):
            continue
        labels = {item.label or str(place) for place, item in enumerate(items, 1)}
        has_markers = _marks_any(paragraphs[: paragraphs.index(items[-1])], labels)
        clues = [
            has_identifier(p.text) + (_has_authors_or_date(p) or _is_bibliographic(p)) + has_markers
            for p in items
        ]
        if sum(clue >= 2 for clue in clues) >= len(items) * (0.5 if has_markers else 0.8):
            return set(items)
    return set()


def _numbered_lists(paragraphs: list[Paragraph]) -> Iterator[list[Paragraph]]:
    """Each numbered list, from the answer's last item back to its first."""
    items = []
    for item in (p for p in reversed(paragraphs) if p.kind == "numbered"):
        items.append(item)
        if item.label == "1":
            yield items
            items = []
    yield items


def _closing_bullets(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """The bullets that end the answer, if each has a reference's form. Most bullets are prose."""
    bullets = list(itertools.takewhile(lambda p: BULLET.match(p.text), reversed(paragraphs)))
    return bullets if all(map(_has_authors_or_date, bullets)) else []


def _has_authors_or_date(paragraph: Paragraph) -> bool:
    text = BULLET.sub("", paragraph.text)
    has_authors = OPENS_WITH_AUTHORS.match(text) and YEAR.search(text)
    has_date = ACCESS_DATE.search(text) or _YEAR_AND_ISSUE.search(text)
    return bool(has_authors or has_date)


def _is_entry(paragraph: Paragraph, marked: set[str], others_have_labels: bool) -> bool:
    text = paragraph.text
    if not paragraph.heading:
        return paragraph.kind == "bracketed" and _is_entry_without_heading(paragraph, marked)
    if paragraph.kind == "bracketed":
        return bool(text)
    if paragraph.kind == "numbered" or has_identifier(text):
        return True
    if _is_bibliographic(paragraph):  # but not "Ask me about Ng et al.", below a numbered list
        may_be_prose = others_have_labels and paragraph.kind == "text"
        return not may_be_prose or bool(_VOLUME_OR_YEAR.search(text))
    # "[cite: 3] Gout flares. *Joint Reports*.", but not "Rest [cite: 3]."
    if GEMINI_MARKER.search(text):
        leads = BULLET.sub("", text).lstrip("*").startswith("[cite:")
        return bool(GEMINI_MARKER.sub("", text).strip() and (leads or YEAR.search(text)))
    return bool(BULLET.match(text) and YEAR.search(text))


def _is_entry_without_heading(paragraph: Paragraph, marked: set[str]) -> bool:
    """Whether "[1] ..." under no heading is an entry, and not a marker that opens a line."""
    text = paragraph.text
    if not paragraph.lines[0]:  # a copied page gives markers lines of their own
        return paragraph.label in marked and (has_identifier(text) or _is_bibliographic(paragraph))
    is_prose = text[:1].islower() or _MARKER.search(text)
    is_named = paragraph.label in marked or YEAR.search(text)
    return has_identifier(text) or bool(is_named and not is_prose)


def _is_bibliographic(paragraph: Paragraph) -> bool:
    # A copied page has "Bone Care. 2021. Okafor N" on the line below the title.
    dated_line = any(re.search(r"\. \d{4}\. ", line) for line in paragraph.lines[1:])
    return dated_line or bool(BIBLIOGRAPHIC.search(paragraph.text))


def _lists_nothing(text: str) -> bool:
    """Whether it is like "None found.", and not "No evidence of harm. Gut. 2020;1:2."."""
    return bool(_SAYS_NONE.match(text) and not (has_identifier(text) or BIBLIOGRAPHIC.search(text)))
