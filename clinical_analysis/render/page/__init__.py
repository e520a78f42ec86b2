"""The report: one HTML file that opens offline and fetches nothing.

The summaries are plain HTML. Each question's answers and verdicts are HTML too, but packed, and the
page's one script unpacks a question when it is opened.
"""

import base64
import gzip
import hashlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from clinical_analysis.output import terminal
from clinical_analysis.render import TEMPLATES, publishing, raters, tables, verdict, wording
from clinical_analysis.render.page import questions
from clinical_analysis.render.section import Section
from clinical_analysis.results import losses
from clinical_evals.sources.source import as_citation
from clinical_scorers import citations


def write_page(path: Path, sections: Sequence[Section]) -> None:
    style = _read_files("style/{}.css", "report", "question", "print")
    script = _read_files("script/{}.js", "links", "search", "table", "question")
    asked = {section: questions.list_questions(section.runs) for section in sections}
    page = TEMPLATES.get_template("report.html")
    stream = page.stream(sections=sections, asked=asked, style=style, script=script)
    stream.dump(str(path), "utf-8", "replace")


def _pack(question: questions.Question, section: Section) -> str:
    template = TEMPLATES.get_template("question/question.html")
    html = template.render(question=question, s=section).encode("utf-8", "replace")
    return _base64(gzip.compress(html, compresslevel=6, mtime=0))


def _read_files(pattern: str, *names: str) -> Markup:
    folder = Path(__file__).parents[1] / "templates"
    return Markup("\n".join((folder / pattern.format(name)).read_text("utf-8") for name in names))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


TEMPLATES.filters.update(
    as_citation=as_citation,
    base64=lambda text: _base64(text.encode()),
    counted=lambda count, noun: f"{count:,g} {noun}{'' if abs(count) == 1 else 's'}",
    flatten=itertools.chain.from_iterable,
    in_address=lambda id: quote(id, safe="", errors="replace"),
    in_passage=questions.in_passage,
    link=questions.link_to,
    marked=questions.mark_statements,
    number=terminal.number,
    pack=_pack,
    sha256=lambda text: _base64(hashlib.sha256(text.encode()).digest()),
)
# The templates take their words and tables from these modules, by name.
_MODULES = citations, losses, publishing, raters, tables, verdict, wording
TEMPLATES.globals.update({module.__name__.rpartition(".")[2]: module for module in _MODULES})
