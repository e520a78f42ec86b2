"""Limits, all well above real use. docs/files.md lists what happens past each."""

FILE_BYTES = 200_000_000
NESTING = 50
ANSWER_CHARACTERS = 200_000
SOURCES_PER_ANSWER = 100
SOURCE_CHARACTERS = 12_000
PAGE_BYTES = 5_000_000


def within_budget(text: str) -> str:
    """A source's text as a judge gets it: any cut is marked."""
    if len(text) <= SOURCE_CHARACTERS:
        return text
    mark = f"[Cut here: the first {SOURCE_CHARACTERS:,} of {len(text):,} characters are shown.]"
    return f"{text[:SOURCE_CHARACTERS]}\n{mark}"
