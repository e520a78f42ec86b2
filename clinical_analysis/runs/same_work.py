"""Whether two sources, from any runs or files, are the same work."""

from collections.abc import Set

from clinical_evals.lookup.words import title_key
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import identifier_keys, ids_in_url
from clinical_evals.sources.source import Source

_OF_ONE_PAPER = ("pmid:", "pmcid:", "doi:")


def work_keys(source: Source) -> frozenset[str]:
    """The work's identifiers and titles, or else its text."""
    keys = set(identifier_keys(ids_in_url(source.url) | source.identifiers()))
    titles = [source.title]
    if isinstance(source, Citation) and source.status == "verified":
        keys.update(source.real_identifiers)
        titles.append(source.real_title)
    keys.update(f"title:{title_key(title) or title}" for title in titles if title)
    return frozenset(keys or {f"text:{source.text or getattr(source, 'reference', '')}"})


def is_same_work(ours: Set[str], theirs: Set[str]) -> bool:
    """Two papers can share a title, an address or a trial, but then their own ids differ."""
    if shared := ours & theirs:
        return bool(_paper_kinds(shared) or not _paper_kinds(ours) & _paper_kinds(theirs))
    return False


def _paper_kinds(keys: Set[str]) -> set[str]:
    return {kind for kind in _OF_ONE_PAPER for key in keys if key.startswith(kind)}
