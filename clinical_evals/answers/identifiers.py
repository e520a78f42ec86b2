"""Finding links, PMIDs, PMCIDs, DOIs and NCT ids in text.

Every repeat in these patterns is bounded or possessive, which keeps scanning linear.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

# Brackets belong to an address only in pairs, as in 10.1002/(SICI)1098...<15::AID-X>3.0.CO;2-8.
_ADDRESS = (
    r"(?>(?:(?![;,](?:PM|doi:|NCT|http))[^\s<>()\[\]\"`|“”—\u3000-\u303f\uff00-\uffef]"
    r"|\((?!https?:)[^\s()]{0,100}+\)"
    r"|<\w{0,20}+:[^\s<>]{0,80}+>"
    r"|\[\w{0,20}+:[^\s\[\]]{0,80}+\]){1,2000})"  # Python before 3.11.5 gets ++ wrong here
)
_DOI = rf"10\.\d{{4,9}}/{_ADDRESS}"
_LINK = (
    r"\[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,600}+)\]"
    r"\( ?<?(?P<target>https?://(?:[^\s()]|\([^\s()]{0,100}+\)){1,2000}+)"
    r"(?: \"(?P<tooltip>[^\"]{0,400}+)\")? ?\)"
)
_MENTION = re.compile(
    rf"{_LINK}|(?P<url>https?://{_ADDRESS})"
    r"|(?P<bare>\b(?:pubmed\.ncbi|(?:www\.)?ncbi)\.nlm\.nih\.gov/(?:pubmed/)?\d{1,12})"
    rf"|(?:\bdoi[:*\s]{{0,5}}+|(?<![\d.]))(?P<doi>{_DOI})"
    r"|\b(?:PMIDs?|PubMed ID|PubMed(?=:))[:#*\s]{0,6}+\[?"
    r"(?P<pmid>\d{1,12}+(?:(?:, ?|; ?| and )\d{6,9}+){0,50}+)(?![\d/]|\.\d)"
    r"|(?:\bPMCID[:*\s]{0,5}+)?(?<![a-z\d])(?P<pmcid>PMC\d{3,10}+)"
    r"|(?<![a-z\d])(?P<nct>NCT ?\d{8})(?!\d)",
    re.IGNORECASE,
)
_CLUE = re.compile(r"http|ncbi|10\.\d{4}|pm[ic]|pubmed|nct ?\d")
_IN_URL = {
    "pmid": re.compile(
        r"^https?://(?:www\.)?(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/(?:m/)?pubmed"
        r"|pubmed\.gov|europepmc\.org/(?:article|abstract)/MED)/(\d{1,12})(?![\w.-])",
        re.IGNORECASE,
    ),
    "pmcid": re.compile(r"[/=](PMC\d{3,10})\b", re.IGNORECASE),
    "nct": re.compile(r"[/=](NCT\d{8})\b", re.IGNORECASE),
}
_DOI_IN_URL = re.compile(r"[/=:](10\.\d{4,9}/[^?&\s]++)")
_DOI_TAIL = re.compile(
    r"(?:/(?:full|fulltext|abstract|e?pdf|html?|meta)|\.(?:full|abstract|pdf|long)(?:-text)?)"
    r"(?:\.pdf|\.html)?$",
    re.IGNORECASE,
)


class Mention(NamedTuple):
    start: int
    end: int
    label: str
    ids: dict[str, str]
    """Any of url, pmid, pmcid, doi and nct."""


def mentions(text: str) -> Iterator[Mention]:
    """Each link or identifier in the text, in order."""
    if not _CLUE.search(text.lower()):  # far quicker than the pattern
        return
    for match in _MENTION.finditer(text):
        label = match["tooltip"] or match["label"] or ""
        if target := match["target"]:
            found = [in_url(target.removesuffix(">"))]
        elif match["url"]:
            found = [in_url(_unpunctuated(match["url"]))]
        elif match["bare"]:
            found = [in_url(f"https://{match['bare']}")]
        elif match["doi"]:
            found = [{"doi": _without_tail(_unpunctuated(match["doi"]))}]
        elif match["pmid"]:
            found = [{"pmid": str(int(pmid))} for pmid in re.findall(r"\d+", match["pmid"])]
        else:
            kind = "pmcid" if match["pmcid"] else "nct"
            found = [{kind: match[kind].upper().replace(" ", "")}]
        for ids in found:
            yield Mention(match.start(), match.end(), " ".join(label.split()), ids)


def in_url(url: str) -> dict[str, str]:
    """The address without tracking parameters, and the identifiers that it holds."""
    address, _, query = url.partition("#")[0].partition("?")
    kept = "&".join(part for part in query.split("&") if part and not part.startswith("utm_"))
    ids = {"url": f"{address}?{kept}" if kept else address}
    decoded = unquote(ids["url"])
    for kind, pattern in _IN_URL.items():
        if match := pattern.search(decoded):
            ids[kind] = str(int(match[1])) if kind == "pmid" else match[1].upper()
    if match := _DOI_IN_URL.search(decoded):
        ids["doi"] = _without_tail(match[1])
    return ids


def _unpunctuated(address: str) -> str:
    # Only one full stop is the sentence's: some DOIs end in one of their own.
    marks = ",;:!?*_'’"
    address = address.rstrip(marks)
    return (address.rstrip(".") if address.endswith("...") else address.removesuffix(".")).rstrip(
        marks
    )


def _without_tail(doi: str) -> str:
    prefix, _, suffix = doi.partition("/")
    doi = f"{prefix}/{_DOI_TAIL.sub('', suffix.partition('?')[0].rstrip('/'))}"
    return re.sub(r"v\d{1,2}$", "", doi) if doi.startswith("10.1101/") else doi
