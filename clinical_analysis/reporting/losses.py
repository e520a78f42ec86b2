"""Why an answer missed the top rating."""

from clinical_evals.scoring.stored import Scored

CAUSES = ("no source", "none readable", "no match", "unfaithful")


def lost_to(main: Scored) -> str | None:
    """One of `CAUSES`, or None if the answer has the top rating or no rating."""
    rating, sources = main.values.get("rating"), main.grading.answer.sources
    if rating == 1:
        return "unfaithful"
    if rating not in (2, 3, 4):
        return None
    if not sources:
        return "no source"
    is_readable = main.grading.evidence != "resolved" or any(s.was_read for s in sources)
    return "no match" if is_readable else "none readable"
