"""The code that ties a review sheet's row to its run, answer and item.

Filled-in sheets depend on it. So it is made here from named fields, and from no text that is
written for judges or readers. Retrying or regrading a run keeps its codes.
"""

from collections.abc import Iterable
from typing import NamedTuple

from clinical_analysis.logs.results import Result, Run
from clinical_evals.answers.citation import Citation
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.records import fingerprint

_PREFIXES = {"pmid": "PMID ", "pmcid": "", "doi": "doi:", "nct": "", "url": ""}


class Item(NamedTuple):
    result: Result
    verdict: Verdict


def items_by_code(runs: Iterable[Run]) -> dict[str, Item]:
    return {
        item_code(run, result, verdict): Item(result, verdict)
        for run in runs
        for result in run.results
        for verdict in result.main.grading.verdicts
    }


def item_code(run: Run, result: Result, verdict: Verdict) -> str:
    answer = result.main.grading.answer
    text = answer.text
    # Only a weighted rubric's codes cover the sources that the text does not spell out.
    attached = [_line(s) for s in answer.sources if not s.in_text and verdict.points is not None]
    if attached:
        text = "\n".join([text, "", "Sources:", *attached])
    content = run.header.eval.task_id, result.id, result.epoch, text, verdict.id
    return f"v1-{fingerprint(*content)[:12]}"


def _line(source: Citation) -> str:
    name = source.reference or source.title or ""
    ids = [(prefix, getattr(source, field)) for field, prefix in _PREFIXES.items()]
    words = " ".join([name, *(prefix + id for prefix, id in ids if id and id not in name)]).split()
    return f"[{source.number}] {' '.join(words) or '(no title or identifier)'}"
