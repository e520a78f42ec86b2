"""Reading rubric.json. The dataset card names the five items, but gives no schema.

So no field is preferred to another: jurors get all the prose of each item, and all the prose
that the items share, in the file's order.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from clinical_evals.files.text import Place, json_nodes, read_json
from clinical_evals.judging.verdicts import Criterion
from clinical_evals.problems import InputError, Note, Severity, join_truncated
from clinical_scorers.arithmetic import PICO_ITEMS

# Fields beside the items that describe the file, or the ratings that code makes from the votes.
_NOT_FOR_JURORS = re.compile(
    r"((rubric|schema|dataset|benchmark)_)?(description|licen[cs]e|citation|cite|title|name|source"
    r"|provenance|version|changes|changelog|benchmark|dataset|authors?|copyright|attribution"
    r"|scoring)|(?!.*(instruction|prompt|guid))(.*_)?(rating|badge|tier|aggregat).*",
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


class JuryRubric(NamedTuple):
    instructions: str
    criteria: tuple[Criterion, ...]
    unofficial: bool
    notes: tuple[Note, ...]


class _Field(NamedTuple):
    item: str | None
    """The item that it describes, or None if it stands beside the items."""
    name: str
    value: Any
    section: str = ""
    """The name of the field beside all five items that it is, or that it stands in."""

    @property
    def has_prose(self) -> bool:
        """Whether it has a phrase or, in an item, several words such as the elements to match."""
        texts = [text.strip() for _, text in json_nodes(self.value) if isinstance(text, str)]
        return any(" " in text for text in texts) or bool(self.item and len(texts) > 1)


def read_rubric(path: Path) -> JuryRubric:
    tree = read_json(path)
    fields = list(_fields(tree, (), _find_items(tree)))
    given = [f for f in fields if f.has_prose and not _NOT_FOR_JURORS.fullmatch(f.section)]
    if missing := [name for name in PICO_ITEMS if all(field.item != name for field in given)]:
        raise InputError(
            f"{path}: found no wording for {join_truncated(missing)}. Write each item as "
            f'{{"{missing[0]}": {{"prompt": "..."}}}} in a copy, and give its folder with -T data=.'
        )
    unused = [f.section or f.name for f in fields if f not in given and f.value not in PICO_ITEMS]
    unfilled: set[str] = set()

    def wording(item: str | None) -> str:
        return _point_to_blocks(_join_labelled([f for f in given if f.item == item]), unfilled)

    instructions = wording(None)
    criteria = tuple(Criterion(id=name, text=wording(name)) for name in PICO_ITEMS)
    notes = []
    if names := join_truncated(dict.fromkeys(unused), 20):
        fact = f"Jurors do not get these fields of {path.name}: {names}."
        notes.append(Note(kind="unused_rubric_fields", severity=Severity.INFO, fact=fact))
    if unfilled:
        listed = join_truncated(sorted(unfilled))
        fact = f"Jurors get the rubric's placeholders {listed} as they stand."
        notes.append(Note(kind="unfilled_placeholders", fact=fact))
    unofficial = isinstance(tree, dict) and tree.get("unofficial") is True
    return JuryRubric(instructions, criteria, unofficial, tuple(notes))


def _find_items(tree: Any) -> dict[Place, str]:
    """Where each item is described: under its name, or in an object that has it as its id."""
    by_field = defaultdict[str | None, dict[Place, str]](dict)
    for place, value in json_nodes(tree):
        if place and place[-1] in PICO_ITEMS:
            by_field[None][place] = str(place[-1])
        elif place and isinstance(place[-1], str) and value in PICO_ITEMS:
            by_field[place[-1]][place[:-1]] = value
    # An id is a field that names the most items. One such as `requires` only points to some.
    counts = {field: len(set(named.values())) for field, named in by_field.items()}
    ids = [field for field, count in counts.items() if count == max(counts.values())]
    return {place: name for field in ids for place, name in by_field[field].items()}


def _fields(
    value: Any, place: Place, items: Mapping[Place, str], section: str = ""
) -> Iterator[_Field]:
    """Cut the tree into the fields of each item and the fields that stand beside the items."""
    names = (key for key in reversed(place) if isinstance(key, str) and key not in PICO_ITEMS)
    name = next(names, "prompt")
    if place in items:
        own = value if isinstance(value, dict) else {name: value}
        yield from (_Field(items[place], key, part) for key, part in own.items())
    elif inside := {item for at, item in items.items() if at[: len(place)] == place}:
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            if len(inside) == len(PICO_ITEMS):
                section = key if isinstance(key, str) else name
            yield from _fields(part, (*place, key), items, section)
    else:
        yield _Field(None, name, value, section)


def _join_labelled(fields: Sequence[_Field]) -> str:
    """Put each field's text after its name. A lone text needs no label."""
    parts = [part for field in fields for part in _texts(field.name, field.value)]
    if len({text for _, text in parts}) == 1:
        return parts[0][1]
    return "\n\n".join(f"{label}: {text}" for label, text in parts)


def _texts(label: str, value: Any) -> Iterator[tuple[str, str]]:
    """Each value inside a field, with its label. A list of strings is one text, line by line."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        yield label, "\n".join(value)
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _texts(f"{label}.{key}", part)
    else:
        yield label, str(value)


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
