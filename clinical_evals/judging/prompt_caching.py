"""What providers cache of the prefix that one answer's calls share, by their own documentation."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from clinical_evals.judging.verdicts import GradingMode

_USUAL_PREFIX_TOKENS = 1500


class CacheRule(NamedTuple):
    least: int
    """The shortest prefix that is cached, in tokens."""
    step: int = 1

    def cached(self, prefix_tokens: int) -> int:
        return prefix_tokens // self.step * self.step if prefix_tokens >= self.least else 0

    def __str__(self) -> str:
        if self.step == self.least:
            return f"caches a prefix in steps of {self.step:,} tokens"
        return f"caches a prefix from {self.least:,} tokens"


_GPT_5_6_OR_LATER = r"gpt-(5\.([6-9]|\d\d)|[6-9])"
_RULES = {  # The first pattern that is found in a model's name holds.
    r"claude-opus-5": CacheRule(512),
    r"claude-(haiku-4|opus-4[-.][56])": CacheRule(4096),
    r"claude": CacheRule(1024),
    _GPT_5_6_OR_LATER: CacheRule(1024),
    r"gpt-5\.5": CacheRule(2048, step=2048),
    r"gpt-[45]": CacheRule(1024, step=128),
    r"gemini": CacheRule(4096),
}


def cache_rule(model: str) -> CacheRule | None:
    """None for a model whose provider's rule we do not know."""
    return next((rule for name, rule in _RULES.items() if re.search(name, model.lower())), None)


def caches_whole_messages(model: str) -> bool:
    """Whether the prefix must be a separate message to be cached through a gateway."""
    return bool(re.search(_GPT_5_6_OR_LATER, model.lower()))


def cache_warnings(judge_names: Iterable[str], grading: GradingMode) -> list[str]:
    """One line for each judge that would bill the usual answer in full for every item."""
    rules = {judge: cache_rule(judge) for judge in judge_names} if grading == "item" else {}
    return [
        f"{judge} {rule}, and an answer of the usual length makes one of about "
        f"{_USUAL_PREFIX_TOKENS:,}. So most of grading=item cannot be cached, and the answer is "
        "paid for again with each item. `clinical-evals estimate` compares it with "
        "-T grading=question."
        for judge, rule in rules.items()
        if rule and not rule.cached(_USUAL_PREFIX_TOKENS)
    ]
