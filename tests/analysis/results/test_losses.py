"""Where a study that is known to match was lost, and what happens where none is known."""

import functools

import pytest
from clinical_analysis.runs.same_work import is_same_work, work_keys

from clinical_evals import Source
from tests.analysis.small_runs import checked, printed, standings
from tests.running import as_json

pytestmark = pytest.mark.usefixtures("impatient")


@pytest.fixture
def graded(providers, registries):
    return functools.partial(checked, providers, registries)


def row(answer, *pmids, **cells):
    return {"answer": answer, "sources": [{"pmid": str(pmid)} for pmid in pmids], **cells}


def missed(standing):
    return {cause: count for cause, count in standing["missed"].items() if count}


def test_each_loss_is_placed_by_the_expected_study_under_any_identifier(graded):
    answers = [
        row("It misses [1].", 2),
        row("It misses [1].", 2, 1),
        row("It misses [1].", 3, 1),
        row("It twists [1].", 1),
        row("It misses [1].", 1),
        row("It matches [1].", 1),
        row(""),
    ]
    expected = ["PMID 1"] * 3 + ["doi:10.1000/P1"] * 4
    graded([a | {"expected_sources": e} for a, e in zip(answers, expected, strict=True)])
    assert standings()["mine"]["missed"] == {
        "not_retrieved": 1,
        "not_cited": 2,
        "misreported": 1,
        "no_match": 1,
    }
    assert "cannot be told apart" not in printed("report", "logs")


def test_another_run_makes_known_only_the_source_that_was_quoted_for_the_question(graded):
    graded([row("It matches [1]. An aside [2].", 1, 2), row("It twists [1].", 3)], "finder")
    graded([row("It misses [1].", 2), row("I found nothing.")], "loser")
    (board,) = as_json("report", "logs")["leaderboards"]
    finder, loser = board["standings"]
    (match,) = board["evidence"]["matches"]["1"]
    assert (match["title"], match["found_by"]) == ("Trial number 1", ["finder"])
    assert (missed(finder), missed(loser)) == ({}, {"not_retrieved": 1})
    assert (finder["matched_alone"], loser["matched_alone"]) == (1, 0)
    assert board["evidence"]["matched_share"] == 0.5
    assert finder["no_known_evidence"] == {"n": 1, "graded": 1, "faithful": 0}
    assert loser["no_known_evidence"]["faithful"] == 1
    said = printed("report", "logs")
    assert "The first two cannot be told apart for loser" in said
    assert "does not mean that no study exists" in said


def test_a_trial_makes_a_study_known_but_a_run_before_other_judges_does_not(graded):
    mine = graded([row("It misses [1].", 2)] * 2)
    finds = [row("It matches [1].", 1)] * 2
    others = graded(finds, "other", jury="openai/b"), graded(finds, "trial", limit=1)
    boards = as_json("report", mine, *others)["leaderboards"]
    (standing,) = (s for board in boards for s in board["standings"] if s["system"] == "mine")
    assert missed(standing) == {"not_retrieved": 1}
    assert standing["no_known_evidence"]["n"] == 1


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ({"url": "https://pubmed.ncbi.nlm.nih.gov/7/"}, {"pmid": "7", "doi": "10.1000/a"}, True),
        ({"url": "http://www.example.org/a/"}, {"url": "https://example.org/a"}, True),
        ({"title": "Our Guideline."}, {"title": "our guideline", "pmid": "7"}, True),
        ({"title": "Reply", "pmid": "7"}, {"title": "Reply", "pmid": "8"}, False),
        ({"nct": "NCT01234567", "pmid": "7"}, {"nct": "NCT01234567", "pmid": "8"}, False),
        ({"title": "?"}, {"title": "!"}, False),
    ],
)
def test_works_match_by_any_name_unless_their_own_ids_differ(one, other, is_same):
    assert is_same_work(work_keys(Source(**one)), work_keys(Source(**other))) is is_same
