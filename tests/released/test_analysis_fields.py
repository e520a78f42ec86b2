"""The JSON fields and CSV columns of format 1's release. A failure here is a break for users."""

import csv
from pathlib import Path

import pytest

from clinical_scorers.arithmetic import PICO_ITEMS
from stand_ins.public_data import ROOT
from tests.analysis.small_runs import scored
from tests.running import as_json, command

PANCAN, PRECISION = (
    ROOT / "tests/fixtures/format-1" / name for name in ("pancanbench.eval", "precision.eval")
)
MEAN = "n mean stderr ci_low ci_high"
DIFFERENCE = "n difference stderr ci_low ci_high p_value detectable wins ties losses"
ABOUT = "system benchmark data instructions judges grading evidence log question_id epoch"


def lacking(fields, found):
    return set(fields.split()) - set(found)


def test_report_keeps_its_fields():
    report = as_json("report", PANCAN, PRECISION)
    assert not lacking("leaderboards complete", report)
    pancan, precision = report["leaderboards"]
    assert not lacking("benchmark release measure benchmark_result settings standings", pancan)
    settings = "benchmark data instructions judges grading evidence subset"
    assert not lacking(settings, pancan["settings"])
    (standing,) = precision["standings"]
    assert not lacking(
        f"{MEAN} system log planned answered graded worst_case best_case words notes items ratings "
        "not_told_apart_from juror_agreement without_own_provider citations supported_share "
        "has_error",
        standing,
    )
    for item in (*PICO_ITEMS, "has_citations"):
        assert not lacking(MEAN, standing["items"][item])
    assert not lacking(MEAN, standing["supported_share"])
    assert not lacking(MEAN, pancan["standings"][0]["has_error"])
    assert not lacking("1 2 3 4 5", standing["ratings"])
    assert not lacking("alpha unanimous", standing["juror_agreement"])
    statuses = "cited verified mismatched not_found unverified unreachable retracted"
    assert not lacking(statuses, standing["citations"])


def test_compare_keeps_its_fields(providers):
    gap = as_json("compare", scored(providers, "+"), scored(providers, "0"))
    assert not lacking(
        f"{DIFFERENCE} a b measure left_out complete differing_settings items moved_questions "
        "moved_items",
        gap,
    )
    for movers in (gap["moved_questions"], gap["moved_items"]):
        assert not lacking("question_id item_id text a b", movers[0])
    for item in PICO_ITEMS:
        assert not lacking(DIFFERENCE, as_json("compare", PRECISION, PRECISION)["items"][item])


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ("verdict", "scorer item_id criterion points panel_met judge met reason"),
        (
            "question",
            "question score score_low score_high penalties answered graded problem answer rating "
            "top_rating has_citations fact_check_has_error citation_check_supported_share",
        ),
    ],
)
def test_export_keeps_its_columns(rows, columns):
    command("export", PANCAN, PRECISION, "--output", "all.csv", "--rows", rows)
    with Path("all.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not lacking(f"{ABOUT} {columns}", next(csv.reader(file)))
