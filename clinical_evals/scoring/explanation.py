"""A score's explanation, as Markdown that reads well in the viewer."""

import re
from collections.abc import Iterable

from clinical_evals.judging.verdicts import Verdict, Vote
from clinical_evals.scoring.evaluator import Outcome
from clinical_evals.sources.citation import Citation

# The viewer escapes <, > and & itself, and after a backslash they would show as "&gt;".
_MARKDOWN = re.compile(r"[\\`*_\[\]#|~$!]")
_PASSAGE_PREVIEW = 400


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
    if verdict.correction:
        lines.append(f"  - **{escaped(verdict.main_reason())}**")
    for vote in votes or verdict.votes:
        said = {True: "yes", False: "no", None: "failed"}[vote.met]
        judge = vote.judge + (f" (in place of {vote.in_place_of})" if vote.in_place_of else "")
        is_named = verdict.votes[1:] or verdict.correction or vote.in_place_of
        who = f"{escaped(judge)}, {said}: " if is_named else ""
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
    if source.real_title:
        lines.append(f"Real title: {escaped(source.real_title)}")
    if source.text:
        more = "… *(the rest is in the metadata)*" if len(source.text) > _PASSAGE_PREVIEW else ""
        lines.append(f"The system's own passage: {escaped(source.text[:_PASSAGE_PREVIEW])}{more}")
    return "\n  - ".join(lines)
