"""Whether reading answers and replies stays linear, on text that is built to be slow."""

import time
import timeit
from collections.abc import Callable
from pathlib import Path

from benchmarks.processes import Rows
from clinical_evals.answers.answer import Answer, read_answer
from clinical_evals.answers.statements import statements
from clinical_evals.judging.replies import entries_by_id
from clinical_evals.passages.quotes import Quotable, copied_share
from clinical_evals.sources.source import Citation

_TAGS = ["<", "<a ", "<!--", "<think>", "</think>", "a</think>", "<b hidden>", "</b>", "<img "]
_ATTRIBUTES = ['<a b="', "<a b='>' ", '<a href="http://a.test">', "<sup>1", "[a]: # ", "[THINK]"]
_CODE = ["`", "`a", "`` ` ", "```\n", "~~~\n```\n"]
_MARKERS = ["[", "[1]", "[1-999]", "\\[", "[cite: 1", "[cite: 1] A\n", "mean 1 [1-2]", "turn0a"]
_LINKS = ["[a](", "![a](", "[a](http://a(", "[1](http://a.test)", "http://a.test/", "("]
_IDENTIFIERS = ["10.1000/(", "10.1000/x ", "http://a.test/10.1000/", "PMID 1, ", "[12345678, "]
_LISTS = ["1. a\n", "1.\n", "[1] A\n", "[1]\n", "[1]: http://a.test\n", "References\n", "a\n "]
_ENTRIES = ["References\n1. A b c d, ", "Ng A, ", "A. ", '. "a', "\n2020\n", "[cite: 1] PMID 1\n"]
_LOOSE = [
    "abc²",
    "(Source 1",
    "[1†",
    "2020. 2. A ",
    "Ng A. A b c. 2020.\n",
    "PMID 1; ",
    "|PMID|\n|12345|",
    "[PMID 1](http://a.test)",
]
_FILLERS = [" ", "\n", "*", "."]
_JSON = ['{"', '{"\\"', '{"id": 1}', '{"a":', "{["]
_UNITS = _TAGS + _CODE + _MARKERS + _LINKS + _IDENTIFIERS + _LISTS + _ENTRIES + _FILLERS + _JSON
_LANGUAGES = ["PMID为", "http://a.test/胰/", ", a 1 ", "。[1]", "Sources\n1. a\n", "- Ng A. 2020\n"]
_SENTENCES = ["A 1.5% [1]. ", "A. [1] ", "Ng et al. (2020) ", "A b c 5%. ", "|a|[1]|\n", "<sup>"]
_STUDIES = ["PMID 1; Ng A. A b c. ", 'REACTCOMPONENT!:!A!:!{"a":', "[a]: # (b)\n"]
_DRAWN = ["a <!-- b -->", "[a]: #\nb\n", "<b hidden>a</b>\n\n", "１．", ".²", "Erratum in: PMID 1 "]
_QUOTED = ["1,", "1 000", "a (1)", "(Ng, ", "(A b", "a^1", "&lt;", "> ", "S. A", "[1]\n\n", "one "]
_UNITS += _QUOTED + _DRAWN + _ATTRIBUTES + _LOOSE + _LANGUAGES + _SENTENCES + _STUDIES
_READ = Citation(number=1, markers=("1",), status="verified", real_text="An abstract.")


def measure(scratch: Path) -> Rows:
    readers: dict[str, Callable[[str], object]] = {
        "Citation reader": lambda text: (read_answer(text), read_answer(f"References\n1. {text}")),
        "Statements": lambda text: [
            statements(Answer(text=written, sources=(_READ,)))
            for written in (text, f"References\n1. {text}")
        ],
        "Quote check": lambda text: Quotable(text).find(f"{text[:200]}a"),
        "Copied share": lambda text: copied_share([text], [text]),
        "Reply parser": lambda text: entries_by_id(text, text),
    }
    for name, read in readers.items():
        times = {
            unit: [_seconds(read, unit, size) for size in (19_000, 190_000)] for unit in _UNITS
        }
        growth, unit = max(
            (long / max(short, 0.002), unit) for unit, (short, long) in times.items()
        )
        slowest = max(long for _, long in times.values())
        yield (
            f"{name}: worst time for ten times the text",
            f"{growth:.1f} times, on {unit!r}",
            "about 10",
        )
        yield f"{name}: slowest 190,000 characters", f"{slowest:.1f} s", ""
    short, long = (_seconds(_read_relisted, "page ", size) for size in (9_000, 90_000))
    yield (
        "A long entry, listed again and again: ten times the text",
        f"{long / short:.1f} times",
        "about 10",
    )


def _read_relisted(words: str) -> Answer:
    return read_answer(f"References\n1. PMID 1 {words}" + "\n2. PMID 1" * (len(words) // 10))


def _seconds(read: Callable[[str], object], unit: str, size: int) -> float:
    # timeit turns off the garbage collector, whose full passes only a long text would meet.
    text = unit * (size // len(unit))
    return min(timeit.repeat(lambda: read(text), timer=time.process_time, repeat=2, number=1))
