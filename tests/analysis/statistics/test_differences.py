import numpy as np
import pytest
from scipy import stats

from clinical_analysis.statistics.differences import holm, paired


def test_the_interval_covers_the_truth_95_times_in_100():
    chance, covered = np.random.default_rng(0), 0
    for _ in range(2000):
        hardness = chance.beta(5, 2, 40)
        a, b = (dict(enumerate(10.0 * chance.binomial(10, p))) for p in (hardness, 0.9 * hardness))
        gap = paired(a, b)
        covered += gap.ci_low <= 100 * 0.1 * 5 / 7 <= gap.ci_high
    assert 0.935 <= covered / 2000 <= 0.965


def test_the_paired_test_is_scipys_and_holm_is_the_textbooks():
    a, b = [80, 60, 75, 90], [70, 62, 60, 71]
    ours, theirs = paired(dict(enumerate(a)), dict(enumerate(b))), stats.ttest_rel(a, b)
    assert (ours.p_value, ours.ci_low) == pytest.approx(
        (theirs.pvalue, theirs.confidence_interval().low)
    )
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert paired({1: 1, 2: 1}, {1: 0, 2: 0}).p_value == 0.5
