"""The report: one HTML file that opens offline and fetches nothing.

The summaries are plain HTML. Each question's answers and verdicts are HTML too, but packed, and the
page's one script unpacks a question when it is opened.
"""

import base64
import functools
import gzip
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from operator import attrgetter
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from clinical_analysis.logs.measures import JURY, RUBRIC, Measure
from clinical_analysis.logs.runs import Location
from clinical_analysis.output.files import writing
from clinical_analysis.output.terminal import number, progress, span
from clinical_analysis.reporting.card_block import card_block
from clinical_analysis.reporting.gaps import difference, with_equal_length
from clinical_analysis.reporting.losses import CAUSES
from clinical_analysis.reporting.page import sources
from clinical_analysis.reporting.page.faults import costliest_items, why_ungraded
from clinical_analysis.reporting.page.filters import filters
from clinical_analysis.reporting.page.finding import finding, limits
from clinical_analysis.reporting.page.questions import Question, has_our_topics, heat, questions_of
from clinical_analysis.reporting.page.replies import Reply, in_words, lost_mark
from clinical_analysis.reporting.page.statements import marked_answer, why_not_confirmed
from clinical_analysis.reporting.protocol import Departure
from clinical_analysis.reporting.published import among_published
from clinical_analysis.reporting.section import Section
from clinical_analysis.reporting.stamp import edition, stamp
from clinical_analysis.reporting.summary import other_checks
from clinical_evals.errors import some
from clinical_scorers.citations import NO_ACCUSATION, SUPPORT_LABELS

_PACKAGE = "clinical_analysis.reporting"
_PLAIN_WORDS = {
    RUBRIC.name: (
        "Each answer was checked, item by item, against a weighted list of what a good answer "
        "should say or avoid. The score is the share of the available points that it earned, from "
        "0 to 100."
    ),
    JURY.name: (
        "A jury of AI models read each answer with its sources. An answer earns the top rating if "
        "it is faithful to its sources and one of them matches the question's population, "
        "intervention, comparator and outcome (PICO)."
    ),
}


def write_page(output: Location, sections: Sequence[Section]) -> None:
    style = _own_files("style/report.css", "style/question.css", "style/print.css")
    script = _own_files(*(f"script/{name}.js" for name in ("links", "search", "table", "question")))
    page = _templates().get_template("report.html")
    shown = [_shown(section, f"s{n}") for n, section in enumerate(sections, 1)]
    with writing(output) as path:
        page.stream(sections=shown, style=style, script=script).dump(str(path), "utf-8", "replace")


def _shown(section: Section, anchor: str) -> dict[str, object]:
    """All that the templates know of one leaderboard."""
    runs, board = section.runs, section.board
    questions = questions_of(runs, section.breakdowns)
    checks = other_checks(board.standings)
    graders = {runs[0].measure.name: "jury" if runs[0].judges[1:] else "judge", **checks}
    replies = [reply for question in questions for reply in question.replies]
    scores = (each for reply in replies for each in reply.result.scores.items())
    by_name = {(r.run.system, r.result.id, r.result.epoch): r for r in replies}
    published = among_published(runs, board)
    graded = [(place, run) for place, run in enumerate(runs) if board.standings[place].n]
    return {
        "anchor": anchor,
        "board": board,
        "edition": edition(runs[0]),
        "stamp": stamp(runs[0], board),
        "benchmark": runs[0].benchmark,
        "scorer": runs[0].measure,
        "plain_words": _PLAIN_WORDS[runs[0].measure.name],
        "judges": runs[0].judges,
        "finding": finding(runs, board),
        "limits": limits(runs, board),
        "figures": {name: _base64(svg.encode()) for name, svg in section.figures.items()},
        "breakdowns": section.breakdowns,
        "checks": checks,
        "graders": graders,
        "questions": questions,
        "counts": Counter((r.place, mark) for r in replies for mark in r.marks),
        "totals": Counter(mark for r in replies for mark in r.marks),
        "missing": [run.missing for run in runs],
        "source_counts": Counter((r.place, m) for r in replies for s in r.sources for m in s.marks),
        "scorers": {key: name for name, scored in scores for key in scored.values},
        "why_ungraded": why_ungraded(replies),
        "replies": replies,
        "statement_counts": Counter((r.place, s.kind) for r in replies for s in r.statements),
        "has_our_topics": has_our_topics(runs[0], questions),
        "filters": filters(runs, questions, graders),
        "costliest": costliest_items(questions),
        "first": graded[0][1].system if graded else None,
        "gaps": {place: difference(run, graded[0][1]) for place, run in graded[1:]},
        "equal_length": {place: with_equal_length(run, graded[0][1]) for place, run in graded[1:]},
        "agreement": section.agreement,
        "disagreements": [
            (by_name[item.system, item.question_id, item.epoch], item)
            for item in (section.agreement.disagreements if section.agreement else ())
        ],
        "published": published,
        "left_out": _by_departures(published.left_out) if published else {},
        "card_blocks": [card_block(*each) for each in zip(runs, board.standings, strict=True)],
        "methods": section.methods,
        "packed": _packed(questions, runs[0].measure, graders),
    }


def _packed(
    questions: Sequence[Question], scorer: Measure, graders: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    template = _templates().get_template("question/question.html")
    for question in progress(questions, "Writing the report"):
        html = template.render(question=question, scorer=scorer, graders=graders)
        packed = gzip.compress(html.encode("utf-8", "replace"), compresslevel=6, mtime=0)
        yield question.id, _base64(packed)


def _by_departures(
    left_out: Mapping[str, list[Departure]],
) -> dict[tuple[Departure, ...], list[str]]:
    systems = defaultdict(list)
    for system, departures in left_out.items():
        systems[tuple(departures)].append(system)
    return systems


def _gathered(replies: Sequence[Reply], name: str) -> list[tuple[Reply, object]]:
    """Each entry of the replies' lists of this name, with its reply."""
    return [(reply, entry) for reply in replies for entry in attrgetter(name)(reply)]


def _own_files(*names: str) -> Markup:
    folder = resources.files(_PACKAGE) / "templates"
    return Markup("\n".join((folder / name).read_text("utf-8") for name in names))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _counted(count: float, noun: str) -> str:
    return f"{count:,g} {noun}" if abs(count) == 1 else f"{count:,g} {noun}s"


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=_counted,
        heat=heat,
        in_address=lambda id: quote(id, safe="", errors="replace"),
        lost_mark=lost_mark,
        in_words=in_words,
        marked_answer=marked_answer,
        why_not_confirmed=why_not_confirmed,
        gathered=_gathered,
        number=number,
        sha256=lambda text: _base64(hashlib.sha256(text.encode()).digest()),
        some=some,
        source_label=sources.LABELS.get,
    )
    environment.globals.update(
        span=span,
        FAULTS=sources.FAULTS,
        CAUSES=CAUSES,
        NO_ACCUSATION=NO_ACCUSATION,
        SUPPORT_LABELS=SUPPORT_LABELS,
    )
    return environment
