"""Removing from a reply what its reader would not see."""

import html
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import cmarkgfm
from cmarkgfm.cmark import Options

from clinical_evals.records import encodable, fingerprint
from clinical_evals.sources.spans import Span, blank_spans, code_in, remove_spans

_TAG = re.compile(
    r"""<!--(?!-?>).*?-->|<(/?)([a-z][a-z\d-]{0,40}+)"""
    r"""(\s(?>(?:="[^"<]{0,2000}+"|='[^'<]{0,2000}+'|[^<>]){0,2000}))?>""",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([\w-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++)))?""")
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display:none|visibility:(?:hidden|collapse)|color:transparent"
    r"|(?:font-size|opacity):0(?:\.0++)?(?![.\d]))"
)
# Unicode's tag characters, unless they spell a flag.
_TAG_CHARACTERS = re.compile("(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]++")
# What may be a Markdown comment, "[//]: # (a note)": a link's definition that leads nowhere,
# with the lines that its note may run on to.
_DEFINITION = re.compile(
    r"^[ >*+-]{0,8}+\[(?!\^)[^\[\]\n]{1,900}+\]:[ \t]*+(?:#|<>|//(?!\S)).*+"
    r"(?:\n[ \t]*+[(\"']?[^\W\d_].*+){0,20}",
    re.MULTILINE,
)
_LINE = re.compile(r"[ \t>*+-]*+[\[(\"']?(.++)")
# OpenEvidence's page draws JSON as tables or progress: REACTCOMPONENT!:!Table!:!{"table_text": ""}
_WIDGET = re.compile(r"(REACTCOMPONENT!:!\w{1,60}+!:!\s{0,9}+)(?=[{\[])")
_PROGRESS = re.compile("Think|Reason|Step")
_DRAWN_FIELDS = ("table_text", "text", "caption", "name")
_NEVER_SHOWN = {"noscript", "script", "style", "template"}
_WITHOUT_CONTENT = {"br", "hr", "img", "input", "link", "meta"}
_KEEP_HTML = Options.CMARK_OPT_UNSAFE

_NAME = r"(?:\w{1,20}+:)?(?:think(?:ing)?|thoughts?|reasoning|scratchpad)"
# Each pair opens and closes one family's thinking.
_PAIRS = {
    rf"<{_NAME}(?:\s[^<>]{{0,2000}}+)?>": rf"</{_NAME}\s{{0,9}}+>",
    r"(?-i:\[THINK\])": r"(?-i:\[/THINK\])",  # Magistral
    r"◁think▷": r"◁/think▷",  # Kimi
    r"<unused94>": r"<unused95>",  # MedGemma
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"<\|channel\|>analysis<\|message\|>": (  # gpt-oss
        r"(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>"
    ),
}
_THINKING_TAG = re.compile(f"(?:{'|'.join(_PAIRS)})|({'|'.join(_PAIRS.values())})", re.IGNORECASE)
# "</answer>", "<|im_end|>"
_ANY_TAG = re.compile(r"<[^<>\s]{1,40}+>")


class _Candidate(NamedTuple):
    """A span that is hidden unless Markdown draws it as text, as it does in code or if escaped."""

    start: int
    end: int
    token_at: int
    """Where a probe token can be inserted without changing how Markdown parses the span."""


class _Visible(NamedTuple):
    text: str
    removed: tuple[str, ...]
    """A note on each kind of text that was taken out."""
    still_thinking: bool
    """The reply ended inside its thinking, before any answer."""


def strip_hidden(reply: str) -> _Visible:
    """An answer without what its reader would not see. A tag that is not closed hides nothing."""
    drawn = encodable(_draw_widgets(reply))
    thoughts = _find_thinking(drawn)
    said = "" if thoughts is None else remove_spans(drawn, thoughts)
    undrawn = _find_undrawn(said, [*_hidden_html(said), *_markdown_comments(said)])
    shown = _TAG_CHARACTERS.sub("", remove_spans(said, undrawn))
    lost = {
        "widgets": len(reply) - len(drawn),
        "thinking or its tags": len(drawn) - len(said),
        "hidden HTML": len(said) - len(shown),
    }
    notes = tuple(f"{count:,} characters of {kind}" for kind, count in lost.items() if count)
    return _Visible(shown.strip(), notes, thoughts is None)


def strip_thinking(text: str) -> str:
    """A judge's reply without thinking, even if unclosed, so that a draft is never a verdict."""
    kept: list[str] = []
    start, inside, first = 0, False, True
    for tag in _THINKING_TAG.finditer(text):
        closing = bool(tag[1])
        # Some chat templates open the block themselves, so the reply only closes it.
        if not inside and not (closing and first):
            kept.append(text[start : tag.start()])
        start, inside, first = tag.end(), not closing, False
    return "".join(kept) + ("" if inside else text[start:])


def _find_thinking(reply: str) -> list[Span] | None:
    """The spans of an answer's thinking and stray tags. None if it ends while still thinking."""
    outside_code = blank_spans(reply, code_in(reply), "<[◁")
    thoughts: list[Span] = []
    opened: int | None = None
    for tag in _THINKING_TAG.finditer(reply):
        closing = bool(tag[1])
        if opened is not None:
            if closing:
                thoughts.append((opened, tag.end()))
                opened = None
        elif outside_code[tag.start()] == " ":
            continue
        elif not closing:
            opened = tag.start()
        elif not thoughts and _has_words(reply[tag.end() :]):
            thoughts.append((0, tag.end()))  # the chat template opened it: "Hmm.</think>Rest."
        else:
            thoughts.append(tag.span())  # a stray tag: "Rest.</think>"
    if opened is not None and not remove_spans(reply[:opened], thoughts).strip():
        return None
    return thoughts


def _has_words(text: str) -> bool:
    return bool(re.search(r"\w", _ANY_TAG.sub("", _THINKING_TAG.sub("", text))))


def _draw_widgets(reply: str) -> str:
    """Put a table's, quote's or figure's words in place of its widget, and drop progress."""
    before, *pieces = _WIDGET.split(reply)
    return "".join([before, *map(_draw_widget, pieces[::2], pieces[1::2])])


def _draw_widget(opening: str, following: str) -> str:
    try:
        fields, end = json.JSONDecoder(strict=False).raw_decode(following)
    except (RecursionError, ValueError):
        return opening + following
    if _PROGRESS.search(opening):
        return following[end:]
    drawn = (fields.get(name) for name in _DRAWN_FIELDS if isinstance(fields, dict))
    words = next((text for text in drawn if text and isinstance(text, str)), None)
    return f"\n{words}\n{following[end:]}" if words else opening + following


def _find_undrawn(text: str, candidates: list[_Candidate]) -> list[Span]:
    """Render the text with a token in each candidate, and keep those whose token is not shown."""
    if not candidates:
        return []
    token = fingerprint(text)[:16]  # which the text cannot hold itself
    places = sorted({candidate.token_at for candidate in candidates})
    pieces = [f"{text[a:b]} x{token}{b}x " for a, b in itertools.pairwise([0, *places])]
    page = cmarkgfm.markdown_to_html("".join([*pieces, text[places[-1] :]]), _KEEP_HTML)
    in_markup = set(re.findall(rf"<[!\w-]{{1,41}}+ x{token}(\d+)x", page))
    drawn = set(re.findall(rf"x{token}(\d+)x", page)) - in_markup
    return sorted((start, end) for start, end, at in candidates if str(at) not in drawn)


def _markdown_comments(text: str) -> Iterator[_Candidate]:
    for definition in _DEFINITION.finditer(text):
        for line in _LINE.finditer(text, *definition.span()):
            yield _Candidate(*line.span(), token_at=line.start(1))


def _hidden_html(text: str) -> Iterator[_Candidate]:
    """The comments and hidden elements, and nothing else, since `<5 mg` is no tag."""
    text = blank_spans(text, code_in(text), "<")  # so that no tag in code pairs with one outside
    # No search for the end of a comment may fail, since each would read all the rest.
    before, last_end, rest = text.rpartition("-->")
    text = before + last_end + rest.replace("<!--", "<   ")
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in _TAG.finditer(text):
        name, closing = (tag[2] or "").lower(), bool(tag[1])
        if not name:
            yield _Candidate(*tag.span(), token_at=tag.start() + len("<!--"))
        elif name in _WITHOUT_CONTENT and _hides(tag):
            yield _Candidate(*tag.span(), token_at=tag.end(2))
        elif not closing:
            unclosed[name].append(tag)
        elif unclosed[name] and _hides(opening := unclosed[name].pop()):
            yield _Candidate(opening.start(), tag.end(), token_at=opening.end(2))


def _hides(tag: re.Match[str]) -> bool:
    written = _ATTRIBUTE.findall(html.unescape(tag[3] or "").lower())
    attributes = {name: "".join(value) for name, *value in written}
    return (
        tag[2].lower() in _NEVER_SHOWN
        or "hidden" in attributes
        or attributes.get("type") == "reasoning"  # Open WebUI's <details type="reasoning">
        or bool(_HIDING_STYLE.search("".join(attributes.get("style", "").split())))
    )
