"""The figures in a text, in one spelling, so that a statement's can be found in its source."""

import functools
import re
from collections.abc import Iterator

NUMBER = r"[1-9]\d{0,2}(?:[, \u00a0\u2009\u202f]\d{3}(?!\d))++(?:[.·]\d++)?|\d++(?:[.,·]\d++)*+"
"""Such as "12,480", "12 480", "2.5" and "2·5"."""

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
_NUMBER_WORD = rf"(?:{'|'.join(_VALUES)}|hundred|thousand)\b"
_FIGURE = re.compile(
    rf"(?:({NUMBER}|(?<![\w)])\.\d++)"
    # "Thirty-seven", "one hundred and two"
    rf"|\b({_NUMBER_WORD}(?:(?:[-‐‑ ]|(?<=hundred) and ){_NUMBER_WORD}){{0,6}}))"
    r"(\s?(?:[%％]|per ?cent))?"
)


def figures_stated_in(statement: str) -> set[str]:
    """A statement's numbers, with a % sign on each percentage."""
    return {number + unit for number, unit in _figures(statement)}


def figures_backed_by(sentence: str) -> set[str]:
    """What a statement may make of its numbers: 12.46 may be 12.5, and 0.72 be 72% or 28% less."""
    return {form for figure in _figures(sentence) for form in _forms(*figure)}


@functools.lru_cache(10_000)
def _forms(number: str, unit: str) -> set[str]:
    forms = {form + sign for form in _roundings(number) for sign in ("", "%")}
    if re.fullmatch(r"[01]\.\d+", number) and not unit:
        percent = 100 * float(number)
        forms |= {f"{f}%" for p in (percent, abs(100 - percent)) for f in _roundings(f"{p:g}")}
    elif unit and number.count(".") <= 1:
        forms.add(f"{float(number) / 100:g}")
    return forms


def _figures(text: str) -> Iterator[tuple[str, str]]:
    """Each number, and "%" if it is a percentage. ".50", "0·5" and "0,5" are all 0.5."""
    for digits, words, percent in _FIGURE.findall(text.lower()):
        number = re.sub(r"(?<!^0)[,\s](?=\d{3}\b)", "", digits) or str(_spelled_number(words))
        whole, _, decimals = re.sub("[·,]", ".", number).partition(".")
        yield f"{whole or 0}.{decimals.rstrip('0')}".rstrip("."), "%" if percent else ""


def _spelled_number(words: str) -> int:
    thousands = rest = 0
    for word in re.findall(r"\w+", words):
        if word == "thousand":
            thousands, rest = rest or 1, 0
        else:
            rest = (rest or 1) * 100 if word == "hundred" else rest + _VALUES.get(word, 0)
    return 1000 * thousands + rest


def _roundings(number: str) -> set[str]:
    if number.count(".") != 1:
        return {number}
    return {number, *(f"{round(float(number) + 1e-9, digits):g}" for digits in range(3))}
