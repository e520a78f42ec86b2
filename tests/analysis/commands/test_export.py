import csv
from pathlib import Path

import pytest

from stand_ins.providers import by_answer
from tests.running import command, grade

pytestmark = pytest.mark.usefixtures("providers", "registries")


def test_export_is_tidy_and_formulas_stay_text(providers):
    providers.reply = by_answer
    log = grade([("@SUM(1)", 10), -5], [10], answers=["=1+2", "?"])

    def exported(*options):
        command("export", log.location, "--output", "out.csv", *options)
        with Path("out.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    assert [(r["answer"], r["score"], r["graded"]) for r in exported()] == [
        ("'=1+2", "50", "1"),
        ("?", "", "0"),
    ]
    assert [(r["criterion"], r["points"], r["met"]) for r in exported("--rows", "verdict")] == [
        ("'@SUM(1)", "10", "1"),
        ("Says thing 2.", "-5", "1"),
        ("Says thing 1.", "10", ""),
    ]
