"""To be removed: use `blocks.parse_answer`."""

from clinical_evals.answers.lines import Line, read_lines
from clinical_evals.answers.normalising import normalise_answer


def plain_lines(answer: str) -> list[Line]:
    return read_lines(normalise_answer(answer).text)
