"""How often a right reference is accused and a swapped one caught; the corpus search's recall."""

import json
import os
import statistics
from pathlib import Path

import anyio

from benchmarks.processes import Rows
from clinical_evals import paper_search
from stand_ins.public_data import DATA, lines
from stand_ins.references import TITLED, UNTITLED, accused, swapped, trial_papers
from stand_ins.registries import Registries


def measure(scratch: Path) -> Rows:
    papers = trial_papers()
    by_pmid = {paper["pmid"]: paper for paper in papers}
    similar = paper_search(DATA / "trials/abstracts.jsonl", results=2)
    nearest = [
        (
            paper,
            next(
                by_pmid[s.pmid]
                for s in anyio.run(similar, paper["title"])
                if s.pmid != paper["pmid"]
            ),
        )
        for paper in papers
    ]
    with Registries() as registries:
        registries.add(*papers)
        os.environ.update(registries.environment)
        for name, style in (TITLED | UNTITLED).items():
            share = accused(style, [(paper, paper) for paper in papers])
            yield f"Falsely accused: {name}", f"{share:.1%}", "under 1%"
        for name, style in TITLED.items():
            caught = (
                f"{accused(style, swapped(papers)):.1%} (same topic: {accused(style, nearest):.1%})"
            )
            yield f"Swaps caught: {name}", caught, "over 95%"

    everything = {p["pmid"]: p for p in lines("trials/medevidence_abstracts.jsonl")} | by_pmid
    (corpus := scratch / "corpus.json").write_text(json.dumps(list(everything.values())))
    search, recalls = paper_search(corpus, results=5), []
    for question in lines("trials/medevidence_questions.jsonl"):
        hits = {source.pmid for source in anyio.run(search, question["question"])}
        recalls.append(len(hits & set(question["pmids"])) / len(set(question["pmids"])))
    yield (
        f"Recall at 5, {len(recalls)} questions, {len(everything)} abstracts",
        f"{statistics.fmean(recalls):.3f}",
        "",
    )
