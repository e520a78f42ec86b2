"""Tidy CSV for a user's own statistics."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from clinical_analysis.logs.results import Result, Run
from clinical_analysis.logs.runs import Location, read_runs
from clinical_analysis.output.files import write_csv
from clinical_evals.answers.citation import Citation
from clinical_evals.answers.identifiers import in_url
from clinical_evals.answers.source import Source
from clinical_evals.errors import InputError, some
from clinical_evals.tasks.provenance import is_whole
from clinical_scorers.citations import source_support

_Row = dict[str, object]

_OF_A_SOURCE = (
    *("title", "pmid", "pmcid", "doi", "nct", "url", "reference", "text"),
    *("status", "note", "retracted", "from_library", "real_title", "real_text"),
)


def export(
    logs: Iterable[Location],
    output: Location,
    *,
    rows: Literal["question", "verdict", "source"] = "question",
) -> bool:
    """Write a row for each answer, judge's verdict or source. True if nothing is ungraded."""
    kinds = {"question": _question_rows, "verdict": _verdict_rows, "source": _source_rows}
    if rows not in kinds:
        raise InputError(f"rows is {rows!r}. Choose from {some(kinds)}.")
    runs = read_runs([logs] if isinstance(logs, str | Path) else logs)
    table = [
        (about_run | {"question_id": result.id, "epoch": result.epoch} | row, result.columns)
        for run in runs
        if (about_run := _about(run, runs))
        for result in run.results
        for row in kinds[rows](result)
    ]
    # Only sources can be lacking altogether, and their file still needs its header.
    sourceless = [*_about(runs[0], runs), "question_id", "epoch", *_source_row(Citation(), "")]
    ours = list(dict.fromkeys(name for row, _ in table for name in row)) or sourceless
    extra = list(dict.fromkeys(name for _, columns in table for name in columns))
    header = [*ours, *(f"column.{name}" if name in ours else name for name in extra)]
    lines = (
        [*(_cell(row.get(name)) for name in ours), *map(columns.get, extra)]
        for row, columns in table
    )
    write_csv(output, [header, *lines])
    return all(run.is_complete for run in runs)


def _about(run: Run, runs: Sequence[Run]) -> _Row:
    spec, system, settings = run.header.eval, run.system, run.settings()
    namesakes = (other for other in runs if other is not run and other.system == system)
    # A trial has a leaderboard of its own, but here its rows would pass for the full run's.
    if not is_whole(spec) and any(other.settings() == settings for other in namesakes):
        system += f" ({len(run.asked)} of {spec.dataset.samples})"
    return {"system": system, **settings, "log": Path(run.header.location).name}


def _question_rows(result: Result) -> Iterator[_Row]:
    row: _Row = {"question": result.question}
    for scorer, scored in result.scores.items():
        prefix = "" if scored is result.main else f"{scorer}_"
        row |= {prefix + key: value for key, value in scored.values.items()}
    problem = "" if result.main.values["graded"] == 1 else result.main.grading.why_ungraded()
    yield row | {"problem": problem, "answer": result.answer}


def _verdict_rows(result: Result) -> Iterator[_Row]:
    for scorer, scored in result.scores.items():
        for verdict in scored.grading.verdicts:
            item: _Row = {
                "scorer": scorer,
                "item_id": verdict.id,
                "criterion": verdict.text,
                "points": verdict.points,
                "panel_met": verdict.met,
            }
            for vote in verdict.votes:
                yield item | {"judge": vote.judge, "met": vote.met, "reason": vote.reason}
            if not verdict.votes:
                yield item | {"judge": None, "met": None, "reason": scored.grading.answer.problem}


def _source_rows(result: Result) -> Iterator[_Row]:
    checked = result.having("supported_share")
    supports = source_support(checked.grading) if checked else {}
    cited = (checked or result.main).grading.answer.sources
    for source in result.sources:
        if source in cited:
            yield _source_row(source, "cited", supports.get(source.number))
        else:
            yield _source_row(source, "listed")
    for given in result.attached:
        if not any(_is_same_work(given, source) for source in result.sources):
            yield _source_row(Citation(**given.model_dump()), "attached")


def _source_row(source: Citation, use: str, supports: bool | None = None) -> _Row:
    fields = {name: getattr(source, name) for name in _OF_A_SOURCE}
    if not source.status:
        fields |= {"retracted": None, "from_library": None}  # it was not looked up
    return {"use": use, "number": source.number or None, **fields, "supports": supports}


def _is_same_work(given: Source, source: Citation) -> bool:
    if ids := given.identifiers() | (in_url(given.url) if given.url else {}):
        return bool(ids.items() & source.identifiers().items())
    return given.title == source.title if given.title else str(given.text) in (source.text or "")


def _cell(value: object) -> object:
    if isinstance(value, bool | float):
        return None if math.isnan(value) else int(value) if value == int(value) else value
    return value
