"""Whether an identifier leads to another work than the one named. Doubt acquits.

docs/lookups.md has the error rates.
"""

import re

from clinical_evals.answers.citation import Citation
from clinical_evals.lookup.matching import title_keys, without_journal
from clinical_evals.lookup.people import (
    authors_named,
    is_list_of_names,
    marked_names,
    names_first_author,
    without_people,
)
from clinical_evals.lookup.reference import (
    as_written,
    before_identifiers,
    parts,
    possible_titles,
    years,
)
from clinical_evals.lookup.words import telling, without_acronyms, words
from clinical_evals.lookup.work import Work

# Each is a share of telling words.
_OF_THE_TITLE_IN_THE_REFERENCE = 0.7  # a word or two is garbled
_OF_A_PART_IN_THE_TITLE = 0.6  # "Aspirin for stroke in the elderly"
_OF_A_CLAIM_IN_THE_RECORD = 0.75  # above it, a title made up from the abstract's words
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
# "(A review of the options.)", "Note: it left out people", "Epub ahead of print"
_REMARK = re.compile(
    r"(?:[-–—] )?\([A-Za-z][^()]*\)?$|(?:Note|Summary|Key findings?|Findings?):"
    r"|Epub\b|(?:Erratum|Comment|Update) in\b"
)
# "PMID 1: showed fewer strokes", "Ng 2018 - large trial of aspirin"
_RUNS_ON = re.compile(r"(?:¦\W{0,4}| [-–—] )(?!an? |the )[a-z]++ [a-z][^.|¦]*+")
# ". 2018;379", after a journal's name
_VOLUME = r"\W{1,4}\d{4}[^;]{0,8};\s?\d"
# ", 2021;3:1-9", " (2021)", ", March 2021"
_DATE_AND_PAGES = re.compile(r"(?:, [^\s,]{3,9}| )?\(?\b(?:19|20)\d\d\b[\W\d]*$")


def names_another_work(cited: Citation, work: Work, loosely: bool = False) -> bool:
    """True only if the work's title is nowhere in a reference that gives another, or other people.

    `loosely` is for registrations and pages, which are often cited by a paper's title.
    """
    text = as_written(cited)
    if not (text and work.title) or _is_description(cited, work):
        return False
    if _share(telling(work.title), telling(text)) >= _OF_THE_TITLE_IN_THE_REFERENCE:
        return False
    if _holds_part_of_title(text, work):
        return False
    return _claims_another_title(text, work, loosely) or _by_others_in_another_year(text, work)


def _claims_another_title(text: str, work: Work, loosely: bool) -> bool:
    claims = [(claim, _unexplained(claim, work)) for claim in _claims(text, work)]
    # The first that has enough to go by, as later ones may be remarks.
    claim, claimed = max(claims, key=lambda pair: min(len(pair[1]), 3), default=("", set()))
    if not claimed:
        return False
    abstract = work.text or work.full_text[:_CHARACTERS_IN_AN_ABSTRACT]
    said = f"{work.text} {work.full_text}" if loosely else abstract
    found = _share(claimed, telling(f"{work.title} {said}"))
    if len(claimed) < 3:  # too few to go by, unless they are all that a whole title has to say
        with_acronyms = claimed | telling(claim) - telling(without_acronyms(claim))
        is_whole = len(with_acronyms) >= 2 and len(words(claim)) >= _WORDS_IN_A_WHOLE_TITLE
        return is_whole and with_acronyms.isdisjoint(telling(f"{work.title} {said}"))
    if loosely or (names_first_author(text, work) and work.year in years(text)):
        return found < _OF_A_LOOSE_CLAIM_IN_THE_RECORD
    return found <= _OF_A_CLAIM_IN_THE_RECORD


def _by_others_in_another_year(text: str, work: Work) -> bool:
    """As in "Okafor N, Berg P. Lancet. 2024", for a paper of 2018 by Ng and Li."""
    names, dates = marked_names(text), years(text)
    names_people = len(names) >= 2 or any(name.endswith("et al") for name in names)
    if not (names_people and work.authors and work.year and dates) or authors_named(text, work):
        return False
    return all(abs(year - work.year) > 1 for year in dates)


def _is_description(cited: Citation, work: Work) -> bool:
    """A link's text is often prose, like "the French study by Conroy's group"."""
    label = cited.title or ""
    if cited.reference or not cited.in_text:
        return False
    is_short = len(label.split()) < _WORDS_IN_A_LINKED_TITLE
    return is_short or label[:1].islower() or names_first_author(label, work)


def _holds_part_of_title(text: str, work: Work) -> bool:
    """Whether the work's title is anywhere in the reference, though cut short."""
    real = telling(work.title)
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
    said = parts(_before_remarks(_RUNS_ON.sub(" ¦ ", text), work))
    said = [part for part in said if not (_REMARK.match(part) or _is_journal(part, text))]
    rests = [_DATE_AND_PAGES.sub("", without_people(part, work)) for part in said]
    return [rest for rest in rests if len(words(rest)) >= 3 and not _is_a_name(rest)]


def _before_remarks(text: str, work: Work) -> str:
    """What follows an identifier is a remark, unless what stands before it names no work."""
    opening = before_identifiers(text)
    if names_first_author(opening, work) and work.year in years(opening):
        return opening
    is_only_people = marked_names(opening) and not words(without_people(opening, work))
    return text if is_only_people or len(words(opening)) < 5 else opening


def _is_journal(part: str, text: str) -> bool:
    """Such as "Proc Natl Acad Sci U S A", before its year and volume."""
    return _is_short_and_capitalised(part) and bool(re.search(re.escape(part) + _VOLUME, text))


def _is_a_name(part: str) -> bool:
    """Such as "Nora Okafor", "Diabetes Care" or "American Society of Clinical Oncology"."""
    return is_list_of_names(part) or (_is_short_and_capitalised(part) and bool(_BODY.search(part)))


def _is_short_and_capitalised(part: str) -> bool:
    return len(words(part)) <= _WORDS_IN_A_NAME and not re.search(r"\b[a-z]{4}", part)


def _unexplained(claim: str, work: Work) -> set[str]:
    rest = without_journal(without_acronyms(claim), work)
    return telling(rest) - telling(" ".join(work.authors))


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / len(part) if part else 0
