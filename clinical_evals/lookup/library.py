"""The user's own documents, which count as real without a look-up."""

from collections import defaultdict
from pathlib import Path

from clinical_evals.lookup.library_file import read_documents
from clinical_evals.lookup.matching import matching_work, possible_titles, title_keys
from clinical_evals.lookup.work import Work, says_retracted
from clinical_evals.records import fingerprint
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import identifier_key, ids_agree, ids_in_url
from clinical_evals.sources.markup import markup_text
from clinical_evals.sources.reference import reference_text


class Library:
    """Documents, indexed by identifier and by title. Rows that are chunks of one are joined."""

    def __init__(self, rows: list[Work]) -> None:
        self.sha256 = fingerprint(*sorted(map(document_hash, rows)))
        self.has_papers = any(row.pmid or row.pmcid or row.doi or row.other_names for row in rows)
        """Whether a registry is asked about some documents, to learn of retractions."""
        self._by_identifier: defaultdict[str, list[Work]] = defaultdict(list)
        self._by_title: defaultdict[str, list[Work]] = defaultdict(list)
        chunks: defaultdict[object, list[Work]] = defaultdict(list)
        for row in rows:
            chunks[row.title, row.authors, row.year, *row.identifier_keys()].append(row)
        documents = map(_join_rows, chunks.values())
        for document in sorted(documents, key=lambda d: (d.title, d.identifier_keys())):
            for key in document.identifier_keys():
                self._by_identifier[key].append(document)
            for key in title_keys(document):
                self._by_title[key].append(document)

    def find(self, cited: Citation) -> Work | None:
        """The document with the citation's identifier, or else with the title that it gives."""
        ids, text = cited.identifiers(), reference_text(cited)
        if document := self._with_identifier(ids, text):
            return document
        keys = dict.fromkeys(key for key, _, _ in possible_titles(text))
        titled = [document for key in keys for document in self._by_title.get(key, [])]
        return matching_work(text, [d for d in titled if ids_agree(ids, d.identifiers())])

    def copy_of(self, work: Work) -> Work | None:
        """The document that shares an identifier with a registry's record."""
        return self._with_identifier(work.identifiers(), work.title)

    def _with_identifier(self, ids: dict[str, str], reference: str) -> Work | None:
        earlier: dict[str, str] = {}
        for kind, value in ids.items():
            documents = self._by_identifier.get(identifier_key(kind, value), [])
            # A right DOI does not vouch for a PMID that the document contradicts.
            if documents := [d for d in documents if ids_agree(earlier, d.identifiers())]:
                # A corpus may give the sections of one document their own titles.
                return matching_work(reference, documents) or _join_rows(documents)
            earlier[kind] = value
        return None


def read_library(path: str | Path) -> Library:
    return Library(read_documents(path))


def document_hash(row: Work) -> str:
    """The hash of all that a row or a whole document can show to a judge, or be found by."""
    described = (row.title, row.authors, row.year, row.other_names, row.retracted)
    return fingerprint(*described, row.text, row.full_text, row.identifier_keys())


def _join_rows(rows: list[Work]) -> Work:
    first = rows[0]
    whole = {
        "title": markup_text(first.title),  # exports keep the <i> of "<i>H. pylori</i>"
        "text": "\n".join(dict.fromkeys(row.text for row in rows if row.text)),
        "full_text": "\n".join(dict.fromkeys(row.full_text for row in rows if row.full_text)),
        "retracted": any(row.retracted or says_retracted(row.title) for row in rows),
        "doi": first.doi or ids_in_url(first.url).get("doi"),
    }
    return first.model_copy(update=whole)
