"""The user's own documents, read from a file and indexed."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import rispy

from clinical_evals.answers.source_fields import source_in
from clinical_evals.files.tables import Row, is_missing, plain_id, read_table
from clinical_evals.files.text import read_text, user_path
from clinical_evals.files.workbooks import is_workbook
from clinical_evals.lookup.matching import matching_work, possible_titles, title_keys
from clinical_evals.lookup.work import Work, says_retracted
from clinical_evals.problems import InputError
from clinical_evals.records import fingerprint
from clinical_evals.sources.identifiers import identifier_key, ids_agree, ids_in_url
from clinical_evals.sources.markup import markup_text
from clinical_evals.sources.reference import reference_text
from clinical_evals.sources.source import Citation

_EXPORTED_AS = {
    "title": ("display_name", "article_title"),
    "abstract": ("abstract_note",),
    "authors": (
        *("author", "author_names", "authorships"),
        *("authorships_author_display_name", "authorships_raw_author_name"),
    ),
    "year": ("publication_year", "issued"),
    "journal": (
        *("publication_title", "source_title", "container_title", "journal_book"),
        "primary_location_source_display_name",
    ),
    "pmid": ("medline_pmid", "ids_pmid", "pubmed_id", "pub_med_id"),
    "pmcid": ("ids_pmcid",),
    "doi": ("ids_doi",),
    "retracted": ("is_retracted",),
}
# An error message quotes the first name of each. With an identifier, the text can be looked up.
_REQUIRED = [
    "title|display_name|article_title",
    "abstract or text|abstract|text|abstract_note|doi|pmid|medline_pmid",
]
_NO_ABSTRACT = re.compile(r"\W*(?:no abstract(?: is)?|abstract not)(?: available)?\W*")
_IN_ZOTEROS_EXTRA = re.compile(r"\b(PMID|PMCID|DOI): ?(\S+)")
_YES, _NO = ("true", "yes", "y", "1", "retracted"), ("false", "no", "n", "0", "")
# "TI  - ", also with the spaces and dash that a word processor puts in their place
_TAG = re.compile(r"^([A-Z][A-Z\d][A-Z \xa0]{2})[-–—](?:[ \xa0]|$)", re.MULTILINE)
_FIRST_TAG = re.compile(r"^(?:TY  |PMID)- ", re.MULTILINE)
_LONGEST_PREAMBLE = 500  # some exports open with a few lines on their provider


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


def read_library(path: str | Path) -> Library:
    return Library(read_documents(path))


def read_documents(path: str | Path) -> list[Work]:
    """A document for each row. docs/lookups.md lists the columns."""
    file = user_path(path)
    rows = _read_tagged_records(file) or read_table(file, _REQUIRED)
    return [_document(_rename_columns(row)) for row in rows]


def _document(row: Row) -> Work:
    abstract, text = _text(row, "abstract"), _text(row, "text") or _text(row, "full_text")
    if not (abstract or text or _text(row, "title") or _text(row, "doi") or _text(row, "pmid")):
        raise InputError(f"{row.place}: the document is empty. Fill in its title and its text.")
    source = source_in(row)
    ids = ids_in_url(source.url)
    if ids.get("doi", "") not in unquote(source.url or ""):
        del ids["doi"]  # it was inferred, and rules of inference must not change a library's hash
    year = re.search(r"\d{4}", plain_id(row.cells.get("year")))
    described = {
        "title": " ".join((source.title or "").split()),
        "text": abstract,
        "full_text": "" if text == abstract else text,
        "authors": _family_names(row.cells.get("authors")),
        "year": int(year[0]) if year else None,
        "other_names": _text(row, "journal"),
        "retracted": _is_retracted(row),
    }
    return Work.model_validate(ids | source.identifiers() | described)


def _rename_columns(row: Row) -> Row:
    cells = dict(row.cells)
    if isinstance(ids := cells.get("ids"), dict):  # OpenAlex's JSON
        cells |= {f"ids_{kind}": value for kind, value in ids.items()}
    if isinstance(index := cells.get("abstract_inverted_index"), dict):
        placed = sorted((place, word) for word, places in index.items() for place in places)
        cells["abstract"] = " ".join(word for _, word in placed)
    if "abstract_note" in cells:  # Zotero has "Okafor, Nora; Berg, Per"
        cells["author"] = re.sub(",[^;]*", "", str(cells.get("author") or ""))
    csl_note = cells.get("note") if "issued" in cells else None
    for kind, value in _IN_ZOTEROS_EXTRA.findall(str(cells.get("extra") or csl_note)):
        cells[kind.lower()] = cells.get(kind.lower()) or value
    for ours, theirs in _EXPORTED_AS.items():
        given = (cells.get(name) for name in (ours, *theirs))
        cells[ours] = next((cell for cell in given if cell not in (None, "")), None)
    for kind in ("pmid", "pmcid"):  # Embase has a link after the number, and OpenAlex only a link
        if "http" in str(cells[kind]) and (number := re.search(r"\d+", str(cells[kind]))):
            cells[kind] = number[0]
    abstract = str(cells["abstract"]).strip().lower()
    if is_missing(abstract) or _NO_ABSTRACT.fullmatch(abstract):
        cells["abstract"] = None
    return Row(row.place, cells)


def _text(row: Row, column: str) -> str:
    value = row.cells.get(column)
    if isinstance(value, list | dict):
        raise InputError(f"{row.place}: {column} is {value!r:.40}. It should be plain text.")
    lines = ("" if value is None else str(value)).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def _family_names(authors: object) -> tuple[str, ...]:
    """Okafor and Vries, from "Okafor NB; Per de Vries", from a list, or from a list of objects."""
    if isinstance(authors, list):
        authors = [*map(_name_in, authors)]
    written = unicodedata.normalize("NFC", str(authors or ""))
    people = re.split(r"[,;|&]| and ", re.sub(r"\bet al\b", "", written))
    spelled_out = [re.findall(r"[^\W\d_]*[^\W\d_A-Z][^\W\d_]*", person) for person in people]
    return tuple(names[-1] for names in spelled_out if names)


def _name_in(author: object) -> object:
    """The name in an author object of CSL JSON or OpenAlex."""
    if not isinstance(author, dict):
        return author
    names = (author.get(field) for field in ("family", "literal", "display_name", "author"))
    return _name_in(next(filter(None, names), str(author)))


def _is_retracted(row: Row) -> bool:
    value = plain_id(row.cells.get("retracted")).lower()
    if value not in _YES + _NO:
        raise InputError(f"{row.place}: retracted is {value!r:.40}. Write yes, no or nothing.")
    return value in _YES


class _NbibParser(rispy.RisParser):  # type: ignore[misc]
    """PubMed's form of RIS: tags of up to four letters, and a blank line after each record."""

    START_TAG = "PMID"

    def parse_line(self, line: str) -> tuple[str | None, str]:
        if not line.strip():
            return self.END_TAG, ""
        return (line[:4].strip(), line[5:].strip()) if line[4:5] == "-" else (None, line.strip())


def _read_tagged_records(path: Path) -> list[Row]:
    """A row for each record of a RIS or nbib file. There are none if it is in neither format."""
    text = "" if is_workbook(path) else read_text(path)
    text = _TAG.sub(lambda found: f"{found[1].strip():4}- ", text)
    if not (first := _FIRST_TAG.search(text, endpos=_LONGEST_PREAMBLE)):
        return []
    is_nbib = first[0].startswith("PMID")
    tags = {tag: tag for tag in map(str.strip, _TAG.findall(text))}
    records = rispy.loads(
        f"{text}\n\nER  - ",
        implementation=_NbibParser if is_nbib else rispy.RisParser,
        mapping=tags,
        list_tags=[tag for tag in tags if tag not in ("TY", "PMID")],
        delimiter_tags_mapping={},
        skip_unknown_tags=True,
    )
    if len(records) != (expected := len(_FIRST_TAG.findall(text))):
        ending = "a blank line" if is_nbib else 'the line "ER  - "'
        raise InputError(
            f"{path} starts {expected} records but ends {len(records)}. End each with {ending}."
        )
    return [Row(f"{path}, record {n}", _cells_of(record)) for n, record in enumerate(records, 1)]


def _cells_of(record: dict[str, Any]) -> dict[str, Any]:
    """A RIS or nbib record in a library's own layout."""

    def lines(*tags: str) -> list[str]:
        return next((record[tag] for tag in tags if tag in record), [])

    def text(*tags: str) -> str:
        return " ".join(lines(*tags)).strip()

    # An accession number is a PMID only if the record says that it is from PubMed.
    is_pubmeds = re.search("pubmed|medline|nlm", text("DB") + text("DP"), re.IGNORECASE)
    accession = text("AN") if is_pubmeds and text("AN").isdecimal() else None
    dois = re.findall(r"10\.\d{4,9}/\S+", text("DO"))
    dois += re.findall(r"(10\.\S+) \[doi\]", f"{text('AID')} {text('LID')}")
    links = [link for link in text("UR").replace(";", " ").split() if link.startswith("http")]
    return {
        "title": text("TI", "T1", "BTI"),
        "abstract": text("AB", "N2"),
        "authors": [name.partition(",")[0] for name in lines("FAU", "AU", "A1")],
        "year": text("DP") if "PMID" in record else text("PY", "Y1", "DA"),
        "journal": text("JF", "T2", "JO", "JA", "JT"),
        "pmid": record.get("PMID") or text("PM") or accession,
        "pmcid": text("PMC"),
        "doi": next(iter(dois), None),
        "url": next(iter(links), None),
        "retracted": "RIN" in record or "Retracted Publication" in lines("PT"),
    }
