import itertools
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_evals.answers.answer import read_answer
from clinical_evals.solvers.saved import read_saved_answers
from clinical_scorers.arithmetic import anyone, majority, score_bounds, settled_rating
from pancanbench_task.dataset import load_questions
from stand_ins.public_data import ANSWERS, HUB, recorded
from tests.needs import needs_data

vote = st.sampled_from([True, False, None])
rubrics = st.lists(st.tuples(st.integers(-10, 10), vote), max_size=6).map(lambda r: [(5, None), *r])


def completions(votes):
    return itertools.product(*([False, True] if v is None else [v] for v in votes))


def test_the_cards_example_scores_70():
    assert score_bounds([(80, True), (20, False), (-10, True)]) == (70, 70)


@given(rubrics)
def test_bounds_are_the_worst_and_best_of_all_ways_to_decide(items):
    points = [p for p, _ in items]
    possible = sum(p for p in points if p > 0)
    scores = [
        100 * max(0, sum(itertools.compress(points, case))) / possible
        for case in completions([met for _, met in items])
    ]
    assert score_bounds(items) == (min(scores), max(scores))


@given(st.lists(vote, min_size=1, max_size=7))
@pytest.mark.parametrize(
    ("rule", "decide"), [(majority, lambda case: sum(case) > len(case) / 2), (anyone, any)]
)
def test_a_vote_is_decided_exactly_when_no_failed_judge_could_change_it(rule, decide, votes):
    outcomes = {decide(case) for case in completions(votes)}
    assert rule(votes) == (outcomes.pop() if len(outcomes) == 1 else None)


# By faithful, full match, and then the partial matches 000, 001, 010, 011, 100, 101, 110, 111.
RATINGS = dict(
    zip(
        itertools.product([False, True], repeat=5),
        [1] * 16 + [2, 3, 3, 4, 3, 4, 4, 4] + [5] * 8,
        strict=True,
    )
)


def test_all_32_outcomes_and_all_undecided_ones_get_their_rating():
    for items in itertools.product([True, False, None], repeat=5):
        possible = {RATINGS[case] for case in completions(items)}
        rating, top = settled_rating(items)
        assert rating == (min(possible) if len(possible) == 1 else None)
        assert top == (None if 5 in possible and len(possible) > 1 else possible == {5})


@needs_data
@pytest.mark.parametrize(
    ("system", "answered", "mean", "stderr", "references"),
    [
        ("gpt-5", 282, 78.41, 1.01, 73.81),
        ("grok-4-latest", 282, 80.44, 0.90, 76.96),
        ("allenai_olmo-3.1-32b-instruct", 282, 61.26, 1.16, 57.79),
        ("claude-sonnet-4-5-20250929", 281, 55.52, 1.26, 49.11),
        ("claude-haiku-4-5-20251001", 282, 52.31, 1.27, 45.97),
    ],
)
def test_recorded_verdicts_give_the_authors_figures(system, answered, mean, stderr, references):
    questions = load_questions(HUB).samples
    saved = read_saved_answers(ANSWERS[system], system)
    saved.check_against({str(question.id): question.input for question in questions})
    scores = {}
    for q in questions:
        if read_answer(saved.by_question[str(q.id)].answer or "").text:
            met = recorded(system)[q.id]
            scores[q.id], _ = score_bounds(
                [(item.points, met[item.id]["met"]) for item in q.metadata["rubric"]]
            )
    subset = [scores[q.id] for q in load_questions(HUB, subset="references").asked]
    assert len(scores) == answered
    assert len(subset) == 40
    assert statistics.mean(scores.values()) == pytest.approx(mean, abs=0.01)
    assert statistics.stdev(scores.values()) / answered**0.5 == pytest.approx(stderr, abs=0.01)
    assert statistics.mean(subset) == pytest.approx(references, abs=0.01)
