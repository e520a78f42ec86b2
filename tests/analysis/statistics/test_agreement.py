from clinical_analysis.statistics.agreement import rater_pair


def test_the_kappa_interval_resamples_questions_and_is_seeded():
    def interval(question_of):
        a = {(question_of(n), n): n % 2 == 0 for n in range(200)}
        b = {(question, n): met == (n < 150) for (question, n), met in a.items()}
        pair = rater_pair(("a", a), ("b", b), frozenset())
        return pair.kappa, pair.kappa_high - pair.kappa_low

    (kappa, narrow), (_, wide) = interval(str), interval(lambda n: str(n // 50))
    assert (kappa, narrow) == interval(str)
    assert kappa == 0.5
    assert wide > 3 * narrow
