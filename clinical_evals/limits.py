"""Limits and budgets. docs/files.md and docs/evidence.md say what happens past each."""

FILE_BYTES = 200_000_000
NESTING = 50
ANSWER_CHARACTERS = 200_000
SOURCES_PER_ANSWER = 300
SOURCE_CHARACTERS = 6_000
CHARACTERS_OF_ALL_SOURCES = 150_000
PAGE_BYTES = 5_000_000
