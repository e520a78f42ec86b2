"""How prose points to a source: by a marker, a link, an identifier, a key, or author and year."""

import functools
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from clinical_evals.sources.identifiers import UNSPACED, Mention, mentions
from clinical_evals.sources.reference import YEAR, parse_reference
from clinical_evals.sources.same_work import work_keys
from clinical_evals.sources.source import Citation

SOURCE_WORD = (
    r"(?i:source|ref|reference|doc|document|cite|citation|web|news|post|file|id|passage|context"
    r"|search[_ ]result|文献|来源|出典|출처)s?\.?[:_]? ?#?"
)
"""What products write before a number: [Source 1], [cite: 1], [web:1], [doc_1]."""
NUMBERS = [str(number) for number in range(1000)]
GEMINI_MARKER = re.compile(r"\[cite: ?(\d{1,3}+(?:[,;–-] ?(?:cite: ?)?\d{1,3}+){0,50})\]")
"""It refers to Gemini's list of links, whatever other list the model wrote."""

_BRACKETS = re.compile(r"[\[【](\^?)[*#]{0,2}+([\w ,;.:†，；、：~～–-]{1,300}+)[*^]{0,2}+[\]】]")
# (Source 1), (refs. 1, 2), <cite>1</cite>, RAGFlow's ##1$$, and IEEE's [1]-[3]
_OTHER_FORMS = re.compile(
    rf"\(((?!(?i:id|post|context|passage)){SOURCE_WORD}\d[\d ,–-]{{0,40}}+)\)"
    r"|<(?:cite|citation)>(\d[\d ,–-]{0,40}+)</|##(\d{1,3})\$\$"
    r"|\[(\d{1,3})\]([-–])\[(\d{1,3})\]"
)
# "It helps.¹˒²", but not m², 10⁹, I², tau², CO², ¹⁸F or Ca²⁺
_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISED = re.compile(
    rf"(?:(?<=[.,;:)%。，）{UNSPACED}])|(?<=[A-Z]{{2}}|m[glL])"
    r"|(?<=[A-Za-zÀ-žА-я]{3})(?<![Cc]hi|[Tt]au))(?<![Cipa]O)"
    rf"[{_DIGITS}][{_DIGITS},˒⁻]{{0,40}}+(?![^\W{UNSPACED}])"
)
LOWER_DIGITS = str.maketrans(f"{_DIGITS}˒⁻", "0123456789,-")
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

# The text of the link in [1](https://...) or [[1]](https://...)
_LINK_NUMBER = re.compile(r"\[?\^?(0|[1-9]\d{0,2})\]?")
# "PMID 1, doi:10.1000/x"
_SIDE_BY_SIDE = re.compile(r"[ ,;.(|]{1,4}")
# "(Ng 2021, PMID 1) ([nih.gov](https://pmc.ncbi.nlm.nih.gov/articles/PMC123))"
_IN_NEXT_BRACKETS = re.compile(r"\*{0,2}[)\]]?\*{0,2} ?\(?")
# A share link, or the product's front page. Consensus links papers at /papers/.
_PRODUCT = re.compile(
    r"https?://(?:www\.)?(?:perplexity\.ai|pplx\.ai|chatgpt\.com|chat\.openai\.com|claude\.ai"
    r"|gemini\.google\.com|grok\.com|openevidence\.com|consensus\.app(?!/papers/))(?:[/?]|$)"
)
_NAME = r"[A-ZÀ-ÞĀ-žА-Я](?:[A-Za-zÀ-žА-я-]|['’](?!s\b)){1,30}"
# "Marlow 2024", "Marlow et al. (2024)", "Marlow & Ng, 2024a"
_AUTHOR_AND_YEAR = re.compile(
    rf"(?<![A-Za-z])({_NAME})(?: [A-Z]{{1,3}}\b)?"
    rf"(?:,? [*_]?et al\b[.*_]{{0,3}}+| and colleagues|,? (?:and|&) {_NAME}| ?等人?)?(?:['’]s)?"
    r"[,，]? ?[(（\[]?((?:19|20)\d\d)(?!\d)"
)


class Marker(NamedTuple):
    start: int
    end: int
    labels: Set[str]


def find_markers(prose: str, labels: Set[str] = frozenset()) -> Iterator[Marker]:
    """Each marker, in no order. The answer's `labels` settle those that could be figures."""
    for found in _BRACKETS.finditer(prose):
        before = prose[max(0, found.start() - _LOOK_BACK) : found.start()]
        if not _is_interval(found[2], before) and (named := _labels_in(found, before, labels)):
            yield Marker(*found.span(), named)
    for found in _OTHER_FORMS.finditer(prose):
        yield Marker(*found.span(), _numbers("".join(found.groups("")), labels))
    for found in _RAISED.finditer(prose):
        numbers = _numbers(found[0].translate(LOWER_DIGITS), labels)
        may_be_a_power = prose[found.start() - 1] not in ".,;:。，"
        if numbers := numbers & labels if may_be_a_power else numbers:
            yield Marker(*found.span(), numbers)
    for found in _OPAQUE.finditer(prose):
        yield Marker(*found.span(), {found[0]})


def marked_in(prose: str, labels: Set[str]) -> set[str]:
    """The labels that the prose points to. Any that is not among `labels` dangles."""
    return {label for marker in find_markers(prose, labels) for label in marker.labels}


def _labels_in(marker: re.Match[str], before: str, labels: Set[str]) -> Set[str]:
    """What `[1, 3-5]`, `[S1]`, `[Ng2020]` or `[^note]` points to."""
    caret, inside = marker[1], marker[2].translate(_ASCII_PUNCTUATION)
    if labels >= (named := set(re.split("[,;] ?", inside))):
        return named
    if numbers := _numbers(inside, labels, before):
        return numbers
    if caret and _FOOTNOTE.fullmatch(inside):
        return {inside}
    numbers = _numbers(_S_NUMBER.sub("Source ", inside), labels) if inside[0] == "S" else set()
    return numbers if numbers <= labels else set()


def _numbers(inside: str, labels: Set[str], before: str = "") -> Set[str]:
    """The numbers in `1, 3-5`, if they are meant as a marker."""
    bare, says_source = _SAYS_SOURCE.subn("", _PLACE_IN_SOURCE.sub("", inside))
    written = re.split("[,;]| and ", bare.rstrip(", "))
    parts = [_NUMBER_OR_RANGE.fullmatch(part.strip()) for part in written]
    spans = [(int(part[1]), int(part[2] or part[1])) for part in parts if part]
    if len(spans) < len(parts) or any(first > last for first, last in spans):
        return set()
    numbers = _numbers_in(tuple(spans))
    if says_source or len(numbers) == 1:
        return numbers
    if "0" in numbers and "0" not in labels:  # "[0-3]" is a scale, unless sources count from 0
        return set()
    if len(numbers) <= _MOST_IN_A_DANGLING_MARKER and not _QUANTITY.search(before[-20:]):
        return numbers
    # "15 days [13-18]" is an interval unless the answer has such sources.
    has_range = any(first != last for first, last in spans)
    known = numbers <= labels if has_range else bool(numbers & labels)
    return numbers if known else set()


@functools.lru_cache(100)
def _numbers_in(ranges: tuple[tuple[int, int], ...]) -> Set[str]:
    return {number for first, last in ranges for number in NUMBERS[first : last + 1]}


def _is_interval(inside: str, before: str) -> bool:
    """Whether the words before two numbers make them an interval, though sources have both."""
    if not (ends := re.fullmatch(r"(\d{1,3}) ?([-–,]) ?(\d{1,3})", inside)):
        return False
    if not (estimate := _ESTIMATE.search(before)):
        return bool(_INTERVAL_NAME.search(before))
    low, value, high = int(ends[1]), float(estimate[1] or estimate[2]), int(ends[3])
    # It takes two clues: a median or mean, a dash, a value between the ends. Not "2 years [1,2]".
    clues = [bool(estimate[1]), ends[2] != ",", low < value < high]
    return low <= value <= high and sum(clues) >= 2


def inline_citations(prose: str) -> list[Citation]:
    """A citation for each link or identifier, or for several that spell out one work."""
    found: list[dict[str, object]] = []
    end = 0
    for mention in mentions(prose):
        if _PRODUCT.match(mention.ids.get("url", "")):
            continue
        if found and _adds_to(found[-1], mention, prose[end : mention.start]):
            found[-1].update(mention.ids)
        elif number := _LINK_NUMBER.fullmatch(mention.label):
            found.append({**mention.ids, "markers": (number[1],)})
        else:
            found.append({**mention.ids, "title": mention.label or None})
        end = mention.end
    return [Citation.model_validate(fields | {"in_text": True}) for fields in found]


def _adds_to(last: dict[str, object], mention: Mention, gap: str) -> bool:
    """Whether this is another kind of identifier for the work that was just named."""
    # A trial's registration is another document than its paper.
    if mention.label or last.keys() & mention.ids or "nct" in last | mention.ids:
        return False
    links_a_paper = "url" in mention.ids and len(mention.ids) > 1
    return bool(
        _SIDE_BY_SIDE.fullmatch(gap) or (links_a_paper and _IN_NEXT_BRACKETS.fullmatch(gap))
    )


def names_in(prose: str) -> set[str]:
    """All in the prose that may be a citation key, or an author and a year."""
    authors = {f"author:{name.casefold()} {year}" for name, year in _AUTHOR_AND_YEAR.findall(prose)}
    return authors | {f"key:{word}" for word in re.split(r"[\s()\[\],;]", prose)}


def names_of(source: Citation) -> list[str]:
    """All by which prose can point to the source, other than a marker."""
    parsed = parse_reference(source.reference or "")
    names, years = parsed.first_author[:4], YEAR.findall(source.reference or "")[:3]
    authors = [f"author:{name.casefold()} {year}" for name in names for year in years]
    return [*work_keys(source), *([f"key:{parsed.key}"] if parsed.key else []), *authors]
