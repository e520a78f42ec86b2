import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from clinical_analysis.results.statistics.agreement import rater_pair


def test_the_kappa_interval_resamples_questions_and_is_seeded():
    def interval(question_of):
        a = {(question_of(n), n): n % 2 == 0 for n in range(200)}
        b = {(question, n): met == (n < 150) for (question, n), met in a.items()}
        pair = rater_pair(("a", a), ("b", b), frozenset())
        return pair.kappa, pair.kappa_high - pair.kappa_low

    (kappa, narrow), (_, wide) = interval(str), interval(lambda n: str(n // 50))
    assert (kappa, narrow) == pytest.approx(interval(str))
    assert kappa == pytest.approx(0.5)
    assert wide > 3 * narrow


def test_sensitivity_and_specificity_take_the_second_rater_as_the_reference():
    marks = [(True, True)] * 6 + [(True, False)] * 1 + [(False, True)] * 2 + [(False, False)] * 4
    a, b = ({(str(n), "1"): pair[side] for n, pair in enumerate(marks)} for side in (0, 1))
    pair = rater_pair(("a", a), ("b", b), frozenset())
    assert dict(pair.table) == {"both": 6, "only_a": 1, "only_b": 2, "neither": 4}
    assert pair.sensitivity == pytest.approx(6 / 8)
    assert pair.specificity == pytest.approx(4 / 5)
    assert pair.kappa == pytest.approx(cohens_kappa([[6, 1], [2, 4]]).kappa)
