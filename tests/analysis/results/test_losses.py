"""Where a study that is known to match was lost, and what happens where none is known."""

import functools
from pathlib import Path

import pytest

from tests.analysis.small_runs import checked, standings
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
        row("It twists and denies [1].", 1),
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
    assert standings()["mine"]["shows_retrieval"]


def test_another_run_makes_known_only_the_source_that_its_jury_named(graded):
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
    assert not loser["shows_retrieval"]


def test_a_trial_makes_a_study_known_but_a_run_before_other_judges_does_not(graded):
    mine = graded([row("It misses [1].", 2)] * 2)
    finds = [row("It matches [1].", 1)] * 2
    others = graded(finds, "other", jury="openai/b"), graded(finds, "trial", limit=1)
    boards = as_json("report", mine, *others)["leaderboards"]
    (standing,) = (s for board in boards for s in board["standings"] if s["system"] == "mine")
    assert missed(standing) == {"not_retrieved": 1}
    assert standing["no_known_evidence"]["n"] == 1


def test_a_rival_moves_no_cause_where_the_question_names_its_study(graded):
    expected = {"expected_sources": "PMID 1"}
    mine = graded([row("It misses [1].", 2, 1, **expected), row("", **expected)])
    rival = graded([row("It matches [1].", 2, **expected), row("It misses [1].", 1)], "rival")
    assert missed(standings(mine)["mine"]) == missed(standings()["mine"]) == {"not_cited": 1}
    (board,) = as_json("report", mine, rival)["leaderboards"]
    assert [match["title"] for match in board["evidence"]["matches"]["2"]] == ["Trial number 1"]


def test_a_study_is_cited_or_misreported_only_by_a_statement_about_it(graded):
    answers = [
        row("I found nothing.", 2, 1),
        row("It matches [1]. It twists and invents an aside [2].", 1, 2),
        row("It misses [1]. It twists and invents an aside [2].", 1, 2),
    ]
    graded([answer | {"expected_sources": "PMID 1"} for answer in answers])
    assert missed(standings()["mine"]) == {"not_cited": 1, "no_match": 1}


def test_the_library_names_a_missed_study_and_a_retracted_one_is_not_offered(graded):
    Path("papers.csv").write_text(
        "title,pmid,abstract\nRest after stroke,7,Rest helped.\nRETRACTED: Tea,8,Tea helped.\n"
    )
    answers = [row("It misses [1].", 2, expected_sources=f"PMID {pmid}") for pmid in (7, 8)]
    graded(answers, task={"library": "papers.csv"})
    (board,) = as_json("report", "logs")["leaderboards"]
    titles = {id: match["title"] for id, (match,) in board["evidence"]["matches"].items()}
    assert titles == {"1": "Rest after stroke"}
    assert missed(board["standings"][0]) == {"not_retrieved": 1}


def test_a_study_is_retrieved_under_any_name_that_the_library_has_for_it(graded):
    Path("papers.csv").write_text(
        "title,pmid,doi,abstract\nRest after a first stroke,7,10.1000/rest,Rest helped.\n"
    )
    names = [{"pmid": "7"}, {"doi": "10.1000/rest"}, {"title": "Rest after a first stroke"}]
    answers = [
        row("It misses [1].", 2, expected_sources="PMID 7", retrieved=[name])
        for name in (*names, {"doi": "10.1000/other"})
    ]
    graded(answers, task={"library": "papers.csv"})
    assert missed(standings()["mine"]) == {"not_cited": 3, "not_retrieved": 1}


def test_a_missed_study_has_its_title_from_any_question_that_cites_it(graded):
    graded([row("", expected_sources="PMID 1"), row("It misses [1].", 1)])
    (board,) = as_json("report", "logs")["leaderboards"]
    assert [match["title"] for match in board["evidence"]["matches"]["1"]] == ["Trial number 1"]
