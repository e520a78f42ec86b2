"""Reading rubric.json, by a search: the dataset card names the five items but gives no schema."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinical_evals.errors import InputError, some
from clinical_evals.files.text import read_json
from clinical_evals.judging.verdicts import Criterion
from clinical_evals.records import Record
from clinical_scorers.arithmetic import PICO_ITEMS
from precision_evidence_task.tree import Place, dotted, enclosing, is_inside, nodes

# Field names, from the likeliest to hold an item's grader prompt to the least.
_PROMPT_FIELDS = [
    re.compile(names, re.IGNORECASE)
    for names in ("prompt|template", "instruction", "criteri|question|text|guid", "desc|asks|defin")
]
_INSTRUCTION_FIELDS = re.compile(
    "instruction|prompt|preamble|guid|system|template|rules", re.IGNORECASE
)
_METADATA_FIELDS = re.compile(
    "desc|licen|cit(e|ation)$|title|name|source$|proven|version|change|rating|aggregat|scoring",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"\{\{ ?(\w+) ?\}\}|\$?\{([a-zA-Z_]\w*)\}|<<(\w+)>>|\$([a-zA-Z_]{5,})\b")
_BLOCK_POINTERS = {
    r"(\w+_)?(question|query)(_text)?": "(see the question block)",
    r"((model|system|llm|ai|final|candidate)_)?(answer|response|output)(_text)?": (
        "(see the answer block)"
    ),
    r"\w*(source|citation|reference)s\w*|evidence|context": "(see the source blocks, if any)",
}


class JuryRubric(Record):
    instructions: str
    criteria: tuple[Criterion, ...]
    unofficial: bool
    warnings: tuple[str, ...]


def read_rubric(path: Path) -> JuryRubric:
    tree = read_json(path)
    texts = dict(_texts(tree))
    entries = {name: _entries(tree, name) for name in PICO_ITEMS}
    prompts = {name: _prompt(path, name, places, texts) for name, places in entries.items()}
    everywhere = {place for places in entries.values() for place in places}
    chosen = [place for place, _ in prompts.values()]
    above = [
        text
        for place, text in texts.items()
        if not enclosing(place, everywhere)
        if _is_instruction(place, text, chosen)
    ]
    unfilled: set[str] = set()
    criteria = [
        Criterion(id=name, text=_point_to_blocks(text, unfilled))
        for name, (_, text) in prompts.items()
    ]
    instructions = _point_to_blocks("\n\n".join(above), unfilled)
    warning = f"{path} has placeholders that jurors get unfilled: {some(sorted(unfilled))}."
    return JuryRubric(
        instructions=instructions,
        criteria=tuple(criteria),
        unofficial=isinstance(tree, dict) and tree.get("unofficial") is True,
        warnings=(warning,) if unfilled else (),
    )


def _texts(tree: Any) -> Iterator[tuple[Place, str]]:
    """Every piece of prose. A list of strings is one text written line by line."""
    lists: set[Place] = set()
    for place, value in nodes(tree):
        if isinstance(value, list) and value and all(isinstance(line, str) for line in value):
            lists.add(place)
            value = "\n".join(value)
        if isinstance(value, str) and " " in value.strip() and not (place and place[:-1] in lists):
            yield place, value


def _entries(tree: Any, name: str) -> set[Place]:
    """The places that describe the item: under its name, or in an object that names it."""
    return {
        place
        for place, value in nodes(tree)
        if place[-1:] == (name,) or (isinstance(value, dict) and _is_named(value, name))
    }


def _is_named(entry: dict[str, Any], name: str) -> bool:
    # An entry may also point to another item, as in {"id": ..., "implied_by": ...}.
    named = {key: value for key, value in entry.items() if value in PICO_ITEMS}
    own = [value for key, value in named.items() if key.lower() in ("id", "name", "key", "item")]
    return name in own if own else list(named.values()) == [name]


def _prompt(
    path: Path, name: str, entries: set[Place], texts: dict[Place, str]
) -> tuple[Place, str]:
    """The item's grader prompt, and where it was found."""

    def rank(place: Place, entry: Place) -> int:
        # In {"prompts": {name: text}} the key above the item says what the text is.
        field = dotted(place[len(entry) :] or entry[-2:-1])
        ranks = (n for n, pattern in enumerate(_PROMPT_FIELDS) if pattern.search(field))
        return next(ranks, len(_PROMPT_FIELDS))

    ranked = {place: rank(place, entry) for place in texts for entry in enclosing(place, entries)}
    if not ranked:
        raise InputError(
            f"{path}: found no wording for {name}; the file has text at "
            f"{some(map(dotted, texts)) or 'no place'}. Write each of the five items as "
            f'{{"{name}": {{"prompt": "..."}}}} in a copy, and give its folder with -T data=.'
        )
    top = min(ranked.values())
    best = [place for place in ranked if ranked[place] == top]
    system, *others = sorted(best, key=lambda place: "system" not in str(place[-1]).lower())
    if len(others) == 1 and "system" in str(system[-1]).lower() and others[0][:-1] == system[:-1]:
        return system, f"{texts[system]}\n\n{texts[others[0]]}"
    if len({texts[place] for place in best}) > 1:
        raise InputError(
            f"{path}: {name} has several possible prompts, at {some(map(dotted, best))}. Copy the "
            f"files to a folder, keep one prompt, delete MANIFEST.json and give -T data=FOLDER."
        )
    return best[0], texts[best[0]]


def _is_instruction(place: Place, text: str, prompts: list[Place]) -> bool:
    """Whether text outside the five items is meant for the jurors."""
    if _INSTRUCTION_FIELDS.search(dotted(place)):
        return True
    stands_above = all(is_inside(prompt, place[:-1]) for prompt in prompts)
    return stands_above and len(text.split()) >= 5 and not _METADATA_FIELDS.search(str(place[-1]))


def _point_to_blocks(text: str, unfilled: set[str]) -> str:
    """Replace placeholders such as {answer} with pointers, so untrusted text stays in its block."""

    def pointer(placeholder: re.Match[str]) -> str:
        name = next(filter(None, placeholder.groups()))
        for pattern, block in _BLOCK_POINTERS.items():
            if re.fullmatch(pattern, name, re.IGNORECASE):
                return block
        unfilled.add(placeholder[0])
        return placeholder[0]

    return _PLACEHOLDER.sub(pointer, text)
