"""What a solver imports, and the suite's own solvers. Only the names here are public."""

from clinical_evals.answers.attached import add_sources, cite
from clinical_evals.problems import InputError
from clinical_evals.solvers.cited import cited_answer
from clinical_evals.solvers.http_api import http_api
from clinical_evals.solvers.saved import saved_answers
from clinical_evals.solvers.search import paper_search
from clinical_evals.sources.source import Source

# isort: split
# Last, because it imports the public names above, as a user's copy of it will.
from clinical_evals.solvers.rag import evidence_rag

__all__ = [
    "InputError",
    "Source",
    "add_sources",
    "cite",
    "cited_answer",
    "evidence_rag",
    "http_api",
    "paper_search",
    "saved_answers",
]
