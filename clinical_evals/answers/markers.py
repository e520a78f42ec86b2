"""The markers in an answer's prose, and the labels that they point to."""

import functools
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from clinical_evals.sources.identifiers import UNSPACED
from clinical_evals.sources.spans import replace_spans

SOURCE_WORD = (
    r"(?i:source|ref|reference|doc|document|cite|citation|web|news|post|file|id|passage|context"
    r"|search[_ ]result|文献|来源|出典|출처)s?\.?[:_]? ?#?"
)
"""What products write before a number: [Source 1], [cite: 1], [web:1], [doc_1]."""

_BRACKETS = re.compile(r"[\[【](\^?)[*#]{0,2}+([\w ,;.:†，；、：~～–-]{1,300}+)[*^]{0,2}+[\]】]")
# (Source 1), (refs. 1, 2), <cite>1</cite>, and RAGFlow's ##1$$
_UNBRACKETED = re.compile(
    rf"\(((?!(?i:id|post|context|passage)){SOURCE_WORD}\d[\d ,–-]{{0,40}}+)\)"
    r"|<(?:cite|citation)>(\d[\d ,–-]{0,40}+)</|##(\d{1,3})\$\$"
)
# "It helps.¹˒²", but not m², 10⁹, I², tau², ¹⁸F or Ca²⁺
_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISED = re.compile(
    rf"(?:(?<=[.,;:)%。，）{UNSPACED}])|(?<=[A-Za-zÀ-žА-я]{{3}})(?<![Cc]hi|[Tt]au))"
    rf"[{_DIGITS}][{_DIGITS},˒⁻]{{0,40}}+(?![^\W{UNSPACED}])"
)
_LOWER = str.maketrans(f"{_DIGITS}˒⁻", "0123456789,-")
_ASCII_PUNCTUATION = str.maketrans("，；、：~～", ",;,:--")
_SAYS_SOURCE = re.compile(rf"\b{SOURCE_WORD}")
# 【3†L4-L9】, [2, p. 5], [2; Table 3]
_PLACE_IN_SOURCE = re.compile(r"†.*|[,;:] ?(?i:pp?\.|pages? |table|fig|section).*")
_NUMBER_OR_RANGE = re.compile(r"(0|[1-9]\d{0,2})(?: ?[-–] ?([1-9]\d{0,2}))?")
# "[S1]" cites source 1 if there is one. It may also be a nerve root, or a supplement.
_S_NUMBER = re.compile(r"\bS(?=\d)")
_FOOTNOTE = re.compile(r"[\w-]{1,30}")
# Citation tokens that products leave in copied text. They cannot be resolved, so they dangle.
_OPAQUE = re.compile(
    r"turn\d{1,3}+[a-z]{3,12}+\d{1,4}+"  # citeturn0search2
    r"|(?<=[\[【])(?:oaicite|attached_file):\d{1,4}+"  # :contentReference[oaicite:0]{index=0}
    r"|(?<=\[)oai_citation:\d{1,4}+(?![^\[\]]{0,300}+\]\(http)"  # [oai_citation:1‡a.pdf](file)
    r"|(?<=[\[【])(?!\d{1,3}†)[\w:./-]{1,60}+(?=†)"  # 【4:0†source】, 【F:notes.md†L1】
    r"|(?<=<)(?:grok:render|cite(?= index=))\b"  # <grok:render type="render_inline_citation">
)
# "IQR [2-4]", "95% CI [1, 3]"
_INTERVAL_NAME = re.compile(r"(?:\bIQR|\bCI|(?:interquartile|[(,;]) ?range)[ :=,)]{0,3}$")
# "a median score of 3 [2-4]", "3 days [2-4]"
_ESTIMATE = re.compile(
    r"\b(?:[Mm]edian|[Mm]ean)\b[^.\n]*? (\d+(?:\.\d+)?) ?[a-z%]* ?$"
    r"|(?<![\w.-])(\d+(?:\.\d+)?) ?"
    r"(?:%|(?:minute|hour|day|week|month|year|point)s?|[mk]g|m[Llm]) ?$"
)
# "15 days [13-18]", "a pain scale [1-5]"
_QUANTITY = re.compile(r"(?:\d ?[a-zA-Z%/]*|\b(?:range|scale|score|grade|aged?|interval)s?) ?$")
_LOOK_BACK = 80
_MOST_IN_A_DANGLING_MARKER = 10
# Gemini's markers refer to its list of links, whatever other list the model wrote.
_GEMINI = re.compile(r"\[cite: ?(\d{1,3}+(?:[,;–-] ?(?:cite: ?)?\d{1,3}+){0,50})\]")


class Marker(NamedTuple):
    start: int
    end: int
    labels: Set[str]


def find_markers(prose: str, labels: Set[str] = frozenset()) -> Iterator[Marker]:
    """Each marker, in no order. The answer's `labels` settle those that could be figures."""
    read_brackets = functools.cache(functools.partial(_bracketed_labels, labels))
    for found in _BRACKETS.finditer(prose):
        after_quantity = bool(_QUANTITY.search(_before(found)[-20:]))
        if not _is_interval(found) and (named := read_brackets(*found.groups(), after_quantity)):
            yield Marker(*found.span(), named)
    for found in _UNBRACKETED.finditer(prose):
        yield Marker(*found.span(), _numbers("".join(found.groups("")), labels))
    for found in _RAISED.finditer(prose):
        numbers = _numbers(lower_digits(found[0]), labels)
        may_be_a_power = prose[found.start() - 1] not in ".,;:。，"
        if numbers := numbers.intersection(labels) if may_be_a_power else numbers:
            yield Marker(*found.span(), numbers)
    for found in _OPAQUE.finditer(prose):
        yield Marker(*found.span(), {found[0]})


def marked_in(prose: str, labels: Set[str]) -> set[str]:
    """The labels that the prose points to. Any that is not among `labels` dangles."""
    return {label for marker in find_markers(prose, labels) for label in marker.labels}


def strip_markers(text: str) -> str:
    markers = sorted((start, end, " ") for start, end, _ in find_markers(text))
    return replace_spans(text, markers)


def lower_digits(superscript: str) -> str:
    return superscript.translate(_LOWER)


def gemini_markers(text: str) -> list[list[str]]:
    """The numbers in each `[cite: 1, 2]`."""
    return [re.findall(r"\d+", inside) for inside in _GEMINI.findall(text)]


def strip_gemini_markers(text: str) -> str:
    return _GEMINI.sub("", text)


def _bracketed_labels(labels: Set[str], caret: str, inside: str, after_quantity: bool) -> set[str]:
    """What `[1, 3-5]`, `[S1]`, `[Ng2020]` or `[^note]` points to."""
    inside = inside.translate(_ASCII_PUNCTUATION)
    if labels >= (named := set(re.split("[,;] ?", inside))):
        return named
    if numbers := _numbers(inside, labels, after_quantity):
        return numbers
    if caret and _FOOTNOTE.fullmatch(inside):
        return {inside}
    numbers = _numbers(_S_NUMBER.sub("Source ", inside), labels) if inside[0] == "S" else set()
    return numbers if numbers <= labels else set()


def _numbers(inside: str, labels: Set[str], after_quantity: bool = False) -> set[str]:
    """The numbers in `1, 3-5`, if they are meant as a marker."""
    bare, says_source = _SAYS_SOURCE.subn("", _PLACE_IN_SOURCE.sub("", inside))
    written = re.split("[,;]| and ", bare.rstrip(", "))
    parts = [_NUMBER_OR_RANGE.fullmatch(part.strip()) for part in written]
    spans = [(int(part[1]), int(part[2] or part[1])) for part in parts if part]
    if len(spans) < len(parts) or any(first > last for first, last in spans):
        return set()
    numbers = {str(number) for first, last in spans for number in range(first, last + 1)}
    if says_source or len(numbers) == 1:
        return numbers
    if "0" in numbers - labels:  # "[0-3]" is a scale, unless the sources count from 0
        return set()
    if not after_quantity and len(numbers) <= _MOST_IN_A_DANGLING_MARKER:
        return numbers
    # "15 days [13-18]" is an interval unless the answer has such sources.
    has_range = any(first != last for first, last in spans)
    known = numbers <= labels if has_range else bool(numbers & labels)
    return numbers if known else set()


def _is_interval(marker: re.Match[str]) -> bool:
    """Whether the words before two numbers make them an interval, though sources have both."""
    if not (ends := re.fullmatch(r"(\d{1,3}) ?[-–,] ?(\d{1,3})", marker[2])):
        return False
    before = _before(marker)
    if estimate := _ESTIMATE.search(before):
        return int(ends[1]) <= float(estimate[1] or estimate[2]) <= int(ends[2])
    return bool(_INTERVAL_NAME.search(before))


def _before(marker: re.Match[str]) -> str:
    return marker.string[max(0, marker.start() - _LOOK_BACK) : marker.start()]
