"""How often the sentence that doctors quoted reaches a juror, and what a full jury is sent."""

import random
import statistics
from pathlib import Path

from benchmarks.processes import Rows
from clinical_evals.answers.answer import Answer
from clinical_evals.answers.citation import Citation
from clinical_evals.judging.prompt import criteria_text
from clinical_evals.limits import SOURCE_CHARACTERS
from clinical_evals.passages.sharing import with_passages
from clinical_evals.scoring.evaluator import Case
from clinical_scorers.jury import Jury
from precision_evidence_task.dataset import load_questions
from stand_ins.public_data import lines
from stand_ins.quotes import claim, open_papers, question, quotes_reached

_QUESTIONS, _JURORS, _PAPERS = 209, 3, 5


def measure(scratch: Path) -> Rows:
    papers = open_papers()
    reached = statistics.fmean(quotes_reached(papers))
    yield f"Quotes within {SOURCE_CHARACTERS:,} characters", f"{reached:.1%}", "at least 80%"
    unaided = statistics.fmean(quotes_reached(papers, lambda prompt: "See [1]."))
    yield "The same, by the question alone", f"{unaided:.1%}", ""

    chance, characters = random.Random(0), 0
    metadata = load_questions("sample", None).samples[0].metadata or {}
    for prompt in chance.choices(lines("trials/body_evidence.jsonl"), k=_QUESTIONS):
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
            for number, paper in enumerate(chance.sample(list(papers.values()), _PAPERS), 1)
        )
        answer = Answer(text=claim(prompt).ljust(4500), sources=sources)
        case = Case(question(prompt), with_passages(question(prompt), answer), metadata)
        brief = Jury(evidence="resolved").request(case).briefs[0]
        characters += _JURORS * (len(brief.prefix) + len(criteria_text(brief.criteria)))
    yield "Characters to the jury, five open papers an answer", f"{characters / 1e6:.1f}M", ""
