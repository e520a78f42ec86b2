"""An answer's sources, each with the text that judges get of it."""

import re
from collections.abc import Sequence

from clinical_evals.answers.answer import Answer
from clinical_evals.limits import CHARACTERS_OF_ALL_SOURCES, SOURCE_CHARACTERS
from clinical_evals.passages.excerpt import excerpt
from clinical_evals.passages.sentences import split
from clinical_evals.sources.citation import Citation

METHOD = 1
"""Part of the jury's prompt hash. Raise it when other passages would be chosen."""

# "[2]", "[1, 4-6]" or "[cite: 2]"
_MARKER = re.compile(r"[\[【]\^?([^\[\]【】]{1,80})[\]】]")
_LONGEST_QUERY = 4000


def with_passages(question: str, answer: Answer, budget: int = CHARACTERS_OF_ALL_SOURCES) -> Answer:
    """Cut the sources' real texts, and the system's own passages, to what judges are shown.

    Abstracts are served first. What is left goes in equal parts to the rest of each source.
    """
    sources = answer.sources
    abstracts = [min(len(s.real_text or ""), SOURCE_CHARACTERS) for s in sources]
    wholes = [min(len(_whole(s)), SOURCE_CHARACTERS) for s in sources]
    for_abstracts = _equal_parts(abstracts, budget)
    rests = [whole - abstract for whole, abstract in zip(wholes, abstracts, strict=True)]
    rests += [min(len(s.text or ""), SOURCE_CHARACTERS) for s in sources]
    for_rests = _equal_parts(rests, budget - sum(for_abstracts))
    said = [(text, _labels(text)) for line in answer.text.splitlines() for text in split(line)]

    def cut(n: int, source: Citation) -> Citation:
        queries = [question, _citing(source, said)]
        room = for_abstracts[n] + for_rests[n]
        real = excerpt(source.real_text or "", _body(source), queries, room)
        own = excerpt("", source.text or "", queries, for_rests[len(sources) + n])
        texts = {"real_text": real or None, "full_text": None, "text": own or None}
        return source.model_copy(update=texts)

    return answer.model_copy(update={"sources": tuple(map(cut, range(len(sources)), sources))})


def _body(source: Citation) -> str:
    """Of a work that is not the one cited, the abstract is enough to show that."""
    return (source.full_text or "") if source.status == "verified" else ""


def _whole(source: Citation) -> str:
    return "\n\n".join(filter(None, [source.real_text, _body(source)]))


def _equal_parts(wanted: Sequence[int], budget: int) -> list[int]:
    """What each gets when all get the same, and those that want less leave it to the others."""
    most, left = max(wanted, default=0), budget
    for served, size in enumerate(sorted(wanted)):
        if size > (part := left // (len(wanted) - served)):
            most = part
            break
        left -= size
    return [min(size, most) for size in wanted]


def _labels(sentence: str) -> set[str]:
    labels = set()
    for inside in _MARKER.findall(sentence):
        labels |= {inside, *re.findall(r"\d+", inside)}
        for first, last in re.findall(r"\b(\d{1,3}) ?[-–] ?(\d{1,3})\b", inside):
            labels |= set(map(str, range(int(first), int(last))))
    return labels


def _citing(source: Citation, said: Sequence[tuple[str, set[str]]]) -> str:
    """The answer's sentences that cite the source or, if none can be told, its opening."""
    names = source.identifiers().values()
    citing = [
        text
        for text, labels in said
        if labels.intersection(source.markers) or any(name in text for name in names)
        if text not in (source.reference or "")
    ]
    return " ".join(citing or [text for text, _ in said])[:_LONGEST_QUERY]
