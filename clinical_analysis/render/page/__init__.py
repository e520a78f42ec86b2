"""The report: one HTML file that opens offline and fetches nothing.

The summaries are plain HTML. Each question's answers and verdicts are HTML too, but packed, and the
page's one script unpacks a question when it is opened.
"""

import base64
import functools
import gzip
import hashlib
import itertools
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from clinical_analysis.output import terminal
from clinical_analysis.render import publishing, raters, tables, verdict, wording
from clinical_analysis.render.page import questions, statements, summaries
from clinical_analysis.render.section import Section
from clinical_analysis.results import losses
from clinical_evals.sources.citation import as_citation
from clinical_scorers import citations

_PACKAGE = "clinical_analysis.render"


def write_page(path: Path, sections: Sequence[Section]) -> None:
    page = _templates().get_template("report.html")
    style = _read_files("style/{}.css", "report", "question", "print")
    script = _read_files("script/{}.js", "links", "search", "table", "question")
    asked = {section: questions.list_questions(section.runs) for section in sections}
    stream = page.stream(sections=sections, asked=asked, style=style, script=script)
    stream.dump(str(path), "utf-8", "replace")


def _pack(question: questions.Question, section: Section) -> str:
    template = _templates().get_template("question/question.html")
    html = template.render(question=question, s=section).encode("utf-8", "replace")
    return _base64(gzip.compress(html, compresslevel=6, mtime=0))


def _read_files(pattern: str, *names: str) -> Markup:
    folder = resources.files(_PACKAGE) / "templates"
    return Markup("\n".join((folder / pattern.format(name)).read_text("utf-8") for name in names))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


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
        as_citation=as_citation,
        base64=lambda text: _base64(text.encode()),
        counted=lambda count, noun: f"{count:,g} {noun}{'' if abs(count) == 1 else 's'}",
        flatten=itertools.chain.from_iterable,
        in_address=lambda id: quote(id, safe="", errors="replace"),
        number=terminal.number,
        pack=_pack,
        sha256=lambda text: _base64(hashlib.sha256(text.encode()).digest()),
    )
    # The templates take their words and tables from these modules, by name.
    modules = citations, losses, publishing, raters, statements, summaries, tables, verdict, wording
    environment.globals.update({module.__name__.rpartition(".")[2]: module for module in modules})
    return environment
