"""Finding links, PMIDs, PMCIDs, DOIs and NCT ids in text.

Every repeat in these patterns is bounded or possessive, which keeps scanning linear.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from clinical_evals.sources.block_pages import is_block_page
from clinical_evals.sources.spans import remove_spans, replace_spans

MASK = "\ufffc"
"""Stands for each character of a link or an identifier in `mask_identifiers`."""
IDENTIFIER_END = "¦"
"""Stands where a link or an identifier ended in `reduce_links`."""
UNSPACED = r"\u0e00-\u0eff\u1100-\u11ff\u3040-\ud7ff\uf900-\ufaff"
"""The letters of Chinese, Japanese, Korean and Thai, which touch an identifier with no space."""

_START = r"(?<![a-z\d])"  # not \b, which finds no boundary after such a letter
# Brackets belong to an address only in pairs, as in 10.1002/(SICI)1098...<15::AID-X>3.0.CO;2-8.
_IN_BRACKETS = (
    rf"\((?!https?:)[^\s(){UNSPACED}]{{0,100}}+\)"
    r"|<\w{0,20}+:[^\s<>]{0,80}+>|\[\w{0,20}+:[^\s\[\]]{0,80}+\]"
)
_NOT_THE_NEXT = r"(?![;,](?:PM|doi:|NCT|http))"
_ENDS_AN_ADDRESS = rf"\s<>()\[\]\"`|“”—«»،؛।\u3000-\u303f\uff00-\uffef{UNSPACED}"
# Atomic groups, because Python before 3.11.5 gets ++ wrong here.
_ADDRESS = rf"(?>(?:{_NOT_THE_NEXT}[^{_ENDS_AN_ADDRESS}]|{_IN_BRACKETS}){{1,2000}})"
# A DOI also ends at the first sign or letter of any script but Latin.
_DOI_SUFFIX = rf"(?>(?:{_NOT_THE_NEXT}(?=[!-~À-ɏ–])[^{_ENDS_AN_ADDRESS}]|{_IN_BRACKETS}){{1,2000}})"
# [text](https://a.test "tooltip")
_LINK = (
    r"\[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,600}+)\]"
    r"\( ?<?(?P<target>https?://(?:[^\s()]|\([^\s()]{0,100}+\)){1,2000}+)"
    r"(?: \"(?P<tooltip>[^\"]{0,400}+)\")? ?\)"
)
# Such letters belong to an address only where they start a part of it: /wiki/胰腺癌
_URL = rf"(?P<url>https?://{_ADDRESS}(?:(?<=[/=])(?<!\d/)[{UNSPACED}]++{_ADDRESS}?){{0,9}})"
# pubmed.ncbi.nlm.nih.gov/123
_BARE_URL = (
    rf"(?P<bare>{_START}(?:(?:pubmed\.ncbi|(?:www\.)?ncbi)\.nlm\.nih|pubmed)\.gov/"
    r"(?:pubmed/)?\d{1,12})"
)
# doi:10.1000/abc, 10.1000/abc
_DOI = rf"(?:{_START}doi[:：*\s]{{0,5}}+|(?<![\d.]))(?P<doi>10\.\d{{4,9}}/{_DOI_SUFFIX})"
# Between two PMIDs: a comma, or the word for "and" in some language.
_AND = r"(?: ?[,;，；、・&/] ?|,? (?:and|und|et|en|[yeiи]) | ?[和及与與或とや와과및] ?|および|以及)"
# Between "PMID" and its number: "no.", "-Nr.", "为"
_NUMBER_WORD = rf"(?: ?[{UNSPACED}]{{1,4}}+|[ -]n[a-zº°]{{1,5}}+\.?(?!\d)(?<!NCT))"
# **PMID:** 123, PMIDs 1234567 and 2345678. A placeholder such as 3XXXXXXX is not PMID 3.
_PMIDS = (
    rf"{_START}(?:PMIDs?|PubMed ID|PubMed identifier|PubMed(?=[{UNSPACED}]{{0,4}}[:：]))"
    rf"(?:{_NUMBER_WORD}(?=\W{{0,6}}\d{{6}}))?[:：#*=`\s-]{{0,6}}+[\[(（]?"
    rf"(?P<pmid>(?:\d{{1,30}}+x{{0,9}}+|x{{4,9}}+)(?:{_AND}\d{{6,9}}+){{0,50}}+)(?![\d/]|\.\d)"
)
# [12345678], [728575, 23456789]. One has seven or eight digits, and is not round like [1000000].
_BRACKETED_PMIDS = (
    r"\[(?=[\d,; ]{0,30}?\b[1-9]\d{6,7}\b(?<!00000))"
    r" ?(?P<bracketed>\d{5,8}+(?:[,; ]{1,2}+\d{5,8}+){0,50}+) ?\]"
)
_PMCID = rf"{_START}(?:PMCID[:*\s]{{1,5}}+)?(?P<pmcid>PMC\d{{3,10}}+)"
_NCT = rf"{_START}(?P<nct>NCT ?\d{{6,12}}+)(?!\d)"
_MENTION = re.compile(
    "|".join([_LINK, _URL, _BARE_URL, _DOI, _PMIDS, _BRACKETED_PMIDS, _PMCID, _NCT]), re.IGNORECASE
)
_CLUE = re.compile(r"http|ncbi|10\.\d{4}|pm[ic]|pubmed|nct ?\d|\[ ?\d{5}")
# The text of a link that only says where it leads: "nih.gov", "PubMed", "oai_citation:1‡nih.gov".
_SITE = re.compile(
    r"(?:[\w-]{1,63}+\.){1,8}[a-z]{2,12}+(?:/\S*+)?(?: ?\+\d++)?"
    r"|(?i:PubMed(?: Central)?|PMC|DOI|link|full text)|oai_citation:.*+"
)
_IN_URL = {
    "pmid": re.compile(
        r"^https?://(?:www\.)?(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/(?:m/)?pubmed"
        r"|pubmed\.gov|europepmc\.org/(?:article|abstract)/MED)"
        r"(?:/|/?\?term=)(\d{1,12})(?![\w.+ -])",
        re.IGNORECASE,
    ),
    "pmcid": re.compile(r"[/=](PMC\d{3,10})\b", re.IGNORECASE),
    "nct": re.compile(r"[/=](NCT\d{8})\b", re.IGNORECASE),
}
# https://www.google.com/url?q=https://a.test/&sa=D, as in a copy from Docs or Gemini
_WRAPPED = re.compile(
    r"https?://(?:www\.)?google\.com/(?:url|search)\?(?:q|url)=(https?(?::|%3A)[^&]++)"
)
# By what the DOI starts with: some publishers' addresses hold only its suffix.
_DOI_IN_URL = {
    "10.1038/": re.compile(r"^https?://(?:www\.)?nature\.com/articles/([A-Za-z\d.-]++)"),
    "10.1136/": re.compile(r"^https?://(?:www\.)?bmj\.com/content/\d++/(bmj[.-][a-z\d.-]++)"),
    "10.": re.compile(r"[/=:]10\.(\d{4,9}/[^?&\s]++)"),
}
# The version that medRxiv and bioRxiv add to a DOI: "v2", "v2.supplementary-material"
_PREPRINT_VERSION = re.compile(r"^(10\.(?:1101|64898)/[\d.]++)v\d\d?(?:[./].*)?$")
# What a publisher's address adds after the DOI: "/full", ".pdf"
_DOI_TAIL = re.compile(
    r"(?:/(?:full|fulltext|abstract|e?pdf|html?|meta)|\.(?:full|abstract|e?pdf|long)(?:-text)?)"
    r"(?:\.pdf|\.html)?$",
    re.IGNORECASE,
)


class Mention(NamedTuple):
    start: int
    end: int
    label: str
    """A link's text, unless that is only an address or an identifier."""
    ids: dict[str, str]
    """Any of url, pmid, pmcid, doi and nct."""


def mentions(text: str) -> Iterator[Mention]:
    """Each link or identifier in the text, in order."""
    if not _CLUE.search(text.lower()):  # far quicker than the pattern
        return
    for match in _MENTION.finditer(text):
        label, in_label = _label_of(match)
        if target := match["target"]:
            found = group_by_work([ids_in_url(target.removesuffix(">")), *in_label])
        elif match["url"]:
            found = [ids_in_url(_strip_punctuation(match["url"]))]
        elif match["bare"]:
            found = [ids_in_url(f"https://{match['bare']}")]
        elif match["doi"]:
            found = [{"doi": bare_doi(_strip_punctuation(match["doi"]))}]
        elif pmids := match["pmid"] or match["bracketed"]:
            written = re.findall(r"[\dxX]+", pmids)
            found = [{"pmid": str(int(pmid)) if pmid.isdecimal() else pmid} for pmid in written]
        else:
            kind = "pmcid" if match["pmcid"] else "nct"
            found = [{kind: match[kind].upper().replace(" ", "")}]
        for ids in found:
            yield Mention(match.start(), match.end(), label, ids)


def has_identifier(text: str) -> bool:
    """Whether the text holds a link or an identifier."""
    return any(mentions(text))


def ids_in_url(url: str | None) -> dict[str, str]:
    """The address without tracking parameters, and the identifiers that it holds."""
    if not url:
        return {}
    ids = {"url": _strip_tracking(url)}
    decoded = unquote(ids["url"])
    for kind, pattern in _IN_URL.items():
        if match := pattern.search(decoded):
            ids[kind] = str(int(match[1])) if kind == "pmid" else match[1].upper()
    for prefix, pattern in _DOI_IN_URL.items():
        if match := pattern.search(decoded):
            ids["doi"] = bare_doi(prefix + match[1])
    return ids


def bare_doi(doi: str) -> str:
    """A DOI without what an address adds to it, such as "/full" or a preprint's "v2"."""
    prefix, _, suffix = doi.partition("/")
    doi = f"{prefix}/{_DOI_TAIL.sub('', suffix.partition('?')[0].rstrip('/'))}"
    return _PREPRINT_VERSION.sub(r"\1", doi)


def identifier_key(kind: str, value: str) -> str:
    """A normal form, equal for all spellings of one identifier. A library's hash depends on it."""
    if kind == "url":
        return "url:" + re.sub(r"^https?://(www\.)?", "", _strip_tracking(value)).rstrip("/")
    return f"{kind}:{value.lower().rstrip('.')}"


def ids_agree(ours: Mapping[str, str], theirs: Mapping[str, str]) -> bool:
    """Whether no PMID, PMCID, DOI or NCT id differs. Addresses may, since a work has many."""

    def key(kind: str, value: str) -> str:
        # Nature's address for 10.1038/bjc.2015.1 ends in bjc20151.
        return identifier_key(kind, value.replace(".", "") if value[:8] == "10.1038/" else value)

    shared = (ours.keys() & theirs.keys()) - {"url"}
    return all(key(kind, ours[kind]) == key(kind, theirs[kind]) for kind in shared)


def group_by_work(found: Iterable[dict[str, str]]) -> list[dict[str, str]]:
    """All identifiers that agree with the first, joined, and then each that is another work's.

    So "PMID 1, doi:10.1000/a" is one work, and "PMID 1 (https://pubmed.gov/2)" is two.
    """
    first: dict[str, str] = {}
    others = []
    for ids in found:
        if not ids_agree(first, ids):
            others.append(ids)
        elif "url" in first and "url" not in ids:
            first = first | ids  # a written identifier is spelled better than one in an address
        else:
            first = ids | first
    return [first, *others]


def mask_identifiers(text: str) -> str:
    """The text at the same length, with links and identifiers masked."""
    sizes = {m.start: len(text[m.start : m.end].rstrip(".,;:!?")) for m in mentions(text)}
    return replace_spans(text, ((at, at + size, MASK * size) for at, size in sizes.items()))


def reduce_links(text: str) -> str:
    """The text with each link reduced to its label, and each identifier to a separator."""
    labels = [(m, "" if is_block_page(m.label) else m.label) for m in mentions(text)]
    return replace_spans(
        text, ((m.start, m.end, f" | {label} {IDENTIFIER_END} ") for m, label in labels)
    )


def _strip_tracking(url: str) -> str:
    if wrapped := _WRAPPED.match(url):
        url = unquote(wrapped[1])
    address, _, query = url.partition("#")[0].partition("?")
    kept = "&".join(part for part in query.split("&") if part and not part.startswith("utm_"))
    return f"{address}?{kept}" if kept else address


def _label_of(link: re.Match[str]) -> tuple[str, list[dict[str, str]]]:
    """A link's words, and the identifiers that are written among them."""
    label = " ".join((link["tooltip"] or link["label"] or "").split())
    inside = list(mentions(label))
    label = remove_spans(label, [(found.start, found.end) for found in inside]).strip(" ,;:")
    # An address in a link's text may be cut short, so it is not read.
    written = [found.ids for found in inside if "url" not in found.ids]
    is_named = re.search(r"\w", label) and not _SITE.fullmatch(label)
    return label if is_named else "", written


def _strip_punctuation(address: str) -> str:
    # Only one full stop is the sentence's: some DOIs end in one of their own.
    marks = ",;:!?*_'’"
    address = address.rstrip(marks)
    address = address.rstrip(".") if address.endswith("...") else address.removesuffix(".")
    return address.rstrip(marks)
