"""Numbers and tables as people read them."""

import math
import re

import pytest

from clinical_analysis.output.terminal import money, number
from tests.analysis.small_runs import scored
from tests.running import command


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (100 * 65 / 80, "81.3"),
        (-0.25, "-0.3"),
        (100 * 0.2865, "28.7"),
        (-0.01, "0.0"),
        (math.nan, "n/a"),
    ],
)
def test_a_half_is_rounded_up(value, written):
    assert number(value) == written


def test_a_small_cost_is_not_shown_as_nothing():
    assert [*map(money, [0.00042, 12.345, 0, None])] == ["$0.00042", "$12.35", "$0.00", "n/a"]


def test_at_80_columns_figures_stay_whole(providers, monkeypatch):
    for name, marks in {"a": "+8", "b": "88", "c": "8."}.items():
        scored(providers, marks, f"anthropic/claude-haiku-4-5-20251001 + evidence_rag_{name}")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("FORCE_COLOR", "1")
    lines = re.sub(r"\x1b\[[\d;]*m", "", command("report", "logs").stdout).splitlines()
    assert max(map(len, lines)) <= 80
    assert any("90.0 (0.0 to 100.0)" in line for line in lines)
