"""The report: one HTML file that opens offline and fetches nothing.

The summaries are plain HTML. Each question's answers and verdicts are HTML too, but packed, and the
page's one script unpacks a question when it is opened.
"""

import base64
import functools
import gzip
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from operator import attrgetter
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from clinical_analysis.render.page import sources
from clinical_analysis.render.page.context import context
from clinical_analysis.render.page.questions import heat
from clinical_analysis.render.page.replies import (
    AnswerView,
    in_words,
    items_mark,
    lost_mark,
    note_mark,
)
from clinical_analysis.render.page.statements import marked_answer, why_not_confirmed
from clinical_analysis.render.section import Section
from clinical_analysis.render.terminal import money, number, progress, span
from clinical_analysis.render.wording import MISSED_LABELS, NONE_KNOWN, WORST_CASE
from clinical_analysis.results.losses import CAUSES
from clinical_evals.errors import some
from clinical_evals.sources.source import IDENTIFIERS
from clinical_scorers.citations import NO_ACCUSATION, SUPPORT_LABELS

_PACKAGE = "clinical_analysis.render"
_STYLES = ("report", "question", "print")
_SCRIPTS = ("links", "search", "table", "question")


def write_page(path: Path, sections: Sequence[Section]) -> None:
    style = _own_files(*(f"style/{name}.css" for name in _STYLES))
    script = _own_files(*(f"script/{name}.js" for name in _SCRIPTS))
    shown = [context(section) | {"anchor": f"s{n}"} for n, section in enumerate(sections, 1)]
    page = _templates().get_template("report.html")
    stream = page.stream(sections=shown, style=style, script=script, packed=_packed)
    stream.dump(str(path), "utf-8", "replace")


def _packed(section: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    template = _templates().get_template("question/question.html")
    for question in progress(section["questions"], "Writing the report"):
        html = template.render(section, question=question)
        packed = gzip.compress(html.encode("utf-8", "replace"), compresslevel=6, mtime=0)
        yield question.id, _base64(packed)


def _own_files(*names: str) -> Markup:
    folder = resources.files(_PACKAGE) / "templates"
    return Markup("\n".join((folder / name).read_text("utf-8") for name in names))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _counted(count: float, noun: str) -> str:
    return f"{count:,g} {noun}" if abs(count) == 1 else f"{count:,g} {noun}s"


def _gathered(replies: Sequence[AnswerView], name: str) -> list[tuple[AnswerView, object]]:
    """Each entry of the replies' lists of this name, with its reply."""
    return [(reply, entry) for reply in replies for entry in attrgetter(name)(reply)]


def _with_commands(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        base64=lambda text: _base64(text.encode()),
        counted=_counted,
        gathered=_gathered,
        heat=heat,
        in_address=lambda id: quote(id, safe="", errors="replace"),
        in_words=in_words,
        items_mark=items_mark,
        lost_mark=lost_mark,
        note_mark=note_mark,
        marked_answer=marked_answer,
        money=money,
        number=number,
        sha256=lambda text: _base64(hashlib.sha256(text.encode()).digest()),
        some=some,
        source_label=sources.LABELS.get,
        why_not_confirmed=why_not_confirmed,
        with_commands=_with_commands,
    )
    environment.globals.update(
        span=span,
        CAUSES=CAUSES,
        FAULTS=sources.FAULTS,
        IDENTIFIERS=IDENTIFIERS,
        MISSED_LABELS=MISSED_LABELS,
        NO_ACCUSATION=NO_ACCUSATION,
        NONE_KNOWN=NONE_KNOWN,
        SUPPORT_LABELS=SUPPORT_LABELS,
        WORST_CASE=WORST_CASE,
    )
    return environment
