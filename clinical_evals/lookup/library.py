"""The user's own documents, which count as real without a look-up."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from clinical_evals.answers.citation import Citation
from clinical_evals.answers.identifiers import in_url
from clinical_evals.answers.source import source_in
from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row, plain_id, read_table
from clinical_evals.files.text import user_path
from clinical_evals.lookup.matching import surely_named, title_keys
from clinical_evals.lookup.reference import as_written, possible_titles
from clinical_evals.lookup.work import Work, identifier_key
from clinical_evals.records import fingerprint

_YES, _NO = ("true", "yes", "y", "1", "retracted"), ("false", "no", "n", "0", "")


class Library:
    """Documents, indexed by identifier and by title."""

    def __init__(self, rows: Iterable[Work]) -> None:
        rows = list(rows)
        self.sha256 = fingerprint(*sorted(map(_row_hash, rows)))
        self._by_identifier: defaultdict[str, list[Work]] = defaultdict(list)
        self._by_title: defaultdict[str, list[Work]] = defaultdict(list)
        for document in _whole_documents(rows):
            for key in document.identifier_keys():
                self._by_identifier[key].append(document)
            for key in title_keys(document):
                self._by_title[key].append(document)

    def find(self, cited: Citation) -> Work | None:
        """The document with the citation's identifier, or else the one that it surely names."""
        ids, text = cited.identifiers(), as_written(cited)
        if held := self._holding(ids):
            return surely_named(text, held) or held[0]
        keys = dict.fromkeys(key for key, _, _ in possible_titles(text))
        titled = [document for key in keys for document in self._by_title.get(key, [])]
        return surely_named(text, [d for d in titled if not _conflicts(ids, d)])

    def copy_of(self, work: Work) -> Work | None:
        """The user's copy of what a registry found under an identifier that the library lacks."""
        held = self._holding(work.identifiers())
        return surely_named(work.title, held) or next(iter(held), None)

    def _holding(self, ids: dict[str, str]) -> list[Work]:
        for kind, value in ids.items():
            held = self._by_identifier.get(identifier_key(kind, value), [])
            # A registry judges by the first identifier, so a later one cannot make up for it.
            earlier = dict(list(ids.items())[: list(ids).index(kind)])
            if held := [document for document in held if not _conflicts(earlier, document)]:
                return held
        return []


def read_library(path: str | Path) -> Library:
    """A table with `title`, and `abstract` or `text` or both. docs/lookups.md has the rest."""
    return Library(map(_document, read_table(user_path(path), ["title", "abstract|text"])))


def _document(row: Row) -> Work:
    abstract, text = _text(row, "abstract"), _text(row, "text") or _text(row, "full_text")
    if not (abstract or text or _text(row, "title")):
        raise InputError(f"{row.place}: the document is empty. Fill in its title and its text.")
    source = source_in(row)
    ids = (in_url(source.url) if source.url else {}) | source.identifiers()
    year = re.search(r"\d{4}", plain_id(row.cells.get("year")))
    return Work.model_validate(
        ids
        | {
            "title": " ".join((source.title or "").split()),
            "text": abstract,
            "full_text": "" if text == abstract else text,
            "authors": _family_names(row.cells.get("authors")),
            "year": int(year[0]) if year else None,
            "other_names": _text(row, "journal"),
            "retracted": _is_retracted(row),
        }
    )


def _text(row: Row, column: str) -> str:
    value = row.cells.get(column)
    if isinstance(value, list | dict):
        raise InputError(f"{row.place}: {column} is {value!r:.40}. It should be plain text.")
    lines = ("" if value is None else str(value)).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def _family_names(authors: object) -> tuple[str, ...]:
    """Okafor and Vries, from "Okafor NB; Per de Vries" or from a list."""
    people = re.split(r"[,;|&]| and ", re.sub(r"\bet al\b", "", str(authors or "")))
    spelled_out = [re.findall(r"[^\W\d_]*[^\W\d_A-Z][^\W\d_]*", person) for person in people]
    return tuple(names[-1] for names in spelled_out if names)


def _is_retracted(row: Row) -> bool:
    value = plain_id(row.cells.get("retracted")).lower()
    if value not in _YES + _NO:
        raise InputError(f"{row.place}: retracted is {value!r:.40}. Write yes, no or nothing.")
    return value in _YES


def _row_hash(row: Work) -> str:
    described = (row.title, row.authors, row.year, row.other_names, row.retracted)
    return fingerprint(*described, row.text, row.full_text, row.identifier_keys())


def _whole_documents(rows: list[Work]) -> list[Work]:
    """A corpus cut into passages has several rows for one document."""
    pieces: defaultdict[object, list[Work]] = defaultdict(list)
    for row in rows:
        pieces[row.title, row.authors, row.year, *row.identifier_keys()].append(row)
    documents = map(_joined, pieces.values())
    return sorted(documents, key=lambda document: (document.title, document.identifier_keys()))


def _joined(rows: list[Work]) -> Work:
    if len(rows) == 1:
        return rows[0]
    whole = {
        "text": "\n".join(dict.fromkeys(row.text for row in rows if row.text)),
        "full_text": "\n".join(dict.fromkeys(row.full_text for row in rows if row.full_text)),
        "retracted": any(row.retracted for row in rows),
    }
    return rows[0].model_copy(update=whole)


def _conflicts(ids: dict[str, str], document: Work) -> bool:
    """Whether the document has another identifier of the same kind. A work has many addresses."""
    own = document.identifiers()
    return any(
        identifier_key(kind, ids[kind]) != identifier_key(kind, own[kind])
        for kind in ids.keys() & own.keys() - {"url"}
    )
