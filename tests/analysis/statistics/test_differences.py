import itertools

import numpy as np
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from clinical_analysis.results.statistics.differences import (
    holm_levels,
    most_significant_lead,
    paired,
    questions_needed,
)


def test_the_interval_covers_the_truth_95_times_in_100():
    chance, covered = np.random.default_rng(0), 0
    for _ in range(2000):
        hardness = chance.beta(5, 2, 40)
        a, b = (dict(enumerate(10.0 * chance.binomial(10, p))) for p in (hardness, 0.9 * hardness))
        gap = paired(a, b)
        covered += gap.ci_low <= 100 * 0.1 * 5 / 7 <= gap.ci_high
    assert 0.935 <= covered / 2000 <= 0.965


def test_the_paired_test_is_scipys():
    a, b = [80, 60, 75, 90], [70, 62, 60, 71]
    ours, theirs = paired(dict(enumerate(a)), dict(enumerate(b))), stats.ttest_rel(a, b)
    assert (ours.p_value, ours.ci_low) == pytest.approx(
        (theirs.pvalue, theirs.confidence_interval().low)
    )
    assert paired({1: 1, 2: 1}, {1: 0, 2: 0}).p_value == pytest.approx(0.5)


def from_counts(wins, ties, losses, size=1, alpha=0.05):
    gaps = [size] * wins + [0] * ties + [-size] * losses
    return paired(dict(enumerate(gaps)), dict.fromkeys(range(len(gaps)), 0), True, alpha)


@pytest.mark.parametrize("counts", [(4, 26, 0), (0, 30, 0), (3, 10, 3), (9, 40, 21), (0, 0, 7)])
def test_proportions_get_statsmodels_exact_mcnemar_test(counts):
    wins, ties, losses = counts
    gap = from_counts(*counts)
    assert gap.test == "McNemar's exact test"
    assert gap.p_value == pytest.approx(mcnemar([[ties, wins], [losses, 0]], exact=True).pvalue)


@pytest.mark.parametrize("counts", [(4, 26, 0), (0, 30, 0), (9, 40, 21)])
def test_their_interval_is_walds_with_one_more_win_and_loss(counts):
    wins, ties, losses = counts
    gaps = [1] * (wins + 1) + [0] * ties + [-1] * (losses + 1)
    ((low, high),) = OLS(gaps, np.ones(len(gaps))).fit(cov_type="HC0").conf_int()
    gap = from_counts(*counts)
    assert gap.ci_low == pytest.approx(low)
    assert gap.ci_high == pytest.approx(high)


@pytest.mark.parametrize(("win", "loss"), [(0.02, 0.02), (0.1, 0.01), (0.25, 0.1)])
def test_that_interval_covers_the_truth_at_30_questions(win, loss):
    outcomes = [(w, 30 - w - lost, lost) for w in range(31) for lost in range(31 - w)]
    gaps = {counts: from_counts(*counts) for counts in outcomes}
    covering = [counts for counts, gap in gaps.items() if gap.ci_low <= win - loss <= gap.ci_high]
    assert stats.multinomial.pmf(covering, 30, [win, 1 - win - loss, loss]).sum() >= 0.94


def test_proportions_averaged_over_epochs_get_t_only_if_enough_questions_differ():
    few, many = from_counts(4, 26, 0, size=0.5), from_counts(9, 19, 2, size=0.5)
    assert few.p_value == pytest.approx(0.125)
    assert few.ci_low < 0
    assert many.p_value == pytest.approx(stats.ttest_1samp([1] * 9 + [0] * 19 + [-1] * 2, 0).pvalue)


@pytest.mark.parametrize(("n", "has_interval"), [(0, False), (1, False), (5, False), (6, True)])
def test_equal_gaps_have_an_interval_only_where_the_sign_test_has_one(n, has_interval):
    gap = paired(dict.fromkeys(range(n), 80), dict.fromkeys(range(n), 70))
    assert (gap.ci_low == pytest.approx(10)) is has_interval
    assert (gap.p_value < 0.05) is has_interval


def test_an_interval_stays_within_what_is_possible():
    gap = paired({1: 0, 2: 0, 3: 20}, {1: 100, 2: 100, 3: 80})
    assert gap.ci_low == -100
    assert gap.ci_high == pytest.approx(
        stats.ttest_1samp([-100, -100, -60], 0).confidence_interval().high
    )


def test_no_grades_within_their_ranges_give_a_lower_p_value_than_the_one_found():
    known = [2, 3, 1, -1, 3, 2]
    by_search = min(stats.ttest_1samp([*known, x], 0).pvalue for x in np.linspace(-5, 100, 1051))
    assert stats.ttest_1samp([*known, 100], 0).pvalue > 0.05 > by_search
    ranges = [*((gap, gap) for gap in known), (-5, 100)]
    assert most_significant_lead(ranges, proportion=False) == pytest.approx(by_search, rel=1e-3)


def test_11_wins_and_3_losses_in_209_are_no_lead_by_the_test_or_the_interval():
    gap = from_counts(11, 195, 3)
    assert not gap.is_significant
    assert gap.ci_low == pytest.approx(
        (2 * stats.binomtest(11, 14).proportion_ci().low - 1) * 14 / 209
    )


@pytest.mark.parametrize("alpha", [0.05, 0.05 / 3, 0.05 / 231])
@pytest.mark.parametrize("size", [1, 0.5])
def test_an_interval_excludes_zero_exactly_when_its_test_is_significant(alpha, size):
    for wins, losses, ties in itertools.product(range(18), range(6), [1, 190]):
        gap = from_counts(wins, ties, losses, size, alpha)
        assert (gap.ci_low > 0 or gap.ci_high < 0) is gap.is_significant


def test_holms_levels_reject_what_statsmodels_does():
    for p_values in np.array([[0.01, 0.04, 0.03, 0.005], [0.012, 0.016, 0.024, 0.049]]):
        assert list(p_values < holm_levels(p_values)) == list(
            multipletests(p_values, method="holm")[0]
        )


def test_the_questions_needed_are_those_of_the_usual_formulas():
    # With no discordant pair, the interval reaches 1.96 * sqrt(2) / (n + 2) each way.
    assert questions_needed([0] * 40, True, 0.02) == pytest.approx(137, rel=0.06)
    assert questions_needed([10, -10] * 5, False, 2) == pytest.approx((1.96 * 10 / 2) ** 2, rel=0.1)
    assert questions_needed([10, -10], False, 0) is None
