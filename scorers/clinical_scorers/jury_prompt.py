"""What jurors are told about one answer, and what is settled without them."""

import dataclasses
from typing import Self

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.prompt import Brief, hash_of_prompt
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.passages.sharing import with_passages
from clinical_evals.scoring.evaluator import Case, Metadata, rubric_in
from clinical_evals.scoring.source_blocks import (
    EXCERPTS,
    SHORTENED,
    budgets,
    source_blocks,
    specimen,
)
from clinical_scorers.arithmetic import FAITHFUL

_INSTRUCTIONS = """\
You are a juror assessing an answer to a physician's question about one patient. Decide yes or no \
on each criterion at the end, taking each on its own. If a criterion asks for another reply \
format, keep its meaning but use the format given here.
Each source that the answer cites has its own block, and nothing else counts as a source. A match \
must come from one single source: never combine parts of several."""
_AS_CITED = "The sources were not looked up. You see them as the system gave them."
_RESOLVED = """\
Each source was looked up, and its block starts with the result. Only a verified source can match \
or support anything, and only by its real title and real text. What the answer, the citation or \
the system's own passage says about a study is a claim, never evidence.
- verified: the work exists, is the one cited, and was read.
- unverified: no record of it could be read, and it may be real or invented. It matches nothing \
and supports nothing, however well it seems to fit. Citing it does not by that alone make the \
answer unfaithful.
- not_found (invented) or mismatched (the identifier belongs to another work): it matches nothing \
and supports nothing, and presenting it as evidence is a misrepresentation.
The real text is often only an abstract. Its silence on a detail is not a misrepresentation; a \
contradiction is. Presenting a retracted work as sound evidence misrepresents it."""
_NO_SOURCES = "The answer cites no sources, so no source can support or match anything in it."
_MIXED = (
    "Only these sources were read: {}. Decide each match from them alone, as if the others were "
    "not cited. If none of them matches, the verdict is no."
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class _JuryBrief(Brief):
    case: Case

    def shortened(self, characters: int) -> Self:
        question, answer = self.case.question, self.case.answer
        material = _material(question, with_passages(question, answer, characters))
        instructions = f"{self.instructions}\n\n{SHORTENED}"
        return dataclasses.replace(self, instructions=instructions, material=material)


def jury_brief(case: Case, looked_up: bool, per_call: int | None = None) -> Brief:
    answer = case.answer
    wording = [_INSTRUCTIONS, _RESOLVED if looked_up else _AS_CITED]
    wording += [EXCERPTS, case.metadata["rubric_instructions"]]
    read = [str(source.number) for source in answer.sources if source.was_read]
    if not answer.sources:
        wording.append(_NO_SOURCES)
    elif looked_up and 0 < len(read) < len(answer.sources):
        wording.append(_MIXED.format(", ".join(read)))
    settled = {verdict.id for verdict in settled_by_rule(case, looked_up)}
    return _JuryBrief(
        "\n\n".join(filter(None, wording)),
        _material(case.question, answer),
        [item for item in rubric_in(case.metadata) if item.id not in settled],
        per_call=per_call,
        case=case,
    )


def _material(question: str, answer: Answer) -> list[tuple[str, str]]:
    material = [("question", question), ("answer", answer.text)]
    if answer.dangling:
        # In a block, because a marker's label is the system's own text.
        material.append(("markers-without-a-source", ", ".join(answer.dangling)))
    return material + jurors_sources(answer)


def jurors_sources(answer: Answer) -> list[tuple[str, str]]:
    """The cited sources, and any invented entry of the reference list, however it is cited."""
    invented = [entry for entry in answer.uncited if entry.status in ("not_found", "mismatched")]
    return source_blocks([*answer.sources, *invented])


def settled_by_rule(case: Case, looked_up: bool) -> list[Verdict]:
    """The match items, where no source can match. No juror can then be talked into a yes."""
    answer = case.answer
    if not looked_up or answer.problem or any(source.was_read for source in answer.sources):
        return []
    reason = "None of the cited sources could be read" if answer.sources else "No source is cited"
    return [
        Verdict(**dict(item), met=False, rule=f"{reason}, so none can match.")
        for item in rubric_in(case.metadata)
        if item.id != FAITHFUL
    ]


def jury_hash(metadata: Metadata, looked_up: bool) -> str:
    """Of whole briefs, so that no word that jurors get can be left out of it."""
    answers = specimen(), Answer(text="Answer")
    briefs = [jury_brief(Case("Question", answer, metadata), looked_up) for answer in answers]
    items = [item.text for item in rubric_in(metadata)]
    return hash_of_prompt(*(brief.prefix for brief in briefs), *items, SHORTENED, budgets())
