"""A former name, until its importer uses `same_work`."""

from clinical_evals.sources.words import title_key

__all__ = ["title_key"]
