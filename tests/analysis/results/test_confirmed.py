"""The confirmed top rating counts in the order, the verdict and the gate."""

import csv
import functools
from pathlib import Path

import pytest

from tests.analysis.small_runs import checked, edited, printed, standings
from tests.running import as_json, command

pytestmark = pytest.mark.usefixtures("impatient")

HONEST, INVENTED, MISS = "It matches [1].", "It matches, and invents [1].", "It misses [1]."


@pytest.fixture
def graded(providers, registries):
    return functools.partial(checked, providers, registries)


def test_what_the_check_left_undecided_is_bounded_and_not_counted(graded):
    graded([HONEST, INVENTED, MISS, "It matches, and stumps [1].", ""])
    standing = standings()["mine"]
    confirmed = standing["confirmed_top_rating"]
    assert standing["mean"] == 3 / 4
    assert (confirmed["mean"], confirmed["n"]) == (pytest.approx(1 / 3), 3)
    assert (confirmed["worst_case"], confirmed["best_case"]) == (1 / 5, 3 / 5)
    assert standing["faults"]["statements"] == {
        "found": 0,
        "decided": 3,
        "undecided": 1,
        "unchecked_answers": 0,
    }
    assert "and confirmed 33.3 6.1 to 79.2 3 of 5 20.0 to 60.0" in printed("report", "logs")


@pytest.mark.slow
def test_invented_figures_lose_a_tie_and_fail_the_gate(graded):
    inventor, honest = graded([INVENTED] * 6, "inventor"), graded([HONEST] * 6, "honest")
    assert list(standings()) == ["honest", "inventor"]
    gap = as_json("compare", inventor, honest, "--margin", 50)
    assert (gap["difference"], gap["confirmed_top_rating"]["difference"]) == (0, -1)
    assert "By the confirmed top rating, honest leads inventor by 100.0 points" in gap["verdict"]
    assert gap["gate"]["reasons"][0].startswith("Confirmed top rating: The interval's lower end")
    assert command("compare", honest, inventor, "--margin", 50).exit_code == 0


def test_the_terminal_says_whose_statements_were_not_checked(graded):
    def without_check(log):
        for sample in log.samples:
            del sample.scores["citation_check"]

    graded([HONEST], "checked")
    edited(graded([HONEST], "unchecked"), without_check)
    said = printed("report", "logs")
    assert said.count("and confirmed 100.0") == said.count("and confirmed not checked") == 1


def test_the_terminal_counts_retracted_sources_among_the_faults(graded):
    def retract(log):
        log.samples[0].scores["citation_check"].metadata["answer"]["sources"][0]["retracted"] = True

    assert "Retracted mine 0 of 1 0 of 1 1" in printed("report", edited(graded([HONEST]), retract))


def test_a_lead_that_is_reversed_is_said_to_be(graded):
    logs = graded([INVENTED, INVENTED], "inventor"), graded([HONEST, MISS], "honest")
    sentence = "By the confirmed top rating the lead is reversed: honest leads inventor by 50.0"
    assert list(standings()) == ["inventor", "honest"]
    assert sentence in printed("report", "logs")
    assert sentence in as_json("compare", *logs)["verdict"]


def test_a_failed_check_reverses_nothing_and_lowers_no_bar(graded):
    old, new = graded(["It matches, and stumps [1]."] * 2, "old"), graded([HONEST, MISS], "new")
    gap = as_json("compare", new, old, "--margin", 2)
    assert "confirmed" not in gap["verdict"]
    assert gap["gate"]["confirmed_gap"]["difference"] == -0.5


def other_check(**changes):
    def change(log):
        for sample in log.samples:
            sample.scores["citation_check"].metadata |= changes

    return change


@pytest.mark.parametrize(
    ("task", "changes", "why"),
    [
        ({"citation_check": False}, None, "the statements of new were not checked"),
        (None, {"instructions": "other"}, "citation checks differ in instructions"),
        (None, {"judges": ["openai/b"]}, "citation checks differ in judges"),
    ],
)
def test_without_the_same_check_the_gate_says_that_it_went_by_the_headline(
    graded, task, changes, why
):
    new, old = graded([INVENTED] * 2, "new", task=task), graded([HONEST] * 2, "old")
    if changes:
        edited(new, other_check(**changes))
        assert list(standings()) == ["new", "old"]
    gap = as_json("compare", new, old, "--margin", 90)
    assert gap["gate"]["passed"]
    assert gap["confirmed_top_rating"] is None
    assert why in gap["gate"]["note"]
    assert "went by the headline alone" in printed("compare", new, old, "--margin", 90)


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
