"""The markers in an answer's prose, and the labels that they point to."""

import re
from collections.abc import Set

_BRACKETS = re.compile(r"[\[【](\^?)([\w ,;.:†–-]{1,300}+)[\]】]")
# [Source 1], [cite: 1, 2], [web:1], [doc1]
_SAYS_SOURCE = re.compile(
    r"\b(?:source|ref|reference|doc|document|cite|citation|web)s?\.?:? ?", re.IGNORECASE
)
# 【3†L4-L9】, [2, p. 5]
_PLACE_IN_SOURCE = re.compile(r"†.*|, pp?\..*")
_NUMBER_OR_RANGE = re.compile(r"([1-9]\d{0,2})(?: ?[-–] ?([1-9]\d{0,2}))?")
_FOOTNOTE = re.compile(r"[\w-]{1,30}")
# What ChatGPT, OpenAI's assistants and Grok leave in a copy. Only their own page can follow these.
_OPAQUE = re.compile(
    r"turn\d{1,3}+[a-z]{3,12}+\d{1,4}+"  # citeturn0search2
    r"|(?<=\[)(?:oaicite|attached_file):\d{1,4}+"  # :contentReference[oaicite:0]{index=0}
    r"|(?<=[\[【])\d{1,4}+:\d{1,4}+(?=†)"  # 【4:0†source】
    r"|(?<=<)grok:render\b"  # <grok:render type="render_inline_citation">
)
# "IQR [2-4]", "95% CI [1, 3]"
_INTERVAL_NAME = re.compile(r"(?:\bIQR|\bCI|(?:interquartile|[(,;]) ?range)[ :=,)]{0,3}$")
# "a median stay of 3 days [2-4]"
_ESTIMATE = re.compile(r"\b(?:[Mm]edian|[Mm]ean)\b[^.\n]*? (\d+(?:\.\d+)?) ?[a-z%]* ?$")
_LOOK_BACK = 80
# Gemini's markers count its list of links, whatever other list the model wrote.
_GEMINI = re.compile(r"\[cite: ?(\d{1,3}+(?:, ?\d{1,3}+){0,50})\]")


def marked_in(prose: str, labels: Set[str]) -> set[str]:
    """The labels that the prose points to. Any that is not among `labels` dangles."""
    bracketed = {
        marker.groups() for marker in _BRACKETS.finditer(prose) if not _is_interval(marker)
    }
    marked = set(_OPAQUE.findall(prose))
    for caret, inside in bracketed:
        if inside in labels:
            marked.add(inside)
        elif numbers := _numbers(inside, labels):
            marked |= numbers
        elif caret and _FOOTNOTE.fullmatch(inside):
            marked.add(inside)
    return marked


def gemini_markers(text: str) -> list[list[str]]:
    """The numbers in each `[cite: 1, 2]`."""
    return [re.findall(r"\d+", inside) for inside in _GEMINI.findall(text)]


def without_gemini_markers(text: str) -> str:
    return _GEMINI.sub("", text)


def _numbers(inside: str, labels: Set[str]) -> set[str]:
    """The numbers in `1, 3-5`, if they are meant as a marker."""
    bare, says_source = _SAYS_SOURCE.subn("", _PLACE_IN_SOURCE.sub("", inside))
    parts = [_NUMBER_OR_RANGE.fullmatch(part.strip()) for part in re.split("[,;]| and ", bare)]
    spans = [(int(part[1]), int(part[2] or part[1])) for part in parts if part]
    if len(spans) < len(parts):
        return set()
    numbers = {str(number) for first, last in spans for number in range(first, last + 1)}
    if says_source or len(numbers) == 1:
        return numbers
    # "15 days [13-18]" is an interval unless the answer has such sources.
    has_range = any(first != last for first, last in spans)
    known = numbers <= labels if has_range else bool(numbers & labels)
    return numbers if known else set()


def _is_interval(marker: re.Match[str]) -> bool:
    """Whether the words before two numbers make them an interval, though sources have both."""
    if not (ends := re.fullmatch(r"(\d{1,3}) ?[-–,] ?(\d{1,3})", marker[2])):
        return False
    before = marker.string[max(0, marker.start() - _LOOK_BACK) : marker.start()]
    if estimate := _ESTIMATE.search(before):
        return int(ends[1]) <= float(estimate[1]) <= int(ends[2])
    return bool(_INTERVAL_NAME.search(before))
