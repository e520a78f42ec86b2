"""An answer's sources as judges read them."""

from collections.abc import Sequence

from clinical_evals.citation import Citation
from clinical_evals.limits import within_budget


def source_blocks(sources: Sequence[Citation]) -> list[tuple[str, str]]:
    """A block for each source. The system's passage gets its own, so it cannot pose as real."""
    blocks = []
    for source in sources:
        status = source.status and ", ".join(
            filter(None, [source.status, source.note, "RETRACTED" if source.retracted else None])
        )
        lines = {
            "Status": status,
            "Marked in the answer as": "".join(f"[{marker}]" for marker in source.markers),
            "Cited as": source.as_cited(),
            "Real title": source.real_title,
            "Real text": source.real_text,
        }
        shown = "\n".join(f"{name}: {text}" for name, text in lines.items() if text)
        blocks.append((f"source-{source.number}", shown))
        if source.text:
            passage = f"The system's own passage, not checked:\n{within_budget(source.text)}"
            blocks.append((f"passage-for-source-{source.number}", passage))
    return blocks
