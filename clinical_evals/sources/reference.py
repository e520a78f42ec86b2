"""Parsing a written reference into its identifiers, authors and title.

The reader takes one title, and no title is better than a wrong one. A look-up tries every
candidate, and also knows the authors of the record that it holds the reference against.
"""

import enum
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinical_evals.sources.authors import (
    is_list_of_names,
    personal_names,
    split_names,
    strip_authors,
)
from clinical_evals.sources.block_pages import is_block_page
from clinical_evals.sources.identifiers import IDENTIFIER_END, group_by_work, mentions, reduce_links
from clinical_evals.sources.markup import markup_text
from clinical_evals.sources.source import ListedSource
from clinical_evals.sources.words import title_key, words

YEAR = re.compile(
    r"(?<![\d:/–-])(?<!\d\.)(?:19|20)\d\d(?![\d/]|\.\d| ?(?:mg|mcg|IU|k?cal|m[lL]\b))"
)
"""A year, and not a dose, a page or a part of an address."""
_VOLUME = r"\d{4}[^;]{0,8};\s?\d"
BIBLIOGRAPHIC = re.compile(rf"et al\b|{_VOLUME}|\(\d{{4}}\)\.")
"""Signs of a bibliographic reference: "et al", "2018;379", "(2018)."."""
ACCESS_DATE = re.compile(
    r"[,，、] ?[^,，、.\d]{0,40}+\d\d?\D{1,16}?(?:\d\d?\D{1,2})?20\d\d"
    r"[^\s\d.]{0,8}+(?: \w{1,8}+)?[,，、]? *+(?=[\[<]?http)"
)
"""A day and a year just before an address, in any language: ", acessado em março 3, 2026, "."""

# "(okafor2021early pages 1-2): " or "**okafor-2021-walking**: ", by which the prose cites it.
_KEY_AND_PAGES = r"\((\S{1,150}+) pages? [\d–-]{1,12}+\):?"
_KEY = re.compile(rf"{_KEY_AND_PAGES}|(?:\*\*|(?![A-Z]))(\w{{1,60}}+(?:-\w{{1,60}}+){{2,12}}+)\**:")
_NOISE = re.compile(
    # "accessed March 3, 2026", "Retrieved 3 March 2026, from", "[cited 2026 Mar 3]"
    r"(?i:\b(?:last )?(?:accessed|retrieved|viewed|visited|cited)(?: on)?:? "
    r"(?:[a-z]{3,9}\.? )?\d[\d/.-]{0,10}+(?:,? (?:[a-z]{3,9}\.? )?\d{1,4}+){0,2}(?:,? from)?)"
    # "Available at:", but not "oocytes retrieved from donors"
    r"|\b(?:Available|Retrieved)(?: online)? (?:at|from)\b"
    r"|(?i:\b(?:available|retrieved)(?: online)? (?:at|from)(?=:| *+(?:\||$)))"
    rf"|{_KEY_AND_PAGES}|\b(?:Title|Authors?|Journal|Year|Source|Identifier|URL):"
    r"|\[(?:Internet|[Oo]nline|[JM]|EB/OL|J/OL|cite: [\d, ]{1,40})\]"
    # "pubmed.ncbi.nlm.nih.gov"
    r"|(?<![\w.-])(?:[a-z\d-]{1,40}\.){1,6}(?:com|org|gov|net|edu|int|io|uk)\b"
)
# "Li B.Aspirin"
_NO_SPACE_AFTER_INITIAL = re.compile(r"(?<=\b[A-Z]\.)(?=[A-Z][a-z]{3})")
_EMPHASIS_IN_NAMES = re.compile(r"[*_](et al\.?)[*_]")

# Not the full stop of "vs. placebo", "U.S. adults" or "H. pylori".
_FULL_STOP = r"(?<!\b[vV]s)(?<!\bSt)(?<!U\.S)(?:(?<!\b[A-Za-z])\.|\.(?! [a-z]))(?=[\s*_\"”’']|$)"
_QUOTE_AROUND_A_TITLE = r"(?:(?<=[,.)|] )|(?<=[,.?])|^)[\"“”‘’]|[\"”’](?=[,.]|$)"
PART_END = re.compile(
    rf"{_FULL_STOP}|{_QUOTE_AROUND_A_TITLE}|[?!|¦。《》]|\*\*|\s[-–—]\s"
    r"|(?<=\(\d{4}\)) (?=[A-Z])"
)
"""Where a sentence-like part of a reference ends."""

# "(A review of the options.)", "Note: it left out people", "Epub ahead of print"
_REMARK = re.compile(
    r"(?:[-–—] )?\([A-Za-z][^()]*\)?[ (]*$|(?:Note|Summary|Key findings?|Findings?):"
    r"|Epub\b|(?:Erratum|Comment|Update) in\b"
)
# "PMID 1: showed fewer strokes", "Ng 2018 - large trial of aspirin"
_TRAILING_REMARK = re.compile(r"(?:¦\W{0,4}| [-–—] )(?!an? |the )[a-z]++ [a-z][^.|¦]*+")
# "Journal of …", "… Study Group"
_INSTITUTION = re.compile(
    r"\b(?:Journal|Annals|Archives|Proceedings|Database|Press|Group|Society|Association|College"
    r"|Institutes?|University|Cent(?:er|re)s?|Foundation|Network|Organi[sz]ation|Investigators"
    r"|Collaborat\w+|Consortium|Committee|Force|Administration)(?: of | for | on | \(|\W*$)"
)
# ", 2021;3:1-9", " (2021)", ", March 2021"
_DATE_AND_PAGES = re.compile(r"(?:, [^\s,]{3,9}| )?\(?\b(?:19|20)\d\d\b[\W\d]*$")
# ", 29:511", ", vol. 2", ", Jan 2018"
_ISSUE = re.compile(r", (?:vol\b|(?:[A-Z][a-z]{2} )?\d+(?:[:(,;]|$))")

_LONGEST = 4000
_WORDS_IN_A_TITLE = 3
_WORDS_IN_A_NAME = 9
_WORDS_IN_A_JOURNAL = 6
_WORDS_BEFORE_A_REMARK = 5


class Reference(NamedTuple):
    ids: dict[str, str]
    """Its first identifier of each kind."""
    key: str | None
    """The citation key that it opens with, such as "okafor2021early"."""
    first_author: list[str]
    """The words in the name of its first author, who may be an organisation."""
    title: str | None
    """The best guess, which may read like a name: "Peptic Ulcer Disease"."""
    title_candidates: list[str]
    """The parts that can only be a title or a remark: no name of a person, journal or group."""


class _Kind(enum.Enum):
    PEOPLE = enum.auto()
    NAME = enum.auto()
    """Capitalised words, which may name people, a group, a journal or a short title."""
    JOURNAL = enum.auto()
    PHRASE = enum.auto()


@functools.lru_cache(1000)
def parse_reference(written: str, family_names: tuple[str, ...] = ()) -> Reference:
    """The parts of a reference. `family_names` tell authors who are written without initials."""
    text = _before_remarks(clean_reference(written))
    labelled = list(_label_parts(text, family_names))
    key = _KEY.match(written)
    title = _choose_title(labelled, text)
    names = (split_names(part) for kind, part in labelled if kind != _Kind.PHRASE and part != title)
    spelled_out = ([word for word in name if word[1:]] for name in itertools.chain(*names))
    phrases = (_DATE_AND_PAGES.sub("", part) for kind, part in labelled if kind == _Kind.PHRASE)
    return Reference(
        ids=group_by_work(mention.ids for mention in mentions(written))[0],
        key=key and (key[1] or key[2]),
        first_author=next(filter(None, spelled_out), []),
        title=title,
        title_candidates=[part for part in phrases if len(words(part)) >= _WORDS_IN_A_TITLE],
    )


def reference_text(cited: ListedSource) -> str:
    """All that a citation says of its work, without a title that is only a block page's."""
    text, title = clean_reference(cited.reference or ""), clean_reference(cited.title or "")
    # A solver may attach a title that the answer's own list leaves out.
    whole = text if title_key(title) in title_key(text) else f"{title} | {text}"
    for blocked in filter(is_block_page, dict.fromkeys(split_parts(whole))):
        whole = re.sub(rf"\b{re.escape(blocked)}(?= ?[^\w :]|$)", " | ", whole)
    return " ".join(whole.split()).strip(" |")


def clean_reference(written: str) -> str:
    """The reference with a separator for each address, identifier, label and date of access."""
    text = written[key.end() :] if (key := _KEY.match(written)) else written
    text = _EMPHASIS_IN_NAMES.sub(r"\1", ACCESS_DATE.sub(" | ", text[:_LONGEST]))
    text = markup_text(re.sub(r"\n(?=[A-Z])", " | ", reduce_links(text)))
    return " ".join(_NO_SPACE_AFTER_INITIAL.sub(" ", _NOISE.sub(" | ", text)).split())


def split_parts(text: str) -> list[str]:
    """The sentence-like parts. There are three in "Ng A. Aspirin vs. placebo. BMJ"."""
    return [part.strip(" ,;:*_") for part in PART_END.split(text) if words(part)]


def years(text: str) -> list[int]:
    return [int(year) for year in YEAR.findall(text)]


def is_name(part: str) -> bool:
    """Whether it is like "Nora Okafor", "Diabetes Care, 2021" or "Society of Clinical Oncology"."""
    part = _DATE_AND_PAGES.sub("", part)
    is_institution = _is_capitalised(part, _WORDS_IN_A_NAME) and _INSTITUTION.search(part)
    return bool(is_institution) or is_list_of_names(part)


def _before_remarks(text: str) -> str:
    """The text up to the first identifier, or all of it if that opening names no work."""
    text = _TRAILING_REMARK.sub(f" {IDENTIFIER_END} ", text)
    opening = text.partition(IDENTIFIER_END)[0]
    is_only_people = personal_names(opening) and not words(strip_authors(opening))
    return text if is_only_people or len(words(opening)) < _WORDS_BEFORE_A_REMARK else opening


def _label_parts(text: str, family_names: Sequence[str]) -> Iterator[tuple[_Kind, str]]:
    """Each part but remarks, with its kind. Authors who run on into a title are split off."""
    parts = [part for part in split_parts(text) if not _REMARK.match(part)]
    before_volumes = [text[: found.start()] for found in re.finditer(rf"\W{{1,4}}{_VOLUME}", text)]
    for previous, part in itertools.pairwise(["", *parts]):
        rest = strip_authors(part, family_names)
        if re.match(r"[A-Z]\.", text) and _ends_in_initial(previous):
            # The full stop of "N. Okafor, Early walking" has cut the name from its initial.
            rest = min(rest, strip_authors(f"{previous[-1]}. {part}", family_names), key=len)
        if people := part.removesuffix(rest):
            yield _Kind.PEOPLE, people
        if _is_journal(rest, before_volumes, follows_authors=bool(people)):
            yield _Kind.JOURNAL, rest
        elif not is_name(rest):
            yield _Kind.PHRASE, rest
        elif words(rest):
            has_full_names = "," in rest and sum(len(name) > 1 for name in split_names(rest)) > 1
            are_people = ":" not in rest and (people or has_full_names or _ends_in_initial(rest))
            yield _Kind.PEOPLE if are_people else _Kind.NAME, rest


def _choose_title(labelled: list[tuple[_Kind, str]], text: str) -> str | None:
    """The first part that is quoted, a phrase before the journal, or a name after the authors."""
    kinds, previous = set[_Kind](), ""
    for (kind, part), (next_kind, following) in itertools.pairwise([*labelled, (_Kind.NAME, "")]):
        before, _, after = text.partition(part)
        size = len(re.findall(r"[^\W\d]{2}\S*", part))
        is_title = size >= _WORDS_IN_A_TITLE and _Kind.JOURNAL not in kinds
        if kind == _Kind.NAME:
            may_be_author = not previous or _ends_in_initial(previous)
            is_author = may_be_author and ":" not in part and re.match(r"\**\.(?!\.)", after)
            is_title &= not (is_author or _INSTITUTION.search(part) or kinds - {_Kind.PEOPLE})
        is_quoted = size >= 2 and before.endswith(('"', "“", "‘", "《"))
        if is_quoted or (is_title and kind in (_Kind.PHRASE, _Kind.NAME)):
            if next_kind == _Kind.PHRASE and after.startswith(f"? {following}"):
                part += f"? {following}"
            elif after.startswith("?") or (after.startswith('"') and part.count('"') % 2):
                part += after[0]
            return re.sub(r'[*_]|^"(.*)"$', r"\1", part).strip(" .,:;<>-")
        kinds.add(kind)
        previous = part
    return None


def _ends_in_initial(part: str) -> bool:
    return bool(re.search(r"\b[A-Z]$", part))


def _is_journal(part: str, before_volumes: list[str], follows_authors: bool) -> bool:
    """Whether it is like "Frontiers in Pharmacology, 2021", or "N Engl J Med" before "2018;379"."""
    date = _ISSUE.search(part) or (follows_authors and YEAR.search(part))
    if date and _is_capitalised(part[: date.start()], _WORDS_IN_A_JOURNAL):
        return True
    has_volume = part and any(before.endswith(part.rstrip(")]")) for before in before_volumes)
    return bool(has_volume) and _is_capitalised(part, _WORDS_IN_A_NAME)


def _is_capitalised(part: str, most_words: int) -> bool:
    return len(words(part)) <= most_words and not re.search(r"\b[a-z]{4}", part)
