"""A score's explanation, as Markdown that reads well in the viewer."""

import re
from collections.abc import Iterable

from clinical_evals.answers.citation import Citation
from clinical_evals.judging.verdicts import Verdict, Vote
from clinical_evals.scoring.description import Outcome

# The viewer escapes <, > and & itself, and after a backslash they would show as "&gt;".
_MARKDOWN = re.compile(r"[\\`*_\[\]#|~$!]")
_SOURCE_PREVIEW = 400


def explanation(label: str, why: str, outcome: Outcome) -> str:
    parts = [f"**{escaped(label[:1].upper() + label[1:])}**{why}", outcome.lead]
    for heading, lines in outcome.sections.items():
        if listed := "\n".join(f"- {line}" for line in lines):
            parts.append(f"#### {heading}\n\n{listed}")
    return "\n\n".join(filter(None, parts))


def escaped(text: str) -> str:
    """Text that stays text in Markdown."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def with_reasons(heading: str, verdict: Verdict, votes: Iterable[Vote] = ()) -> str:
    """A list entry with each judge's reason beneath it."""
    lines = [heading]
    for vote in votes or verdict.votes:
        said = {True: "yes", False: "no", None: "failed"}[vote.met]
        who = f"{escaped(vote.judge)}, {said}: " if len(verdict.votes) > 1 else ""
        cut = f" (Read {vote.shortened_to:,} characters of sources.)" if vote.shortened_to else ""
        lines.append(f"  - {who}*{escaped(vote.reason) or 'No reason given.'}*{cut}")
    return "\n".join(lines)


def source_entry(source: Citation) -> str:
    lines = [f"**\\[{source.number}\\]** {escaped(source.as_cited())}"]
    if source.status:
        retracted = ", retracted" if source.retracted else ""
        status = f"**{source.status.replace('_', ' ')}{retracted}**"
        if source.from_library:
            status += ", from your library"
        lines.append(f"{status}: {escaped(source.note)}" if source.note else status)
    texts = {
        "Real title": source.real_title,
        "Real text": source.real_text,
        "The system's own passage": source.text,
    }
    for name, text in texts.items():
        if text:
            more = "… *(the rest is in the metadata)*" if len(text) > _SOURCE_PREVIEW else ""
            lines.append(f"{name}: {escaped(text[:_SOURCE_PREVIEW])}{more}")
    return "\n  - ".join(lines)
