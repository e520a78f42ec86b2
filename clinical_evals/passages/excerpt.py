"""To be removed: use `choosing.excerpt`."""

from clinical_evals.passages import choosing
from clinical_evals.passages.paper import Paper


def excerpt(abstract: str, body: str, queries: list[str], budget: int) -> str:
    return choosing.excerpt(Paper(abstract, body), " ".join(queries), "", budget)
