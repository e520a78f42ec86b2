"""How often the sentence that doctors quoted reaches a juror, and what the judges are sent."""

import random
import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from benchmarks.processes import Rows
from clinical_evals.answers.answer import Answer
from clinical_evals.judging.prompt import Brief, criteria_text
from clinical_evals.limits import SOURCE_CHARACTERS
from clinical_evals.passages.choosing import with_passages
from clinical_evals.sources.source import Citation
from clinical_scorers.citations_prompt import statement_briefs
from clinical_scorers.jury import jury_brief
from precision_evidence_task.dataset import load_questions
from stand_ins.public_data import lines
from stand_ins.quotes import claim, open_papers, question, quotes_reached

_QUESTIONS, _JURORS, _PAPERS = 209, 3, 5
_ANSWER_CHARACTERS = 4500
# What the citation check sent for the same cases at ed9fb04, which left unmarked sentences out.
_FOR_MARKED = 9_310_482

_Case = tuple[str, Answer, Sequence[Citation]]
"""A question, its answer, and that answer's sources with all their text."""


def measure(scratch: Path) -> Rows:
    papers = open_papers()
    reached = statistics.fmean(quotes_reached(papers))
    yield f"Quotes within {SOURCE_CHARACTERS:,} characters", f"{reached:.1%}", "at least 80%"
    unaided = statistics.fmean(quotes_reached(papers, lambda prompt: "See [1]."))
    yield "The same, by the question alone", f"{unaided:.1%}", ""

    cases = list(_cases(_QUESTIONS, _ANSWER_CHARACTERS))
    metadata = load_questions("sample", None).samples[0].metadata or {}
    briefs = (jury_brief(asked, answer, metadata, looked_up=True) for asked, answer, _ in cases)
    jury = _JURORS * _characters(briefs)
    yield "Characters to the jury, five open papers an answer", f"{jury / 1e6:.1f}M", ""
    sent = _sent_to_the_check(cases)
    yield "Characters to the citation check", f"{sent / 1e6:.1f}M", ""
    yield "The same, against marked sentences only", f"{sent / _FOR_MARKED:.2f}", "at most 1.3"
    long, longer = (_sent_to_the_check(_cases(5, n)) for n in (20_000, 80_000))
    yield "Characters for an answer 4 times as long", f"{longer / long:.1f} times", "about 4"


def _cases(count: int, characters: int) -> Iterator[_Case]:
    """Answers in which every sentence is a doctor's finding, and cites one of five papers."""
    chance, papers = random.Random(0), list(open_papers().values())
    prompts = lines("trials/body_evidence.jsonl")
    for prompt in chance.choices(prompts, k=count):
        sources = tuple(
            Citation(
                number=number,
                markers=(str(number),),
                title=paper.title,
                pmid=paper.pmid,
                status="verified",
                real_title=paper.title,
                real_text=paper.text,
                full_text=paper.full_text,
            )
            for number, paper in enumerate(chance.sample(papers, _PAPERS), 1)
        )
        sentences = [claim(prompt)]
        while sum(map(len, sentences)) < characters:
            marker = f"[{len(sentences) % _PAPERS + 1}]"
            sentences.append(claim(chance.choice(prompts)).replace("[1]", marker))
        answer = with_passages(question(prompt), Answer(text=" ".join(sentences), sources=sources))
        yield question(prompt), answer, sources


def _sent_to_the_check(cases: Iterable[_Case]) -> int:
    return _characters(brief for case in cases for brief in statement_briefs(*case)[1])


def _characters(briefs: Iterable[Brief]) -> int:
    return sum(len(brief.prefix) + len(criteria_text(brief.criteria)) for brief in briefs)
