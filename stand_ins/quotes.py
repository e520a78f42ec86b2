"""Open papers, and the sentences of their bodies that doctors quoted as the evidence."""

import gzip
import json
import re

from clinical_evals.answers.answer import Answer
from clinical_evals.lookup.pubmed import pmc_articles
from clinical_evals.passages.choosing import with_passages
from clinical_evals.sources.source import Citation
from stand_ins.public_data import DATA, lines


def open_papers():
    with gzip.open(DATA / "trials/full_texts.jsonl.gz", "rt", encoding="utf-8") as file:
        xml = {row["pmcid"]: row["xml"] for row in map(json.loads, file)}
    return {
        pmcid: pmc_articles(f"<pmc-articleset>{article}</pmc-articleset>".encode())[pmcid]
        for pmcid, article in xml.items()
    }


def question(prompt):
    return "How does {intervention} compare with {comparator} for {outcome}?".format(**prompt)


def claim(prompt):
    return "With {intervention} against {comparator}, {outcome}: {label} [1].".format(**prompt)


def shown(paper, asked, answer):
    texts = {"real_text": paper.text, "full_text": paper.full_text}
    source = Citation(number=1, markers=("1",), status="verified", **texts)
    return with_passages(asked, Answer(text=answer, sources=(source,))).sources[0].real_text


def holds(text, quote):
    return re.sub(r"[\W_]", "", quote) in re.sub(r"[\W_]", "", text)


def quotes_reached(papers, answer=claim):
    """For each quote, whether a juror is shown it."""
    return [
        holds(shown(papers[p["pmcid"]], question(p), answer(p)), p["evidence"])
        for p in lines("trials/body_evidence.jsonl")
    ]
