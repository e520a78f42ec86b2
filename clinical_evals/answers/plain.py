"""A copy of an answer to read citations from, without what only looks like one."""

import re

from clinical_evals.answers.code import blanked, code_in
from clinical_evals.answers.identifiers import mentions

# \[1\]
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# GPT-5 writes hyphens and spaces that do not break, even inside a DOI.
_UNBREAKING = str.maketrans("\u2010\u2011\u2012\u00a0\u202f", "---  ")
# <img src="https://a.test/logo.png"/>, ![](https://a.test/favicon.ico)
_IMAGE = re.compile(r"<img\s[^<>]{0,2000}+>|!\[(?!\d++\])[^\[\]]{0,300}+\]\([^\s()]{1,2000}+\)")
# A logo that is a link: [![Acme](https://a.test/logo.png)](https://a.test)
_LINKED_IMAGE = re.compile(rf"\[(?:{_IMAGE.pattern})\]\([^\s()]{{1,2000}}+\)")
_HTML_CODE = re.compile(r"<code>[^<]{0,2000}+</code>")
# "Powered by [Acme](https://acme.test)", "... Try it at https://acme.test"
_CREDIT = re.compile(
    r"^\W{0,12}+(?:(?:powered|generated|created|made|exported|shared) (?:by|with|from|using|via)"
    r"|answer from)\b|\btry (?:it|\w{1,30}+ for free) at\b",
    re.IGNORECASE,
)


def plain(answer: str) -> str:
    text = _without_brackets_in_code(answer)
    text = _ESCAPE.sub(r"\1", text).translate(_UNBREAKING)
    return _without_footer(_IMAGE.sub("", _LINKED_IMAGE.sub("", text)))


def _without_brackets_in_code(text: str) -> str:
    """`doses[2]` is no marker. But a whole answer or a reference list may be set as code."""
    programs = [
        (start, end)
        for start, end in code_in(text)
        if end - start < len(text) and not any(mentions(text[start:end]))
    ]
    text = blanked(text, programs, "[]")
    return blanked(text, [code.span() for code in _HTML_CODE.finditer(text)], "[]")


def _without_footer(text: str) -> str:
    """Without a last line in which the product links to itself."""
    body, _, last = text.rstrip().rpartition("\n")
    names_a_paper = any(mention.ids.keys() != {"url"} for mention in mentions(last))
    return body if body and _CREDIT.search(last) and not names_a_paper else text
