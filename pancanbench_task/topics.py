"""Each question's topic, among the six categories of the dataset card.

These labels are model-labelled: a language model read each question and chose one category. They
are not the authors' labels, which are not published, and no clinician has checked them.
"""

import csv
from pathlib import Path

from clinical_evals.records import fingerprint

with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as _file:
    _, *_ROWS = csv.reader(_file)

TOPICS = {int(number): topic for number, _, topic in _ROWS}
_BY_HASH = {question_hash: topic for _, question_hash, topic in _ROWS}


def topic_of(question: str) -> str | None:
    """The topic of one of the benchmark's questions, found by its text in a user's own file."""
    return _BY_HASH.get(fingerprint(" ".join(question.casefold().split()))[:8])
