"""Tidy CSV for a user's own statistics."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, get_args

from clinical_analysis.output.files import OutputFile, write_csv
from clinical_analysis.render.publishing import stamp
from clinical_analysis.results.losses import KnownEvidence, known_evidence, missed_by
from clinical_analysis.runs.reading import Location, read_runs
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import read_prices
from clinical_evals.judging.verdicts import Verdict, Vote
from clinical_evals.problems import InputError, join_truncated
from clinical_evals.scoring.stored import Grading
from clinical_evals.sources.source import Citation
from clinical_evals.tasks.provenance import is_whole
from clinical_scorers.citations import source_support

Rows = Literal["question", "verdict", "source", "statement"]
_Cells = dict[str, object]

_OF_A_VOTE = ("judge", "met", "reason", "in_place_of")
_OF_A_SOURCE = (
    *("title", "pmid", "pmcid", "doi", "nct", "url", "reference", "text"),
    *("status", "note", "retracted", "from_library", "real_title", "real_text"),
)


def export(
    logs: Iterable[Location],
    output: Location,
    *,
    rows: Rows = "question",
    model_cost_config: Location | None = None,
) -> bool:
    """Write a row for each answer, verdict, source or statement. True if nothing is ungraded."""
    if rows not in get_args(Rows):
        raise InputError(f"rows is {rows!r}. Choose from {join_truncated(get_args(Rows))}.")
    file = OutputFile(output, "export")
    if file.path.suffix.lower() == ".xlsx":
        raise InputError(f"{output}: an export is CSV, which Excel opens. End its name in .csv.")
    runs = read_runs(logs, read_prices(model_cost_config))
    with file.writing() as draft:
        write_rows(runs, draft, rows)
    return all(run.is_complete for run in runs)


def write_rows(runs: Sequence[Run], output: Path, rows: Rows) -> None:
    """Write the runs as CSV, with the user's own columns last."""
    makers = {"verdict": _verdict_rows, "source": _source_rows, "statement": _statement_rows}
    table = []
    for run in runs:
        about_run = _about(run, runs)
        evidence = known_evidence(run, runs) if rows == "question" else None
        for result in run.results:
            place = about_run | {"question_id": result.id, "epoch": result.epoch}
            own = makers[rows](result) if rows in makers else [_question(run, result, evidence)]
            for cells in own:
                is_item = cells.get("scorer") == run.measure.scorer_name
                of_item = result.item_columns.get(str(cells["item_id"]), {}) if is_item else {}
                table.append((place | cells, {**result.columns, **of_item}))
    ours = list(dict.fromkeys(name for cells, _ in table for name in cells))
    if not ours:  # only sources and statements can be lacking altogether
        no_statement = _statement(Verdict(id="", text="", met=None), result.main.grading)
        ours = [*place, *(_source(Citation(), "") if rows == "source" else no_statement)]
    extra = list(dict.fromkeys(name for _, columns in table for name in columns))
    header = [*ours, *(f"column.{name}" if name in ours else name for name in extra)]
    lines = (
        [*(_cell(cells.get(name)) for name in ours), *map(columns.get, extra)]
        for cells, columns in table
    )
    write_csv(output, [header, *lines])


def _about(run: Run, runs: Sequence[Run]) -> _Cells:
    spec, system, settings = run.header.eval, run.system, run.settings()
    namesakes = (other for other in runs if other is not run and other.system == system)
    # A trial has a leaderboard of its own, but here its rows would pass for the full run's.
    if not is_whole(spec) and any(other.settings() == settings for other in namesakes):
        system += f" ({len(run.asked)} of {spec.dataset.samples})"
    log = Path(run.header.location).name
    return {"system": system, **settings, "log": log, "about": stamp(run)}


def _question(run: Run, result: Result, evidence: KnownEvidence | None) -> _Cells:
    cells: _Cells = {"question": result.question}
    for scorer, scored in result.scores.items():
        prefix = "" if scored is result.main else f"{scorer}_"
        cells |= {prefix + key: value for key, value in scored.values.items()}
    if run.statement_check:
        cells["confirmed_top_rating"] = result.confirmed.value
    if evidence:
        cells["missed"] = missed_by(result, evidence)
    # An empty reply has no score of its own, so a mean of that column would flatter.
    cells[f"{run.headline.key}_with_empty"] = result.known_value
    cause = result.main.cause
    cells |= {"cause": cause, "problem": cause and result.main.grading.problem}
    return cells | dict(result.usage) | {"answer": result.answer}


def _verdict_rows(result: Result) -> Iterator[_Cells]:
    for scorer, scored in result.scores.items():
        for verdict in scored.grading.verdicts:
            why_unasked = str(verdict.rule or scored.grading.answer.problem or "")
            for vote in verdict.votes or [Vote(met=None, reason=why_unasked)]:
                yield {
                    "scorer": scorer,
                    "item_id": verdict.id,
                    "criterion": verdict.text,
                    "points": verdict.points,
                    "panel_met": verdict.met,
                    "corrected_by": verdict.correction and verdict.correction.by,
                    "correction_reason": verdict.correction and verdict.correction.reason,
                    **{name: getattr(vote, name) for name in _OF_A_VOTE},
                    "sources": _markers(vote.sources),
                }


def _source_rows(result: Result) -> Iterator[_Cells]:
    checked = result.citation_check
    supports = source_support(checked.grading) if checked else {}
    answer = (checked or result.main).grading.answer
    yield from (_source(source, "cited", supports.get(source.number)) for source in answer.sources)
    yield from (_source(source, "listed") for source in answer.uncited)
    yield from (_source(Citation(**dict(given)), "attached") for given in result.unused_sources)


def _source(source: Citation, use: str, supports: bool | None = None) -> _Cells:
    fields = {name: getattr(source, name) for name in _OF_A_SOURCE}
    if not source.status:
        fields |= {"retracted": None, "from_library": None}  # it was not looked up
    return {"use": use, "number": source.number or None, **fields, "supports": supports}


def _statement_rows(result: Result) -> Iterator[_Cells]:
    if check := result.citation_check:
        yield from (_statement(statement, check.grading) for statement in check.grading.verdicts)


def _statement(statement: Verdict, check: Grading) -> _Cells:
    found, vote = statement.assessment, next(iter(statement.votes), None)
    return {
        "statement_id": statement.id,
        "statement": statement.text,
        "sources": _markers(statement.citing.sources if statement.citing else ()),
        "kind": found and found.kind,
        "support": found and found.support,
        "quotes": found and "\n".join(f"[{q.source}] {q.text}" for q in found.quotes),
        "judge": vote and vote.judge,
        "reason": vote.reason if vote else check.problem,
        "older_rule": check.older_rule,
    }


def _markers(sources: Iterable[int]) -> str:
    return "".join(f"[{number}]" for number in sources)


def _cell(value: object) -> object:
    if isinstance(value, bool | float):
        return None if math.isnan(value) else int(value) if value == int(value) else value
    return value
