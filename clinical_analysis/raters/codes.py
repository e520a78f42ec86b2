"""The code that ties a review sheet's row to its run, answer and item.

Filled-in sheets depend on it. So it is made here from named fields, and from no text that is
written for judges or readers. Retrying or regrading a run keeps its codes.
"""

from collections.abc import Iterable
from typing import NamedTuple

from inspect_ai.log import EvalSpec

from clinical_analysis.runs.reading import first_task_id
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.answers.answer import Answer
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.records import fingerprint
from clinical_evals.sources.citation import Citation

_PREFIXES = {"pmid": "PMID ", "pmcid": "", "doi": "doi:", "nct": "", "url": ""}


class Item(NamedTuple):
    """One rubric item of one system's answer."""

    system: str
    result: Result
    verdict: Verdict


def items_by_code(runs: Iterable[Run]) -> dict[str, Item]:
    return {
        code: Item(run.system, result, verdict)
        for run in runs
        for result in run.results
        for code, verdict in coded_verdicts(run, result).items()
    }


def coded_verdicts(run: Run, result: Result) -> dict[str, Verdict]:
    grading = result.main.grading
    return {
        item_code(run.header.eval, result.id, result.epoch, grading.answer, verdict): verdict
        for verdict in grading.verdicts
    }


def item_code(spec: EvalSpec, question: str, epoch: int, answer: Answer, verdict: Verdict) -> str:
    text = answer.text
    # Only a weighted rubric's codes cover the sources that the text does not spell out.
    attached = [_line(s) for s in answer.sources if not s.in_text and verdict.points is not None]
    if attached:
        text = "\n".join([text, "", "Sources:", *attached])
    return f"v1-{fingerprint(first_task_id(spec), question, epoch, text, verdict.id)[:12]}"


def _line(source: Citation) -> str:
    """A frozen copy of how a source was shown to judges when the codes were defined."""
    name = source.reference or source.title or ""
    ids = [(prefix, getattr(source, field)) for field, prefix in _PREFIXES.items()]
    words = " ".join([name, *(prefix + id for prefix, id in ids if id and id not in name)]).split()
    return f"[{source.number}] {' '.join(words) or '(no title or identifier)'}"
