"""The `expected_sources` column of a question file or a file of saved answers."""

from clinical_evals.answers.source_lists import listed_sources
from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row
from clinical_evals.sources.identifiers import grouped_by_work, ids_in_url, mentions
from clinical_evals.sources.source import IDENTIFIERS, is_gap


def expected_sources(row: Row) -> list[str]:
    """The studies that answer the row's question, such as "PMID 12345678 doi:10.1000/abc".

    There is one string for each work, and `identifiers.mentions` reads it back.
    """
    place = f"{row.place}, expected_sources"
    works = []
    for number, source in enumerate(listed_sources(place, row.cells.get("expected_sources")), 1):
        if ids := ids_in_url(source.url) | source.identifiers():
            named = (mention.ids for mention in mentions(source.reference or ""))
            works += grouped_by_work([ids, *named])
        elif not is_gap(source):
            raise InputError(
                f"{place}, source {number}: {source.reference or source.title or source.text!r:.60}"
                " holds no identifier. Give its PMID, PMCID, DOI, NCT id or link."
            )
    return list(dict.fromkeys(map(_written, works)))


def _written(ids: dict[str, str]) -> str:
    kinds = [kind for kind in IDENTIFIERS if kind in ids and kind != "url"] or ["url"]
    return " ".join(IDENTIFIERS[kind] + ids[kind] for kind in kinds)
