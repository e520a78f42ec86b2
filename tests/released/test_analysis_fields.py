"""The JSON fields and CSV columns that the docs show. A failure here is a break for users."""

import csv
from pathlib import Path

import pytest

from stand_ins.public_data import ROOT
from tests.running import as_json, command

PRECISION = ROOT / "tests/fixtures/format-3/precision.eval"


def lacking(fields, found):
    return set(fields.split()) - set(found)


def test_report_keeps_its_fields():
    (board,) = as_json("report", PRECISION)["leaderboards"]
    assert not lacking("standings pairs evidence judging", board)
    assert not lacking(
        "mean n worst_case best_case planned answered graded counted coverage confirmed_top_rating "
        "not_told_apart_from cannot_be_compared_with items item_shares has_error faults "
        "missing_votes epochs draft_items corrected_verdicts words notes lost missed "
        "shows_retrieval no_known_evidence matched_alone usage groups missed_items",
        board["standings"][0],
    )


def test_compare_keeps_its_fields():
    assert not lacking(
        "verdict difference items unanswered_as_zero worst_case best_case confirmed_top_rating "
        "detectable answered planned usage new_penalties new_wrong_claims new_invented_citations "
        "new_contradicted_statements at_equal_length moved_questions moved_items gate",
        as_json("compare", PRECISION, PRECISION),
    )


@pytest.mark.parametrize(
    ("rows", "columns"),
    [("question", "missed"), ("source", "use"), ("statement", "kind support quotes")],
)
def test_export_keeps_its_columns(rows, columns):
    command("export", PRECISION, "--output", "all.csv", "--rows", rows)
    with Path("all.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not lacking(f"about {columns}", next(csv.reader(file)))
