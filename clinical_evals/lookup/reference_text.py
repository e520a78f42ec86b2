"""Cleaning a reference and cutting it into parts, any of which may be the title."""

import itertools
import re
from collections.abc import Iterator

from clinical_evals.lookup.markup import markup_text
from clinical_evals.sources.block_pages import is_block_page
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import IDENTIFIER_END, with_labels_only
from clinical_evals.sources.titles import ACCESS_DATE, ACCESS_PHRASE
from clinical_evals.sources.words import title_key, words

_LONGEST = 4000
_MOST_CLAUSES_IN_A_TITLE = 20

# "(okafor2021earlymob pages 1-2):", "**okafor-2021-walking**:", "[cite: 3]"
_CITATION_KEY = re.compile(
    r"\([^\s()]{1,120} pages \d{1,4}-\d{1,4}\):?|^\**[a-z\d]++(?:-[a-z\d]++){2,9}\**:"
    r"|\[cite: [\d, ]{1,40}\]"
)
_LABEL = re.compile(r"\b(?:Title|Authors?|Journal|Year):")
# "pubmed.ncbi.nlm.nih.gov"
_SITE = re.compile(r"(?<![\w.-])(?:[a-z\d-]{1,40}\.){1,6}(?:com|org|gov|net|edu|int|io|uk)\b")
# "[Internet]", "[J]"
_MEDIUM = re.compile(r"\[(?:Internet|[Oo]nline|[JM]|EB/OL|J/OL)\]")
# "Li B.Aspirin"
_NO_SPACE_AFTER_INITIAL = re.compile(r"(?<=\b[A-Z]\.)(?=[A-Z][a-z]{3})")
_EMPHASIS_IN_NAMES = re.compile(r"[*_](et al\.?)[*_]")

# Where a part ends: not at the full stop of "vs. placebo" or "H. pylori".
_FULL_STOP = r"(?<!\b[vV]s)(?:(?<!\b[A-Za-z])\.|\.(?! [a-z]))(?=[\s*_\"”]|$)"
_QUOTE_AROUND_A_TITLE = r"(?:(?<=[,.)] )|(?<=[,.?])|^)[\"“”]|[\"”](?=[,.]|$)"
_PART_END = re.compile(rf"{_FULL_STOP}|{_QUOTE_AROUND_A_TITLE}|[?!|¦。《》]|\*\*|\s[-–—]\s")
# Where a title could begin or end: also at a bracket or quote, after "Ng A." and after "Ng 2018".
_CLAUSE_END = re.compile(
    rf"{_PART_END.pattern}|[,;:()\[\]*—\"“”]|(?<!\w)['‘_]|['’_](?!\w)"
    r"|(?<=\b[A-Z])\. |(?<=\d{4}) (?=[A-Z])"
)
_YEAR = re.compile(r"(?<![\d:/–-])(?:19|20)\d\d(?!\d)")


def reference_text(cited: Citation) -> str:
    """All that a citation says of its work, without addresses, identifiers and dates of access."""
    text = _plain(cited.reference or "")
    title = _plain(cited.title or "")
    # A solver may attach a title that the answer's own list leaves out.
    whole = text if title_key(title) in title_key(text) else f"{title} | {text}"
    return whole.strip(" |")


def before_identifiers(text: str) -> str:
    return text.partition(IDENTIFIER_END)[0]


def parts(text: str) -> list[str]:
    """The sentence-like parts. There are three in "Ng A. Aspirin vs. placebo. BMJ"."""
    return [part.strip(" ,;:*_") for part in _PART_END.split(text) if words(part)]


def possible_titles(text: str) -> Iterator[tuple[str, int, int]]:
    """Each run of whole clauses: its `title_key`, and where it starts and ends."""
    cuts = [0, *itertools.chain(*(cut.span() for cut in _CLAUSE_END.finditer(text))), len(text)]
    spans = zip(cuts[::2], cuts[1::2], strict=True)
    clauses = [(title_key(text[a:b]), a, b) for a, b in spans if words(text[a:b])]
    for first, (_, start, _) in enumerate(clauses):
        key = ""
        for more, _, end in clauses[first : first + _MOST_CLAUSES_IN_A_TITLE]:
            key += more
            yield key, start, end


def years(text: str) -> list[int]:
    return [int(year) for year in _YEAR.findall(text)]


def _plain(text: str) -> str:
    text = _EMPHASIS_IN_NAMES.sub(r"\1", ACCESS_DATE.sub(" | ", text[:_LONGEST]))
    text = markup_text(with_labels_only(text))
    for noise in (_CITATION_KEY, ACCESS_PHRASE, _LABEL, _SITE, _MEDIUM):
        text = noise.sub(" | ", text)
    for title in filter(is_block_page, dict.fromkeys(parts(text))):
        text = re.sub(rf"\b{re.escape(title)}(?= ?[^\w :]|$)", " | ", text)
    text = _NO_SPACE_AFTER_INITIAL.sub(" ", text)
    return " ".join(text.split())
