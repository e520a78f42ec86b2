"""`compare --margin`: no run passes by failing."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from scipy import stats

from stand_ins.providers import agreeable, error
from stand_ins.public_data import ROOT
from tests.analysis.small_runs import rated, scored, stopped_after, with_outages
from tests.running import BIN, command, write_rubric

pytestmark = pytest.mark.usefixtures("providers", "registries")


def reasons(new, old, margin=2):
    """The reasons as one text, which is empty if the gate is passed."""
    result = command("compare", new, old, "--margin", margin, "--json")
    gate = json.loads(result.stdout)["gate"]
    assert gate["passed"] is not bool(gate["reasons"])
    assert (result.exit_code == 3) is not gate["passed"]
    return " ".join(gate["reasons"])


def test_the_gate_turns_at_the_intervals_lower_end(providers):
    new, old = scored(providers, "++8++8+8", "new"), scored(providers, "8+++888+", "old")
    low = stats.ttest_1samp([20, 0, -20, 0, 20, 0, 20, -20], 0).confidence_interval().low
    assert reasons(new, old, -low + 0.01) == ""
    assert "too few questions to tell" in reasons(new, old, -low - 0.01)
    passed = command("compare", new, old, "--margin", 15)
    assert passed.exit_code == 0
    assert "Gate passed" in passed.stdout


def test_a_run_that_is_plainly_worse_is_not_excused_by_too_few_questions(providers):
    said = reasons(scored(providers, "220202", "new"), scored(providers, "++++++", "old"))
    assert "is not above -2" in said
    assert "too few" not in said


def test_unanswered_questions_count_as_zero(providers):
    old = scored(providers, "8" * 8, "old")
    assert reasons(scored(providers, "8" * 8), old) == ""
    assert "3 of 8 unanswered" in reasons(scored(providers, "+++++..."), old)
    assert "Nothing of mine is graded" in reasons(scored(providers, "." * 8), old, 100)


def test_what_is_ungraded_counts_against_the_new_run_on_either_side(providers):
    whole, partly = scored(providers, "8" * 8, "whole"), scored(providers, "888888??", "partly")
    assert "count at their worst" in reasons(partly, whole)
    assert "count at their best" in reasons(whole, partly)


def test_a_lead_that_survives_the_ungraded_passes_but_the_status_tells_of_them(providers):
    new, old = scored(providers, "+" * 7 + "?", "new"), scored(providers, "0" * 8, "old")
    assert reasons(new, old) == ""
    assert command("compare", new, old, "--margin", 2).exit_code == 1


def test_the_old_runs_outage_does_not_lower_the_bar(providers):
    new, old = scored(providers, "2" * 8, "new"), scored(providers, "2" + "." * 7, "old")
    assert reasons(new, old) == ""
    assert "7 of 8 unanswered through an outage" in reasons(new, with_outages(old))


def test_no_lead_makes_up_for_other_questions_other_judges_or_an_unfinished_run(providers):
    old = scored(providers, "0" * 8, "old")
    assert "different questions" in reasons(scored(providers, "+" * 8, limit=7), old)
    assert "differ in judges" in reasons(scored(providers, "+" * 8, grader="openai/kind"), old)
    assert "unfinished" in reasons(stopped_after(7, scored(providers, "+" * 8)), old)


def test_a_few_equal_answers_show_nothing(providers):
    assert "too few" in reasons(scored(providers, "+++", "new"), scored(providers, "+++", "old"))


def test_precisions_margin_is_in_percentage_points(providers):
    log = rated(providers, "+0" * 5)
    # With no discordant pair in 10, the interval is 1.96 * sqrt(2) / 12 = 23.1 points each way.
    assert reasons(log, log, 23.2) == ""
    assert "too few" in reasons(log, log, 23)


@pytest.mark.parametrize("margin", ["-2", "nan", "inf"])
def test_a_margin_that_is_no_distance_is_bad_usage(margin):
    result = command("compare", "a.eval", "b.eval", "--margin", margin)
    assert result.exit_code == 2
    assert "--margin" in result.stderr


@pytest.mark.slow
def test_the_docs_recipe_passes_a_sound_build_and_fails_the_others(providers, monkeypatch):
    (recipe,) = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/analysis.md").read_text(), re.S)
    monkeypatch.setenv("PATH", str(BIN), prepend=":")
    Path(write_rubric(*[[10]] * 6)).rename("rubric.json")

    def build(reply):
        providers.reply = reply
        return subprocess.run(["bash", "-c", recipe], capture_output=True, text=True)

    build(agreeable)  # there is no baseline yet, so its log becomes that
    Path("logs/candidate").rename("baseline")
    assert build(agreeable).returncode == 0
    assert build(lambda request: agreeable(request) if request.ids else "").returncode == 3
    unchecked = build(lambda request: error(401))
    assert unchecked.returncode == 2
    assert "no scores" in unchecked.stderr
