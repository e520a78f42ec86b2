"""Finding the reasoning that open models leave in a reply, between tags such as <think>."""

import re

from clinical_evals.sources.spans import blank_spans, code_in, remove_spans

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
_TAG = re.compile(f"(?:{'|'.join(_PAIRS)})|({'|'.join(_PAIRS.values())})", re.IGNORECASE)
# "</answer>", "<|im_end|>"
_ANY_TAG = re.compile(r"<[^<>\s]{1,40}+>")


def find_thinking(reply: str) -> list[tuple[int, int]] | None:
    """The spans of an answer's thinking and stray tags. None if it ends while still thinking."""
    outside_code = blank_spans(reply, code_in(reply), "<[◁")
    thoughts: list[tuple[int, int]] = []
    opened: int | None = None
    for tag in _TAG.finditer(reply):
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


def strip_thinking(text: str) -> str:
    """For a judge's reply. It also cuts unclosed thinking, so that a draft is never a verdict."""
    kept: list[str] = []
    start, inside, first = 0, False, True
    for tag in _TAG.finditer(text):
        closing = bool(tag[1])
        # Some chat templates open the block themselves, so the reply only closes it.
        if not inside and not (closing and first):
            kept.append(text[start : tag.start()])
        start, inside, first = tag.end(), not closing, False
    return "".join(kept) + ("" if inside else text[start:])


def _has_words(text: str) -> bool:
    return bool(re.search(r"\w", _ANY_TAG.sub("", _TAG.sub("", text))))
