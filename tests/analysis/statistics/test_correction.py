import math

import numpy as np
import pytest
from scipy import stats

from clinical_analysis.raters.experts import read_expert_ratings
from clinical_analysis.results.statistics.correction import (
    corrected_mean,
    gap_difference,
    large_error_in,
)
from clinical_scorers.arithmetic import score_bounds
from stand_ins.public_data import DATA
from tests.needs import needs_data

QUESTIONS, RATED, TRIALS = 282, 20, 2000


def by_question(values):
    return dict(enumerate(values))


def estimate(judge, clinicians, rated, max_item_effect, highest):
    """The first `rated` questions are the ones on the sheet."""
    gaps = (judge - clinicians)[:rated]
    return corrected_mean(
        by_question(judge),
        by_question(gaps),
        large_error_in(judge, max_item_effect, highest),
        highest,
    )


def rubric_scores(chance, harsher=9, noise=15, questions=QUESTIONS):
    clinicians = 100 * chance.beta(5, 1.5, questions)
    return np.clip(clinicians - chance.normal(harsher, noise, questions), 0, 100), clinicians


def rarely_far_off(chance):
    clinicians = 100 * chance.beta(5, 1.5, QUESTIONS)
    return np.where(chance.random(QUESTIONS) < 0.1, clinicians * 0.6, clinicians), clinicians


def sometimes_zero(chance):
    clinicians = 100 * chance.beta(5, 1.5, QUESTIONS)
    return np.where(chance.random(QUESTIONS) < 0.06, 0, clinicians), clinicians


def yes_or_no(share, missed, invented):
    def scores(chance):
        clinicians = chance.random(QUESTIONS) < share
        wrong = chance.random(QUESTIONS) < np.where(clinicians, missed, invented)
        return (clinicians ^ wrong).astype(float), clinicians.astype(float)

    return scores


def covers(result, truth):
    return result.ci_low <= truth <= result.ci_high


@pytest.mark.parametrize(
    ("scores", "max_item_effect", "highest"),
    [
        pytest.param(rubric_scores, 12, 100, id="a harsh judge"),
        pytest.param(lambda chance: rubric_scores(chance, 0, 30), 12, 100, id="a noisy judge"),
        pytest.param(rarely_far_off, 12, 100, id="a judge that is rarely far off"),
        pytest.param(sometimes_zero, 12, 100, id="a judge that sometimes gives nothing"),
        pytest.param(yes_or_no(0.5, 0.15, 0.15), 1, 1, id="errors both ways"),
        pytest.param(yes_or_no(0.5, 0.2, 0), 1, 1, id="few errors, one way"),
        pytest.param(yes_or_no(0.3, 0, 0.4), 1, 1, id="many errors, one way"),
        pytest.param(yes_or_no(0.05, 0.5, 0.02), 1, 1, id="a rare top rating"),
    ],
)
def test_the_interval_covers_the_clinicians_mean_with_20_of_282_rated(
    scores, max_item_effect, highest
):
    chance = np.random.default_rng(0)
    runs = [scores(chance) for _ in range(TRIALS)]
    hits = [covers(estimate(*run, RATED, max_item_effect, highest), run[1].mean()) for run in runs]
    assert np.mean(hits) >= 0.93


def test_a_good_judge_makes_the_interval_narrower_than_the_clinicians_alone_would():
    judge, clinicians = rubric_scores(np.random.default_rng(0), noise=6)
    result = estimate(judge, clinicians, RATED, 12, 100)
    assert result.stderr < 0.8 * stats.sem(clinicians[:RATED])


@pytest.mark.parametrize("score", [0, 1])
def test_agreeing_on_all_20_leaves_room_for_what_20_can_miss(score):
    same = np.full(QUESTIONS, float(score))
    result = estimate(same, same, RATED, 1, 1)
    assert result.mean == pytest.approx(score)
    assert result.ci_high - result.ci_low >= 1 - 0.05 ** (1 / RATED)


def test_the_estimate_stays_on_the_scale():
    result = corrected_mean({"a": 0, "b": 0, "c": 1, "d": 1}, {"a": -1, "b": -1}, 1, 1)
    assert (result.mean, result.ci_high) == pytest.approx((1, 1))


def test_with_every_answer_rated_the_interval_is_that_of_the_clinicians_own_mean():
    result = corrected_mean({"a": 50, "b": 60, "c": 70}, {"a": 0, "b": 5, "c": 10}, 100, 100)
    expected = stats.ttest_1samp([50, 55, 60], 0).confidence_interval()
    assert (result.ci_low, result.ci_high) == pytest.approx(tuple(expected))


def test_one_rating_gives_no_interval_and_none_gives_no_estimate():
    one = corrected_mean({"a": 40, "b": 60}, {"a": -10}, 10, 100)
    assert one.mean == pytest.approx(60)
    assert math.isnan(one.ci_low)
    assert math.isnan(corrected_mean({"a": 40}, {}, 10, 100).mean)


def test_it_equals_ppi_python():
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    def theirs(function, rated, **options):
        parts = clinicians[:rated], judge[:rated], judge[rated:]
        return np.ravel(function(*parts, lam=1 - rated / len(judge), **options))

    judge, clinicians = rubric_scores(np.random.default_rng(0), questions=20_000)
    few = estimate(judge, clinicians, RATED, 12, 100)
    assert [few.mean] == pytest.approx(theirs(ppi_mean_pointestimate, RATED))
    # Their interval is for large samples, where our allowances for a small one vanish.
    many = estimate(judge, clinicians, 5000, 12, 100)
    interval = theirs(ppi_mean_ci, 5000, alpha=0.05)
    assert [many.ci_low, many.ci_high] == pytest.approx(interval, abs=0.001)


def test_with_every_question_rated_it_is_the_clinicians_own_t_interval():
    judge, clinicians = rubric_scores(np.random.default_rng(0))
    result = estimate(judge, clinicians, QUESTIONS, 0, 100)
    interval = stats.ttest_1samp(clinicians, 0).confidence_interval()
    assert (result.ci_low, result.ci_high) == pytest.approx(interval)


def test_gaps_are_compared_in_pairs_or_apart_as_their_questions_allow():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    same = gap_difference(by_question(a), by_question(b), 0)
    assert (same.ci_low, same.ci_high) == pytest.approx(stats.ttest_rel(a, b).confidence_interval())
    apart = gap_difference(by_question(a), dict(enumerate(b, 100)), 0)
    stderr = math.hypot(stats.sem(a), stats.sem(b))
    assert apart.ci_high - apart.difference == pytest.approx(stats.t.ppf(0.975, 11) * stderr)


def test_equal_gaps_do_not_prove_that_the_judge_is_fair():
    none = by_question([0] * RATED)
    assert gap_difference(none, none, 1).ci_high > 0.1


def test_the_intervals_of_several_pairs_hold_together():
    a, b = by_question([1, 5, 2, 8]), by_question([0, 1, 2, 3])
    one_of_ten = gap_difference(a, b, 0, pairs=10)
    interval = stats.ttest_rel([1, 5, 2, 8], [0, 1, 2, 3]).confidence_interval(1 - 0.05 / 10)
    assert (one_of_ten.ci_low, one_of_ten.ci_high) == pytest.approx(interval)


def study_scores():
    """The study judge's scores of the 40 answers, its experts' mean, and an item's effect."""
    answers, raters = read_expert_ratings(DATA / "pancanbench/expert_ratings")
    points = {
        a["question_number"]: [
            int(i["min_points"]) or int(i["max_points"]) for i in a["rubric_items"]
        ]
        for a in answers
    }

    def scores(rater):
        def score(id):
            items = [(p, raters[rater][id, str(n)]) for n, p in enumerate(points[id], 1)]
            return score_bounds(items)[0]

        return np.array([score(id) for id in points])

    max_item_effects = [
        100 * max(map(abs, ps)) / sum(p for p in ps if p > 0) for ps in points.values()
    ]
    return (
        scores("study judge"),
        (scores("expert 1") + scores("expert 2")) / 2,
        np.mean(max_item_effects),
    )


@needs_data
def test_the_studys_judge_runs_9_4_points_below_its_experts():
    judge, experts, max_item_effect = study_scores()
    corrected = estimate(judge, experts, 40, max_item_effect, 100)
    assert corrected.mean - judge.mean() == pytest.approx(9.4, abs=0.05)


@needs_data
def test_the_interval_covers_on_runs_resampled_from_the_studys_ratings():
    judge, experts, max_item_effect = study_scores()
    runs = np.random.default_rng(0).integers(40, size=(TRIALS, QUESTIONS))
    results = [estimate(judge[run], experts[run], RATED, max_item_effect, 100) for run in runs]
    hits = [covers(result, experts[run].mean()) for result, run in zip(results, runs, strict=True)]
    assert np.mean(hits) == pytest.approx(0.98, abs=0.005)
    assert np.mean([r.ci_high - r.ci_low for r in results]) == pytest.approx(18, abs=0.5)
