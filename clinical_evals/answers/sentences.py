"""Cutting the text of answers and sources into sentences, each with the citations after it."""

import itertools
import re
from collections.abc import Iterator

from clinical_evals.answers.markers import find_markers
from clinical_evals.sources.identifiers import MASK, UNSPACED, mask_identifiers, reduce_links
from clinical_evals.sources.spans import Span, replace_spans

HTML_TAG = re.compile(r"</?[a-z][a-z\d:]{0,20}+(?:\s[\w-]{1,40}+=[^<>]{0,300}+|\s?/)?>")
_WORD = re.compile(rf"[{UNSPACED}]|\d++(?:\.\d++)?(?:%|\b)|[^\W_{UNSPACED}]++")
# Whatever may be a citation is masked, so that a full stop inside it ends nothing.
_MAY_CITE = re.compile(
    r"\^?\[{1,2}+[^\[\]]{0,300}+\]{1,2}+\^?|【[^【】]{0,300}+】|（[^（）]{0,300}+）"
    r"|\((?![A-Z][a-z]*+ [^().?]{0,300}[a-z]{3}\.\))[^()]{0,300}+\)"  # not "(It is rare.)"
    r"|[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹,˒⁻]*+|\^\d++|\^(?=\()|<(sup|cite|citation|a)\b.{0,300}?</\1>"
    r"|##\d{1,3}\$\$|\ue200[^\ue200\ue201]{0,300}+\ue201"
)
_CLOSERS = r"(?:[\"'”’」』)）*_`]|</[a-z]{1,6}>){0,4}"
_CITATIONS = (
    rf"(?P<citations>(?:[\s,;]{{0,3}}+(?:{MASK}++|[*_]{{1,2}}{MASK}++[*_]{{1,2}})){{0,50}})"
)
_MAY_END = re.compile(
    # A stop, before anything but a word in lower case: "mRNA" may start a sentence.
    rf"(?P<stop>[.!?]){_CLOSERS}{_CITATIONS}{_CLOSERS}(?:(?<={MASK})\.)?"
    rf"(?=\s++(?![*_]?[a-zß-ÿ]++(?![^\W_]))|(?<={MASK})[A-Z][a-z])"
    rf"|(?<={MASK})[.!?](?=\s|[A-Z][a-z])"
    # A marker that has lost its brackets: "stay.14 The"
    r"|(?<=[a-z]{2}[a-z)\"”])\.\d{1,3}+(?:[,–-]\d{1,3}+){0,20}(?= [A-Z][a-z ])"
    rf"|[。！？।؟]++{_CLOSERS}(?:\s?{MASK}++){{0,50}}"
    # A line that ends without a stop, before one that opens with a capital, a bullet or an emoji.
    r"|(?P<line_end>[^\s,])(?= *+\n[ >]*+[*_\"“]{0,3}+[A-Z•‣■-➿\U0001f300-\U0001faff])"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:vs|al|cf|Dr|Prof|Mrs?|Ms|St|Jr|Inc|[Aa]pprox|Avg|ca|incl|excl|esp|resp|viz"
    r"|bzw|ggf|Figs?|[Rr]efs?|Suppl|Ph\.D)|\.[A-Za-z](?<![dnsm])"  # "e.g.", "U.S."
    r"|(?<![\w/°'’+-])(?<!\d )[A-Z])$"  # "S. Typhi", but not "3 L."
)
# A letter that ends a name is no initial: "vitamin D."
_LETTERED = re.compile(
    r"\b(?:vitamins?|hepatitis|influenza|group|arm|type|class|grade|stage|phase|level|category"
    r"|factor|protein|troponin|cystatin|\w{2,12}cin|Pugh|Part|[A-Z],? (?:and|or)) [A-Z]$",
    re.IGNORECASE,
)
# These may also end a sentence, as in "for 30 min." and "5 mg b.i.d."
_BEFORE_A_NUMBER = re.compile(
    r"\b(?:max|min|avg|est|nos?|nr|vol|pp?|ch|sec|art|eq|fig|tab|caps?|inj|wks?|mos?|yrs?|hrs?"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|[a-z]\.[dnsm])$",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(rf"(?:^|[\n*#] ?)(?:\d\d?|[a-h]|[IVX]{{1,4}}){MASK}*$")  # "**1. Rest**"
_OPENS_A_SENTENCE = re.compile(
    r"[\s*_]*+(?:The|This|These|That|There|They|It|Its|In|If|For|An|A(?= [a-z])|We|You|Your|Do"
    r"|However|But|Most|Some|Both|No|Patients|When|While)\b"
)
_LEADS_ON = re.compile(
    r"\b(?:the|an?|of|in|on|to|for|with|by|from|and|or|than|versus|vs|as|at|that|is|are|was|were)$"
)
_LOOK_AROUND = 30


def sentence_spans(text: str) -> Iterator[Span]:
    """Where each sentence of a paragraph starts and ends."""
    masked = mask_citations(text)
    ends = [end.end() for end in _MAY_END.finditer(masked) if _ends_a_sentence(end)]
    for start, end in itertools.pairwise([0, *ends, len(text)]):
        if re.search(r"\w", written := text[start:end]):
            yield end - len(written.lstrip()), start + len(written.rstrip())


def strip_citations(text: str) -> str:
    """The text without markers, addresses, identifiers and tags. A link keeps its words."""
    text = reduce_links(HTML_TAG.sub(" ", text))
    return replace_spans(text, sorted((start, end, " ") for start, end, _ in find_markers(text)))


def prose_words(text: str) -> list[str]:
    """The words and numbers of a text, without its citations."""
    return _WORD.findall(strip_citations(text))


def mask_citations(text: str) -> str:
    """The text at the same length, with links, identifiers and all in brackets masked."""
    return _MAY_CITE.sub(lambda found: MASK * len(found[0]), mask_identifiers(text))


def _ends_a_sentence(end: re.Match[str]) -> bool:
    before = end.string[max(end.start() - _LOOK_AROUND, 0) : end.start()]
    after = end.string[end.end() : end.end() + _LOOK_AROUND]
    if end["line_end"]:
        return not _LEADS_ON.search(before + end["line_end"])
    if end["stop"] != ".":
        return True
    if _LIST_NUMBER.search(before) or (end[0][-1] in '"”' and after.startswith(" —")):
        return False
    if _ABBREVIATION.search(before) and not _LETTERED.search(before):
        is_cited = end["citations"] and re.match(r"\s*+[A-Z]", after) and before[-2:] != "al"
        return bool(is_cited or _OPENS_A_SENTENCE.match(after))
    return not (_BEFORE_A_NUMBER.search(before) and re.match(r" [\d<>≤≥~]", after))
