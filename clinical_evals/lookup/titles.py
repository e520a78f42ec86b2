"""Whether a work is the one that a citation names. docs/sources.md has the error rates."""

import functools
import re
import unicodedata

from clinical_evals.citation import Citation
from clinical_evals.lookup.work import Work

_SAYS_NOTHING = """
    a about after among an and are as at be between by can do does during for from how in into is it
    its of on or than that the their this to under versus via vs was were what which with without
    abstract al article available central citation clinicaltrials doi et free full gov here journal
    library link medline more national ncbi nih nlm official online original page paper pdf pmc pmid
    publication published pubmed read record reference registration registry see site source text
    view website
    analysis based blind clinical cohort comparing comparison controlled double effect effectiveness
    efficacy evaluation evidence finding i ii iii impact landmark large meta multicenter multicentre
    outcome patient phase pilot pivotal placebo prospective protocol randomised randomized rct
    recent report result retrospective review safety study systematic therapy treatment trial
"""


def words(text: str) -> list[str]:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.findall(r"[^\W_]+", unaccented.lower())


def is_titled(work: Work, title: str) -> bool:
    """Whether a search hit is surely the work with this title. A near miss is another study."""
    cited, real = set(words(title)), set(words(work.title))
    main = set(words(work.title.partition(":")[0]))
    nearly_all = len(cited) >= 0.9 * len(real) or (cited == main and len(main) >= 6)
    return len(cited) >= 4 and cited <= real and nearly_all


def names_another_work(cited: Citation, work: Work, loosely: bool = False) -> bool:
    """True only if the citation gives a title, and that title is clearly not this work's.

    `loosely` is for registrations and pages, which are often cited by a paper's title.
    """
    title = cited.title or ""
    # A link's text is often a description, like "the French study by Conroy's group".
    describes = title[:1].islower() or len(title.split()) < 6 or _has_first_author(title, work)
    is_prose = describes and cited.in_text and not cited.reference
    # Trial acronyms are in neither the title nor, often, the abstract.
    spelled_out = title if title.isupper() else re.sub(r"\b[A-Z][A-Z\d-]{2,}\b", "", title)
    claimed = _telling(spelled_out) - _telling(" ".join([*work.authors, work.other_names]))
    if is_prose or len(claimed) < 2 or not work.title:
        return False
    written, real = f"{cited.reference or ''} {title}", _telling(work.title)
    if _share(_telling(title), real) >= 0.6 or _share(real, _telling(written)) >= 0.7:
        return False
    parts = map(_telling, (cited.reference or "")[:2000].split(". "))
    if any(len(part) >= 2 and part <= real for part in parts):
        return False  # the title is there in short, and we took another part for it
    loosely |= _has_first_author(written, work) and str(work.year) in written
    found = _share(claimed, real | _telling(work.text or work.full_text))
    if len(claimed) == 2:  # too few to go by, unless they are all that a whole title has to say
        return not found and len(words(title)) >= 7
    return found < (0.35 if loosely else 0.75)


def _has_first_author(text: str, work: Work) -> bool:
    return bool(work.authors) and set(words(work.authors[0])) <= set(words(text))


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / len(part) if part else 0


def _telling(text: str) -> set[str]:
    """The stems of the words that tell one study from another."""
    return _stems(text) - _uninformative()


@functools.cache
def _uninformative() -> set[str]:
    return _stems(_SAYS_NOTHING)


def _stems(text: str) -> set[str]:
    import Stemmer

    english = [word for word in words(text) if word.isascii() and not word.isdigit()]
    # Six letters, without the vowels that British spelling adds, make "haematological" match.
    stems = Stemmer.Stemmer("english").stemWords(english)
    return {re.sub("[ao]e", "e", stem).replace("our", "or")[:6] for stem in stems if stem[1:]}
