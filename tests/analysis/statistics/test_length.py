import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

from clinical_analysis.results.statistics.differences import at_equal_length


def test_the_gap_at_equal_length_is_statsmodels_intercept():
    chance = np.random.default_rng(0)
    logs = chance.normal(0.3, 0.5, 40)
    gaps = 12 * logs - 1 + chance.normal(0, 8, 40)
    theirs = OLS(gaps, np.column_stack([np.ones(40), logs])).fit()
    ours = at_equal_length(gaps, np.exp(logs))
    assert ours.difference == pytest.approx(theirs.params[0])
    assert ours.stderr == pytest.approx(theirs.bse[0])
    assert [ours.ci_low, ours.ci_high] == pytest.approx(theirs.conf_int()[0])


@pytest.mark.parametrize(
    ("ratios", "is_given"),
    [
        ([2] * 27 + [0.5] * 3, True),
        ([2] * 28 + [0.5] * 2, False),
        ([0.5] * 28 + [2] * 2, False),
        ([1] * 26 + [2, 2, 0.5, 0.5], False),
        ([2, 0.5], False),
        ([], False),
    ],
)
def test_each_side_must_be_the_longer_in_a_tenth_of_the_questions(ratios, is_given):
    assert (at_equal_length(range(len(ratios)), ratios) is not None) is is_given


def test_equal_gaps_stay_what_they_are():
    found = at_equal_length([5, 5, 5, 5], [2, 0.5, 3, 1])
    assert found.difference == pytest.approx(5)
    assert found.stderr == pytest.approx(0)
