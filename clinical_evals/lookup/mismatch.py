"""Whether an identifier leads to another work than the one named. Doubt acquits.

docs/lookups.md has the error rates.
"""

import re

from clinical_evals.citation import Citation
from clinical_evals.lookup.matching import title_keys, without_journal
from clinical_evals.lookup.people import is_list_of_names, names_first_author, without_people
from clinical_evals.lookup.reference import (
    as_written,
    before_remarks,
    parts,
    possible_titles,
    years,
)
from clinical_evals.lookup.words import telling, without_acronyms, words
from clinical_evals.lookup.work import Work

# Each is a share of telling words.
_OF_THE_TITLE_IN_THE_REFERENCE = 0.7  # a word or two is garbled
_OF_A_PART_IN_THE_TITLE = 0.6  # "Aspirin for stroke in the elderly"
_OF_A_CLAIM_IN_THE_RECORD = 0.75  # a title made up from the abstract's words
_OF_A_LOOSE_CLAIM_IN_THE_RECORD = 0.35

_WORDS_IN_A_WHOLE_TITLE = 7
_WORDS_IN_A_LINKED_TITLE = 6
_WORDS_IN_A_NAME = 9
_CHARACTERS_IN_AN_ABSTRACT = 2500
# "Journal of …", "… Study Group"
_BODY = re.compile(
    r"\b(?:Journal|Annals|Archives|Proceedings|Database|Press|Group|Society|Association|College"
    r"|Institutes?|University|Cent(?:er|re)s?|Foundation|Network|Organi[sz]ation|Investigators)"
    r"(?: of | for | on | \(|\W*$)"
)
# "(A review of the options.)", "Note: it left out people with kidney failure"
_REMARK = re.compile(r"(?:[-–—] )?\([A-Za-z][^()]*\)?$|(?:Note|Summary|Key findings?|Findings?):")
# ", 2021;3:1-9", " (2021)", ", March 2021"
_DATE_AND_PAGES = re.compile(r"(?:, [^\s,]{3,9}| )?\(?\b(?:19|20)\d\d\b[\W\d]*$")


def names_another_work(cited: Citation, work: Work, loosely: bool = False) -> bool:
    """True only if the reference gives a title, and the work's own is nowhere in it.

    `loosely` is for registrations and pages, which are often cited by a paper's title.
    """
    text = as_written(cited)
    if not (text and work.title) or _is_description(cited, work) or _holds_title(text, work):
        return False
    claims = [(claim, _unexplained(claim, work)) for claim in _claims(text, work)]
    # The first that has enough to go by, as later ones may be remarks.
    claim, claimed = max(claims, key=lambda pair: min(len(pair[1]), 3), default=("", set()))
    if len(claimed) < 2:
        return False
    abstract = work.text or work.full_text[:_CHARACTERS_IN_AN_ABSTRACT]
    said = f"{work.text} {work.full_text}" if loosely else abstract
    found = _share(claimed, telling(f"{work.title} {said}"))
    if len(claimed) == 2:  # too few to go by, unless they are all that a whole title has to say
        return not found and len(words(claim)) >= _WORDS_IN_A_WHOLE_TITLE
    if loosely or (names_first_author(text, work) and work.year in years(text)):
        return found < _OF_A_LOOSE_CLAIM_IN_THE_RECORD
    return found < _OF_A_CLAIM_IN_THE_RECORD


def _is_description(cited: Citation, work: Work) -> bool:
    """A link's text is often prose, like "the French study by Conroy's group"."""
    label = cited.title or ""
    if cited.reference or not cited.in_text:
        return False
    is_short = len(label.split()) < _WORDS_IN_A_LINKED_TITLE
    return is_short or label[:1].islower() or names_first_author(label, work)


def _holds_title(text: str, work: Work) -> bool:
    """Whether the work's title is anywhere in the reference: whole, garbled or cut short."""
    real = telling(work.title)
    if _share(real, telling(text)) >= _OF_THE_TITLE_IN_THE_REFERENCE:
        return True
    for part in parts(text):
        stems = telling(without_people(part, work))
        # A journal such as "Breast Cancer Res" shares most of its words with many titles.
        needed = 1 if _is_a_name(_DATE_AND_PAGES.sub("", part)) else _OF_A_PART_IN_THE_TITLE
        if len(stems) >= 2 and _share(stems, real) >= needed:
            return True
    keys = title_keys(work)
    return any(key in keys for key, _, _ in possible_titles(text))


def _claims(text: str, work: Work) -> list[str]:
    """The parts that are more than names of people, journals and institutions."""
    said = [part for part in parts(before_remarks(text)) if not _REMARK.match(part)]
    rests = [_DATE_AND_PAGES.sub("", without_people(part, work)) for part in said]
    return [rest for rest in rests if len(words(rest)) >= 3 and not _is_a_name(rest)]


def _is_a_name(part: str) -> bool:
    """Such as "Nora Okafor", "Diabetes Care" or "American Society of Clinical Oncology"."""
    is_capitalised = not re.search(r"\b[a-z]{4}", part)
    is_short = len(words(part)) <= _WORDS_IN_A_NAME
    return is_list_of_names(part) or (is_capitalised and is_short and bool(_BODY.search(part)))


def _unexplained(claim: str, work: Work) -> set[str]:
    rest = without_journal(without_acronyms(claim), work)
    return telling(rest) - telling(" ".join(work.authors))


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / len(part) if part else 0
