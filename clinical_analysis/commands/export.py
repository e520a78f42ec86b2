"""Tidy CSV for a user's own statistics."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from clinical_analysis.output.files import OutputFile, write_csv
from clinical_analysis.render.publishing import stamp
from clinical_analysis.results.losses import known_evidence, missed_by
from clinical_analysis.runs.prices import read_prices
from clinical_analysis.runs.reading import Location, read_runs
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.errors import InputError, join_truncated
from clinical_evals.judging.verdicts import Verdict, Vote
from clinical_evals.scoring.stored import Grading
from clinical_evals.sources.citation import Citation
from clinical_evals.tasks.provenance import is_whole
from clinical_scorers.citations import source_support

Rows = Literal["question", "verdict", "source", "statement"]
_Cells = dict[str, object]

_OF_A_VOTE = ("judge", "met", "reason", "in_place_of")
_OF_A_SOURCE = (
    *("title", "pmid", "pmcid", "doi", "nct", "url", "reference", "text"),
    *("status", "note", "retracted", "from_library", "real_title", "real_text"),
)


class _Row(NamedTuple):
    result: Result
    cells: _Cells
    item_columns: Mapping[str, str] = {}


def export(
    logs: Iterable[Location],
    output: Location,
    *,
    rows: Rows = "question",
    model_cost_config: Location | None = None,
) -> bool:
    """Write a row for each answer, verdict, source or statement. True if nothing is ungraded."""
    if rows not in _KINDS:
        raise InputError(f"rows is {rows!r}. Choose from {join_truncated(_KINDS)}.")
    file = OutputFile(output, "export")
    if file.path.suffix.lower() == ".xlsx":
        raise InputError(f"{output}: an export is CSV, which Excel opens. End its name in .csv.")
    runs = read_runs(logs, read_prices(model_cost_config))
    with file.writing() as draft:
        write_rows(runs, draft, rows)
    return all(run.is_complete for run in runs)


def write_rows(runs: Sequence[Run], output: Path, rows: Rows) -> None:
    """Write the runs as CSV, with the user's own columns last."""
    table = []
    for run in runs:
        about_run = _about(run, runs)
        for result, cells, item_columns in _KINDS[rows](run, runs):
            place: _Cells = {"question_id": result.id, "epoch": result.epoch}
            table.append((about_run | place | cells, {**result.columns, **item_columns}))
    ours = list(dict.fromkeys(name for cells, _ in table for name in cells))
    if not ours:  # only sources and statements can be lacking altogether
        no_statement = _statement(
            Verdict(id="", text="", met=None), runs[0].results[0].main.grading
        )
        blank = _source(Citation(), "") if rows == "source" else no_statement
        ours = [*_about(runs[0], runs), "question_id", "epoch", *blank]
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
    return {
        "system": system,
        **settings,
        "log": Path(run.header.location).name,
        "about": stamp(run),
    }


def _question_rows(run: Run, runs: Sequence[Run]) -> Iterator[_Row]:
    evidence = known_evidence(run, runs)
    for result in run.results:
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
        cells |= {**dict(result.usage), "answer": result.answer}
        yield _Row(result, cells)


def _verdict_rows(run: Run, runs: Sequence[Run]) -> Iterator[_Row]:
    for result in run.results:
        for scorer, scored in result.scores.items():
            is_item, problem = scored is result.main, scored.grading.answer.problem
            for verdict in scored.grading.verdicts:
                correction = verdict.correction
                item: _Cells = {
                    "scorer": scorer,
                    "item_id": verdict.id,
                    "criterion": verdict.text,
                    "points": verdict.points,
                    "panel_met": verdict.met,
                    "corrected_by": correction and correction.by,
                    "correction_reason": correction and correction.reason,
                }
                columns = result.item_columns.get(verdict.id, {}) if is_item else {}
                unasked = Vote(met=None, reason=str(verdict.rule or problem or ""))
                for vote in verdict.votes or [unasked]:
                    cells = {name: getattr(vote, name) for name in _OF_A_VOTE}
                    yield _Row(result, item | cells | {"sources": _markers(vote.sources)}, columns)


def _source_rows(run: Run, runs: Sequence[Run]) -> Iterator[_Row]:
    for result in run.results:
        checked = result.citation_check
        supports = source_support(checked.grading) if checked else {}
        cited = (checked or result.main).grading.answer.sources
        for source in result.sources:
            if source in cited:
                yield _Row(result, _source(source, "cited", supports.get(source.number)))
            else:
                yield _Row(result, _source(source, "listed"))
        for given in result.unused_sources:
            yield _Row(result, _source(Citation(**given.model_dump()), "attached"))


def _source(source: Citation, use: str, supports: bool | None = None) -> _Cells:
    fields = {name: getattr(source, name) for name in _OF_A_SOURCE}
    if not source.status:
        fields |= {"retracted": None, "from_library": None}  # it was not looked up
    return {"use": use, "number": source.number or None, **fields, "supports": supports}


def _statement_rows(run: Run, runs: Sequence[Run]) -> Iterator[_Row]:
    for result in run.results:
        if check := result.citation_check:
            for statement in check.grading.verdicts:
                yield _Row(result, _statement(statement, check.grading))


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


_KINDS: dict[Rows, Callable[[Run, Sequence[Run]], Iterator[_Row]]] = {
    "question": _question_rows,
    "verdict": _verdict_rows,
    "source": _source_rows,
    "statement": _statement_rows,
}
