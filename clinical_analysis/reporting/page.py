"""The report: one HTML file that opens offline, runs nothing and fetches nothing."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import cmarkgfm
import jinja2
from markupsafe import Markup

from clinical_analysis.logs.runs import Location, Result, Run
from clinical_analysis.output.files import writing
from clinical_analysis.output.terminal import number, progress, span
from clinical_analysis.reporting.leaderboard import Leaderboard
from clinical_analysis.reporting.methods import differences_from_published
from clinical_analysis.reporting.section import Section
from clinical_scorers.judging.verdicts import Verdict
from clinical_scorers.scorers.rubric import by_outcome

_MISSED_ITEMS = 15


class _Finding(NamedTuple):
    system: str
    result: Result
    verdict: Verdict


def write_page(output: Location, sections: Sequence[Section]) -> None:
    shown = [_section(*section) for section in sections]
    with writing(output) as path:
        _template().stream(sections=shown).dump(str(path), "utf-8", "replace")


def _section(
    runs: Sequence[Run], board: Leaderboard, drawn: Mapping[str, str], methods: str
) -> dict[str, object]:
    questions = defaultdict(list)
    for run in runs:
        for result in run.results:
            questions[result.id].append((run.system, result))
    verdicts = [
        _Finding(run.system, r, v)
        for run in runs
        for r in run.results
        for v in r.main.grading.verdicts
    ]
    notes = [note for run in runs for note in run.provenance.data.warnings]
    notes += [note for standing in board.standings for note in standing.notes]
    return {
        "board": board,
        "benchmark": runs[0].benchmark,
        "scorer": runs[0].scorer,
        "judges": runs[0].judges,
        "notes": list(dict.fromkeys(notes)),
        "figures": {name: base64.b64encode(svg.encode()).decode() for name, svg in drawn.items()},
        "missed": _most_missed(verdicts),
        "penalties": [f for f in verdicts if f.verdict.is_penalty and f.verdict.met],
        "wrong_claims": [
            _Finding(run.system, r, v) for run in runs for r in run.results for v in r.wrong_claims
        ],
        "differences": differences_from_published(runs),
        "methods": methods,
        "questions": progress(list(questions.items()), "Writing the report"),
    }


def _most_missed(findings: Sequence[_Finding]) -> list[tuple[list[_Finding], int]]:
    """For the items that cost the most points in all: the misses, and how often it was judged."""
    by_item = defaultdict(list)
    for finding in findings:
        if (finding.verdict.points or 0) > 0 and finding.verdict.met is not None:
            by_item[finding.result.id, finding.verdict.id].append(finding)
    items = [([f for f in judged if not f.verdict.met], len(judged)) for judged in by_item.values()]
    missed = [item for item in items if item[0]]
    missed.sort(key=lambda item: -sum(finding.verdict.points or 0 for finding in item[0]))
    return missed[:_MISSED_ITEMS]


def _worst_first(verdicts: Iterable[Verdict]) -> Iterator[tuple[str, str, Verdict]]:
    styles = {"Penalties": "bad", "Undecided": "open", "Missed": "bad"}
    for outcome, items in by_outcome(verdicts).items():
        label = outcome.replace("Penalties", "Penalty")
        yield from ((styles.get(outcome, "good"), f"{label} ({v.points:g})", v) for v in items)


def _markdown(text: str) -> Markup:
    """Without a < or a [ there can be no tag, link or image, so those show as they were written."""
    html = cmarkgfm.markdown_to_html_with_extensions(
        text.replace("<", "&lt;").replace("[", "&#91;"), extensions=["table"]
    )
    html = html.replace("&amp;lt;", "&lt;").replace("&amp;#91;", "[")  # as they come out in code
    return Markup(re.sub(r"<(/?)h\d>", r"<\1h5>", html))


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clinical_analysis.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        markdown=_markdown,
        number=number,
        worst_first=_worst_first,
    )
    environment.globals.update(span=span)
    return environment.get_template("report.html")
