"""Former names, until their importers use `same_work`."""

from clinical_evals.sources.same_work import combine_sources as joined
from clinical_evals.sources.same_work import conflict as differ
from clinical_evals.sources.same_work import merge_sources as merged
from clinical_evals.sources.same_work import work_keys as keys

__all__ = ["differ", "joined", "keys", "merged"]
