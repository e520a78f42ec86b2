"""The confirmed top rating counts in the order, the verdict and the gate."""

import csv
import functools
from pathlib import Path

import pytest

from clinical_analysis import report
from clinical_analysis.render.verdict import finding
from clinical_analysis.render.wording import FAULT_NOUNS
from clinical_analysis.results.faults import FaultKind
from stand_ins.providers import agreeable, findings, verdicts
from stand_ins.public_data import ROOT
from tests.analysis.small_runs import (
    by_words,
    checked,
    edited,
    note_kinds,
    paper,
    printed,
    standings,
)
from tests.running import as_json, command, grade, try_by_jury

pytestmark = pytest.mark.usefixtures("impatient")

HONEST, INVENTED, MISS = "It matches [1].", "It matches, and invents [1].", "It misses [1]."


@pytest.fixture
def graded(providers, registries):
    return functools.partial(checked, providers, registries)


def test_what_the_check_left_undecided_is_bounded_and_not_counted(graded):
    graded([HONEST, INVENTED, MISS, "It matches, and stumps [1].", ""])
    standing = standings()["mine"]
    confirmed = standing["confirmed_top_rating"]
    assert standing["mean"] == pytest.approx(3 / 4)
    assert (confirmed["mean"], confirmed["n"]) == (pytest.approx(1 / 3), 3)
    assert (confirmed["worst_case"], confirmed["best_case"]) == pytest.approx((1 / 5, 3 / 5))
    assert standing["faults"]["statements"] == {
        "found": 0,
        "decided": 3,
        "undecided": 1,
        "unchecked_answers": 0,
    }
    said = printed("report", "logs")  # the empty reply has earned nothing
    assert "20.0 to 40.0" in said
    assert "33.3" not in said and "25.0" not in said


def test_saying_nothing_does_not_raise_the_share_that_is_confirmed(graded):
    graded([HONEST, ""])
    assert standings()["mine"]["confirmed_top_rating"]["headline"]["mean"] == pytest.approx(0.5)


@pytest.mark.slow
def test_invented_figures_lose_a_tie_and_fail_the_gate(graded):
    inventor, honest = graded([INVENTED] * 6, "inventor"), graded([HONEST] * 6, "honest")
    assert list(standings()) == ["honest", "inventor"]
    gap = as_json("compare", inventor, honest, "--margin", 50)
    assert (gap["difference"], gap["confirmed_top_rating"]["difference"]) == (0, -1)
    assert gap["confirmed_top_rating"]["outcome"] == "behind"
    assert gap["gate"]["scores"][1]["status"] == "failed"
    assert command("compare", honest, inventor, "--margin", 50).exit_code == 0


def test_an_invention_and_a_retraction_are_serious_and_an_unsupported_remark_is_not(graded):
    def retract(log):
        log.samples[0].scores["citation_check"].metadata["answer"]["sources"][0]["retracted"] = True

    made_up = {"answer": "It matches [1][2].", "sources": [{"pmid": "1"}, {"pmid": "99"}]}
    graded([f"{HONEST} It invents an aside [1]."], "careful")
    edited(graded([made_up], "inventor"), retract)
    found = {
        system: {kind: count["found"] for kind, count in s["faults"].items() if count["found"]}
        for system, s in standings().items()
    }
    assert found == {"careful": {"unsupported": 1}, "inventor": {"citations": 1, "retracted": 1}}
    (board,) = report(["logs"]).leaderboards
    assert board.pairs[0].outcome == "not told apart"
    assert f"inventor has 1 {FAULT_NOUNS[FaultKind.INVENTED][0]}" in finding(board)
    assert FAULT_NOUNS[FaultKind.UNSUPPORTED][0] not in finding(board)


def test_the_confirmed_top_rating_can_reverse_the_order(graded):
    graded([INVENTED, INVENTED], "inventor"), graded([HONEST, MISS], "honest")
    (board,) = as_json("report", "logs")["leaderboards"]
    assert [standing["system"] for standing in board["standings"]] == ["inventor", "honest"]
    assert board["confirmed_pair"]["difference"] == pytest.approx(-0.5)


def test_leaving_the_markers_out_puts_no_run_ahead(graded):
    def by_sources(request):
        """Trial 2 matches wherever it is shown, but the answer's words are from trial 1."""
        if request.statements:
            return findings(request, quote="In trial 1, aspirin halved the rate of stroke.")
        has_match = "Trial number 2" in request.text
        return verdicts({id: has_match or "match" not in id for id in request.ids}, sources=[2])

    def answers(text, system):
        sources = [{"pmid": "1"}, {"pmid": "2"}]
        return graded([{"answer": text, "sources": sources}] * 6, system, judge=by_sources)

    gap = as_json("compare", answers("It helps.", "loose"), answers("It helps [1].", "exact"))
    assert (gap["wins"], gap["confirmed_top_rating"]["wins"]) == (6, 0)
    assert gap["outcome"] == "unconfirmed lead"
    assert standings()["loose"]["not_told_apart_from"] == ["exact"]


def test_a_failed_check_reverses_nothing_and_lowers_no_bar(graded):
    old, new = graded(["It matches, and stumps [1]."] * 2, "old"), graded([HONEST, MISS], "new")
    gap = as_json("compare", new, old, "--margin", 2)
    assert gap["confirmed_top_rating"]["best_case"] == pytest.approx(0.5)
    assert gap["gate"]["scores"][1]["difference"] == pytest.approx(-0.5)


def other_check(**changes):
    def change(log):
        for sample in log.samples:
            sample.scores["citation_check"].metadata |= changes

    return change


@pytest.mark.parametrize(
    ("task", "changes", "kind"),
    [
        ({"citation_check": False}, None, "other_checks"),
        (None, {"prompt_hash": "other"}, "other_checks"),
        (None, {"judges": ["openai/b"]}, "other_checks"),
        (None, {"older_rule": True}, "old_rule"),
    ],
)
def test_a_build_does_not_pass_by_having_another_check_or_none(graded, task, changes, kind):
    new, old = graded([INVENTED] * 2, "new", task=task), graded([HONEST] * 2, "old")
    if changes:
        edited(new, other_check(**changes))
    gap = as_json("compare", new, old, "--margin", 90)
    assert gap["gate"]["status"] == "not shown"
    assert gap["confirmed_top_rating"] is None
    assert kind in note_kinds(gap)


def test_older_logs_confirm_nothing_and_rank_apart_from_new_ones(providers, registries):
    old = ROOT / "tests/fixtures/format-3/precision.eval"
    (standing,) = standings(old).values()
    assert standing["confirmed_top_rating"] is None
    assert "old_rule" in note_kinds(standing)
    new = try_by_jury("A.", task={"evidence": "resolved"}).location
    assert "instructions" in as_json("compare", new, old, "--force")["differing_settings"]


def test_each_statement_is_exported_with_its_quote_and_a_new_contradiction_is_listed(graded):
    old, new = graded([HONEST], "old"), graded([f"{HONEST} It denies it [1]. It stumps [1]."])
    command("export", new, "-o", "out.csv", "--rows", "statement")
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        rows = [(r["statement"], r["support"], r["quotes"]) for r in csv.DictReader(file)]
    quote = "[1] In trial 1, aspirin halved the rate of stroke."
    assert rows == [
        (HONEST, "full", quote),
        ("It denies it [1].", "contradicted", quote),
        ("It stumps [1].", "", ""),
    ]
    (fault,) = as_json("compare", new, old)["new_contradicted_statements"]
    assert fault["text"] == "It denies it [1]."


def test_a_rubric_has_a_confirmed_share_in_which_silence_earns_nothing(providers, registries):
    registries.add(paper(1))
    providers.reply = lambda request: (by_words if request.statements else agreeable)(request)
    cited = [(answer, [{"pmid": "1"}]) for answer in (HONEST, HONEST, INVENTED)]
    grade(*[[5]] * 4, answers=[*cited, ""], task={"citation_check": True})
    assert "50.0 (15.0 to 85.0)" in printed("report", "logs")
