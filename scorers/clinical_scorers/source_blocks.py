"""An answer's sources as judges read them."""

from collections.abc import Sequence

from clinical_evals.answers.answer import Answer
from clinical_evals.limits import CHARACTERS_OF_ALL_SOURCES, SOURCE_CHARACTERS
from clinical_evals.passages.choosing import METHOD
from clinical_evals.passages.paper import ELISION
from clinical_evals.sources.source import Citation

EXCERPTS = (
    f"A long text is shown in passages, in its own order, and {ELISION} marks where some is left "
    "out. What you do not see is unknown, not absent."
)
_UNREAD = "NOT READ, so it matches nothing and supports nothing"
_THEIRS = "from the user's own library"
_PASSAGE = "The system's own passage, not checked:"


def source_blocks(sources: Sequence[Citation]) -> list[tuple[str, str]]:
    """A block for each source. The system's passage gets its own, so it cannot pose as real."""
    blocks = []
    for source in sources:
        lines = {
            "Status": _status(source),
            "Marked in the answer as": "".join(f"[{marker}]" for marker in source.markers),
            "Cited as": source.as_cited(),
            "Real title": source.real_title,
            "Real text": source.real_text,
        }
        shown = "\n".join(f"{name}: {text}" for name, text in lines.items() if text)
        blocks.append((f"source-{source.number}", shown))
        if source.text:
            blocks.append((f"passage-for-source-{source.number}", f"{_PASSAGE}\n{source.text}"))
    return blocks


def _status(source: Citation) -> str | None:
    if not source.status:
        return None
    theirs = _THEIRS if source.from_library else None
    retracted = "RETRACTED" if source.retracted else None
    status = ", ".join(filter(None, [source.status, theirs, source.note, retracted]))
    return status if source.was_read else f"{status}. {_UNREAD}"


def specimen() -> Answer:
    """An answer that brings out every word that is put around sources, for a prompt hash."""
    read = Citation(
        number=1,
        markers=("1",),
        title="Title",
        pmid="1",
        text="Passage",
        status="verified",
        note="Note",
        retracted=True,
        from_library=True,
        real_title="Title",
        real_text="Text",
    )
    unread = Citation(number=2, markers=("2",), status="unverified")
    sound = read.model_copy(update={"number": 4, "markers": ("4",), "retracted": False})
    return Answer(text="Answer", sources=(read, unread, sound), dangling=("3",))


def budgets() -> str:
    """How much text is shown, which is as much a part of a prompt as its words."""
    return f"{SOURCE_CHARACTERS} of {CHARACTERS_OF_ALL_SOURCES}, chosen by method {METHOD}"
