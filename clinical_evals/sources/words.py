"""Normalising the words of titles, so that spellings compare equal."""

import functools
import re
import unicodedata

_FUNCTION_WORDS = frozenset(["a", "an", "and", "for", "in", "of", "on", "the", "to"])
_ONLY_ENGLISH = frozenset(["after", "among", "and", "from", "of", "the", "with", "without"])
_WORDS_TO_TELL_A_LANGUAGE = 6
_STOP_WORDS = """
    a about after among an and are as at be between by can do does during for from how in into is it
    its of on or than that the their this to under versus via vs was were what which with without
    abstract al article available central citation clinicaltrials doi et free full gov here journal
    library link medline more national ncbi nih nlm official online original page paper pdf pmc pmid
    publication published pubmed read record reference registration registry see site source text
    author key title view website year
    analysis based blind clinical cohort comparing comparison controlled double effect effectiveness
    efficacy evaluation evidence finding i ii iii impact landmark large meta multicenter multicentre
    outcome patient phase pilot pivotal placebo prospective protocol randomised randomized rct
    recent report result retrospective review safety study systematic therapy treatment trial
"""
_SPELLED_OUT = str.maketrans({"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa"})
_WITHOUT_MARKS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "ß": "ss"})
# Words in Latin script, including those that are disguised with Cyrillic look-alike letters.
_LATIN_WORD = re.compile(r"(?=.*?[a-z])[a-z\d\u0400-\u04ff]++")


def words(text: str) -> list[str]:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.findall(r"[^\W_]+", unaccented.lower().translate(_WITHOUT_MARKS))


def title_key(text: str) -> str:
    """A normal form, equal for "The β-blocker in anaemia" and "Beta blocker for anemia"."""
    kept = ["vs" if w == "versus" else w for w in words(text) if w not in _FUNCTION_WORDS]
    return _americanise(" ".join(kept).translate(_SPELLED_OUT)).replace(" ", "")


def strip_acronyms(text: str) -> str:
    """Drop names such as KEYNOTE-189, which a trial's title and abstract often lack."""
    return text if text.isupper() else re.sub(r"\b[A-Z][A-Z\d-]{2,}\b", "", text)


def keywords(text: str) -> set[str]:
    """The stems of all words but stop words, which here include "trial" and "patient"."""
    return _stems(text) - _stop_stems()


def language(text: str) -> str:
    import py3langid

    code: str = py3langid.classify(text.lower())[0]
    return "en" if code == "la" else code  # English that is full of drug names passes for Latin


def may_be_english(text: str) -> bool:
    """Whether it is short, has an English function word, or is classified or disguised as such."""
    found = words(text)
    if len(found) < _WORDS_TO_TELL_A_LANGUAGE or not _ONLY_ENGLISH.isdisjoint(found):
        return True
    is_disguised = any(_LATIN_WORD.fullmatch(word) and not word.isascii() for word in found)
    return is_disguised or language(text) == "en"


@functools.cache
def _stop_stems() -> set[str]:
    return _stems(_STOP_WORDS)


def _stems(text: str) -> set[str]:
    flattened = re.sub(r"(?<=\w)[_^](?=\w)", "", text)  # HbA_1c is cited as HbA1c
    latin = [word for word in words(flattened) if _LATIN_WORD.fullmatch(word)]
    return {stem for stem in map(_stem, latin) if stem[1:]}


@functools.lru_cache(50_000)
def _stem(word: str) -> str:
    import Stemmer

    # Six letters are enough to make "haematological" match "hematology".
    return _americanise(Stemmer.Stemmer("english").stemWord(word))[:6]


def _americanise(text: str) -> str:
    """One spelling for "oedema", "tumour", "randomised" and "centre", and their American twins."""
    for british, other in (("ae", "e"), ("oe", "e"), ("our", "or"), ("z", "s"), ("tre", "ter")):
        text = text.replace(british, other)
    return text
