"""OpenEvidence's widgets: JSON in an answer's text, which its page draws as tables or progress."""

import json
import re

# REACTCOMPONENT!:!Table!:!{"table_text": "..."}
_OPENING = re.compile(r"(REACTCOMPONENT!:!\w{1,60}+!:!\s{0,9}+)(?=[{\[])")
_PROGRESS = re.compile("Think|Reason|Step")
_DRAWN_FIELDS = ("table_text", "text", "caption", "name")


def with_widgets_as_text(reply: str) -> str:
    """Progress is left out, and a table, quote or figure gives its words. Any other stays."""
    before, *pieces = _OPENING.split(reply)
    return "".join([before, *map(_as_text, pieces[::2], pieces[1::2])])


def _as_text(opening: str, following: str) -> str:
    try:
        fields, end = json.JSONDecoder(strict=False).raw_decode(following)
    except (RecursionError, ValueError):
        return opening + following
    if _PROGRESS.search(opening):
        return following[end:]
    drawn = (fields.get(name) for name in _DRAWN_FIELDS if isinstance(fields, dict))
    words = next((text for text in drawn if text and isinstance(text, str)), None)
    return f"\n{words}\n{following[end:]}" if words else opening + following
