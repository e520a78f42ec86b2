"""A score's explanation, in the Markdown that Inspect's viewer shows."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.verdicts import Verdict, Vote
from clinical_evals.sources.source import Citation

# The viewer escapes <, > and & itself, and after a backslash they would show as "&gt;".
_MARKDOWN = re.compile(r"[\\`*_\[\]#|~$!]")
_PASSAGE_PREVIEW = 400


class Outcome(NamedTuple):
    """What the verdicts on one answer mean."""

    values: Mapping[str, float | None]
    """The score's keys, with None for what is not known."""
    graded: bool
    """Whether nothing that matters is left to ask."""
    label: str
    sections: Mapping[str, Iterable[str]]
    """Headed lists for the explanation, worst first."""
    lead: str = ""


def explain(label: str, remark: str, outcome: Outcome, answer: Answer) -> str:
    parts = [f"**{escape_markdown(label[:1].upper() + label[1:])}**{remark}", outcome.lead]
    removed = {"Taken out before grading": map(escape_markdown, answer.removed)}
    for heading, lines in {**outcome.sections, **removed}.items():
        if listed := "\n".join(f"- {line}" for line in lines):
            parts.append(f"#### {heading}\n\n{listed}")
    return "\n\n".join(filter(None, parts))


def with_reasons(heading: str, verdict: Verdict, votes: Iterable[Vote] = ()) -> str:
    """A list entry with each judge's reason beneath it."""
    lines = [heading]
    if verdict.correction:
        lines.append(f"  - **{escape_markdown(verdict.main_reason())}**")
    for vote in votes or verdict.votes:
        said = {True: "yes", False: "no", None: "failed"}[vote.met]
        judge = vote.judge + (f" (in place of {vote.in_place_of})" if vote.in_place_of else "")
        is_named = verdict.votes[1:] or verdict.correction or vote.in_place_of
        who = f"{escape_markdown(judge)}, {said}: " if is_named else ""
        cut = f" (Read {vote.shortened_to:,} characters of sources.)" if vote.shortened_to else ""
        named = f" Names source {', '.join(map(str, vote.sources))}." if vote.sources else ""
        lines.append(f"  - {who}*{escape_markdown(vote.reason) or 'No reason given.'}*{named}{cut}")
    return "\n".join(lines)


def source_entry(source: Citation) -> str:
    lines = [f"**\\[{source.number}\\]** {escape_markdown(source.as_cited())}"]
    if source.status:
        retracted = ", retracted" if source.retracted else ""
        status = f"**{source.status.replace('_', ' ')}{retracted}**"
        if source.from_library:
            status += ", from your library"
        lines.append(f"{status}: {escape_markdown(source.note)}" if source.note else status)
    if source.real_title:
        lines.append(f"Real title: {escape_markdown(source.real_title)}")
    if source.text:
        more = "… *(the rest is in the metadata)*" if len(source.text) > _PASSAGE_PREVIEW else ""
        passage = escape_markdown(source.text[:_PASSAGE_PREVIEW])
        lines.append(f"The system's own passage: {passage}{more}")
    return "\n  - ".join(lines)


def escape_markdown(text: str) -> str:
    """Make text stay text in Markdown."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))
