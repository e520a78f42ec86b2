"""From values and verdicts to an Inspect Score that reads well in the viewer."""

import math
import re
from collections.abc import Iterable, Mapping

from inspect_ai.scorer import Score
from inspect_ai.solver import TaskState

from clinical_evals.citation import Citation
from clinical_evals.undocumented.scrubbing import scrub_keys
from clinical_scorers.judging.verdicts import Grading, Verdict, Vote

_MARKDOWN = re.compile(r"[\\`*_\[\]<>#|~$&!]")
_SOURCE_PREVIEW = 400


def make_score(
    state: TaskState,
    grading: Grading,
    values: Mapping[str, float | None],
    *,
    graded: bool,
    label: str,
    sections: Mapping[str, Iterable[str]],
    lead: str = "",
) -> Score:
    """`values` has None for what is not known. `sections` are headed lists, worst first."""
    scrub_keys()
    answered = bool(grading.answer.text)
    if not answered:
        values, sections, label = dict.fromkeys(values), {}, "unanswered"
    elif not graded:
        label = f"ungraded: {label}" if label else "ungraded"
    label += ", cut off" * grading.answer.cut_off
    values = {**values, "answered": answered, "graded": graded if answered else None}
    why = "" if graded and answered else f": {escaped(grading.why_ungraded())}"
    parts = [f"**{escaped(label[:1].upper() + label[1:])}**{why}", lead]
    for heading, lines in sections.items():
        if listed := "\n".join(f"- {line}" for line in lines):
            parts.append(f"#### {heading}\n\n{listed}")
    metadata = grading.model_dump(mode="json")
    shown = next((m for m in reversed(state.messages) if m.role == "assistant"), None)
    if shown and answered:
        # This makes the viewer put the explanation in a sidebar beside the answer.
        metadata["scanner_references"] = [{"type": "message", "id": shown.id, "cite": "[M1]"}]
        parts[0] += " [M1]"
    return Score(
        value={key: _number(value) for key, value in values.items()},
        answer=label,
        explanation="\n\n".join(filter(None, parts)),
        metadata=metadata,
    )


def escaped(text: str) -> str:
    """Text that stays text in Markdown."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def with_reasons(heading: str, verdict: Verdict, votes: Iterable[Vote] = ()) -> str:
    """A list entry with each judge's reason beneath it."""
    lines = [heading]
    for vote in votes or verdict.votes:
        said = {True: "yes", False: "no", None: "failed"}[vote.met]
        who = f"{escaped(vote.judge)}, {said}: " if len(verdict.votes) > 1 else ""
        lines.append(f"  - {who}*{escaped(vote.reason) or 'No reason given.'}*")
    return "\n".join(lines)


def source_entry(source: Citation) -> str:
    lines = [f"**\\[{source.number}\\]** {escaped(source.as_cited())}"]
    if source.status:
        status = f"**{source.status.replace('_', ' ')}{', retracted' * source.retracted}**"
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


def _number(value: float | None) -> float:
    # The viewer does not round.
    return math.nan if value is None else int(value) if value == int(value) else round(value, 2)
