"""What jurors are told about one answer, and what is settled without them."""

import dataclasses
import re
from typing import Any, Self

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.prompt import SHORTENED, Brief, hash_of_prompt
from clinical_evals.judging.replies import no_vote, read_yes_no, verdicts_shape
from clinical_evals.judging.verdicts import Criterion, Verdict, Vote
from clinical_evals.passages.choosing import with_passages
from clinical_evals.scoring.stored import Metadata, read_rubric
from clinical_evals.sources.citation import Citation
from clinical_scorers.arithmetic import FAITHFUL
from clinical_scorers.source_blocks import EXCERPTS, budgets, source_blocks, specimen

_INSTRUCTIONS = """\
You are a juror assessing an answer to a physician's question about one patient. Decide yes or no \
on each criterion at the end, taking each on its own. If a criterion asks for another reply \
format, keep its meaning but use the format given here.
Each source that the answer cites has its own block, and nothing else counts as a source. A match \
must come from one single source: never combine parts of several. With a yes on a match, list \
under "sources" the number of each source that makes that match by itself, and of no other."""
_REPLY = (
    "Reply with JSON only. Give one verdict for each criterion, with the reason first:\n"
    '{"verdicts": [{"id": "its id", "rationale": "one sentence", "met": true or false, '
    '"sources": [the numbers of the sources that match, or none]}]}'
)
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
    shape = verdicts_shape(rationale=str, met=bool, sources=list[int])

    question: str
    answer: Answer
    looked_up: bool

    def shortened(self, characters: int) -> Self:
        material = _material(self.question, with_passages(self.question, self.answer, characters))
        return dataclasses.replace(self, material=material, shortened_to=characters)

    def parse_verdict(self, entry: dict[str, Any], criterion: Criterion) -> Vote:
        """Where sources are looked up, a match stands only if it names one that was read."""
        vote = read_yes_no(entry)
        if not vote.met or criterion.id == FAITHFUL:
            return vote
        numbers = set(map(int, re.findall(r"\b\d{1,9}\b", str(entry.get("sources")))))
        named = [source for source in shown_sources(self.answer) if source.number in numbers]
        if not self.looked_up:
            return vote.model_copy(update={"sources": tuple(source.number for source in named)})
        if not named:
            return no_vote("it said yes to a match, and named no source of the answer's")
        if read := tuple(source.number for source in named if source.was_read):
            return vote.model_copy(update={"sources": read})
        reason = f"Counted as a no, since it names only sources that were not read. {vote.reason}"
        return Vote(met=False, reason=reason)


def jury_brief(question: str, answer: Answer, metadata: Metadata, looked_up: bool) -> Brief:
    """The brief on those of the five items that no rule settles."""
    wording = [_INSTRUCTIONS, _RESOLVED if looked_up else _AS_CITED]
    wording += [EXCERPTS, metadata["rubric_instructions"]]
    read = [str(source.number) for source in answer.sources if source.was_read]
    if not answer.sources:
        wording.append(_NO_SOURCES)
    elif looked_up and 0 < len(read) < len(answer.sources):
        wording.append(_MIXED.format(", ".join(read)))
    settled = {verdict.id for verdict in settled_by_rule(answer, metadata, looked_up)}
    return _JuryBrief(
        "\n\n".join(filter(None, wording)),
        _material(question, answer),
        [item for item in read_rubric(metadata) if item.id not in settled],
        _REPLY,
        question=question,
        answer=answer,
        looked_up=looked_up,
    )


def _material(question: str, answer: Answer) -> list[tuple[str, str]]:
    material = [("question", question), ("answer", answer.text)]
    if answer.dangling:
        # In a block, because a marker's label is the system's own text.
        material.append(("markers-without-a-source", ", ".join(answer.dangling)))
    return material + jurors_sources(answer)


def jurors_sources(answer: Answer) -> list[tuple[str, str]]:
    return source_blocks(shown_sources(answer))


def shown_sources(answer: Answer) -> list[Citation]:
    """The cited sources, and any invented entry of the reference list, however it is cited."""
    return [*answer.sources, *(entry for entry in answer.uncited if entry.is_invented)]


def settled_by_rule(answer: Answer, metadata: Metadata, looked_up: bool) -> list[Verdict]:
    """The match items, where no source can match. No juror can then be talked into a yes."""
    if not looked_up or answer.problem or any(source.was_read for source in answer.sources):
        return []
    reason = "None of the cited sources could be read" if answer.sources else "No source is cited"
    return [
        Verdict(**dict(item), met=False, rule=f"{reason}, so none can match.")
        for item in read_rubric(metadata)
        if item.id != FAITHFUL
    ]


def jury_hash(metadata: Metadata, looked_up: bool) -> str:
    """Hash whole briefs, so that no word that jurors get can be left out."""
    answers = specimen(), Answer(text="Answer")
    briefs = [jury_brief("Question", answer, metadata, looked_up) for answer in answers]
    items = [item.text for item in read_rubric(metadata)]
    return hash_of_prompt(*(brief.prefix for brief in briefs), *items, SHORTENED, budgets())
