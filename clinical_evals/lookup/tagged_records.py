"""Reading RIS files and PubMed's nbib exports, as rows in a library's own layout."""

import re
from pathlib import Path
from typing import Any

import rispy

from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row
from clinical_evals.files.text import read_text
from clinical_evals.files.workbooks import is_workbook

# "TI  - ", also with the spaces and dash that a word processor puts in their place
_TAG = re.compile(r"^([A-Z][A-Z\d][A-Z \xa0]{2})[-–—](?:[ \xa0]|$)", re.MULTILINE)
_FIRST_TAG = re.compile(r"^(?:TY  |PMID)- ", re.MULTILINE)
_LONGEST_PREAMBLE = 500  # some exports open with a few lines on their provider


class _NbibParser(rispy.RisParser):  # type: ignore[misc]
    """PubMed's form of RIS: tags of up to four letters, and a blank line after each record."""

    START_TAG = "PMID"

    def parse_line(self, line: str) -> tuple[str | None, str]:
        if not line.strip():
            return self.END_TAG, ""
        return (line[:4].strip(), line[5:].strip()) if line[4:5] == "-" else (None, line.strip())


def read_tagged_records(path: Path) -> list[Row]:
    """A row for each record. There are none if the file is in neither format."""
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
    read = _nbib_cells if is_nbib else _ris_cells
    return [Row(f"{path}, record {n}", read(record)) for n, record in enumerate(records, 1)]


def _nbib_cells(record: dict[str, Any]) -> dict[str, Any]:
    doi = re.search(r"(10\.\S+) \[doi\]", f"{_text(record, 'AID')} {_text(record, 'LID')}")
    return {
        "title": _text(record, "TI", "BTI"),
        "abstract": _text(record, "AB"),
        "authors": _family_names(record, "FAU", "AU"),
        "year": _text(record, "DP"),
        "journal": _text(record, "JT"),
        "pmid": record["PMID"],
        "pmcid": _text(record, "PMC"),
        "doi": doi and doi[1],
        "retracted": "RIN" in record or "Retracted Publication" in record.get("PT", []),
    }


def _ris_cells(record: dict[str, Any]) -> dict[str, Any]:
    # An accession number is a PMID only if the record says that it is from PubMed.
    is_pubmeds = re.search("pubmed|medline|nlm", _text(record, "DB") + _text(record, "DP"), re.I)
    accession = _text(record, "AN") if is_pubmeds else ""
    links = [link for link in _text(record, "UR").replace(";", " ").split() if link[:4] == "http"]
    return {
        "title": _text(record, "TI", "T1"),
        "abstract": _text(record, "AB", "N2"),
        "authors": _family_names(record, "AU", "A1"),
        "year": _text(record, "PY", "Y1", "DA"),
        "journal": _text(record, "JF", "T2", "JO", "JA"),
        "pmid": _text(record, "PM") or (accession if accession.isdecimal() else None),
        "doi": next(iter(re.findall(r"10\.\d{4,9}/\S+", _text(record, "DO"))), None),
        "url": next(iter(links), None),
    }


def _text(record: dict[str, Any], *tags: str) -> str:
    """The value of the first of these tags that the record has, with its lines joined."""
    return " ".join(next((record[tag] for tag in tags if tag in record), [])).strip()


def _family_names(record: dict[str, Any], *tags: str) -> list[str]:
    names: list[str] = next((record[tag] for tag in tags if tag in record), [])
    return [name.partition(",")[0] for name in names]
