import json
import re
from collections import Counter

import pytest

from clinical_evals import saved_answers
from clinical_scorers.arithmetic import PICO_ITEMS
from pancanbench_task import pancanbench_task
from pancanbench_task.topics import TOPICS
from stand_ins.providers import by_answer, verdicts
from stand_ins.public_data import ANSWERS, HUB, replay
from tests.analysis.small_runs import note_kinds, printed, rated, scored, with_outages
from tests.needs import needs_data
from tests.running import ROLES, as_json, command, grade, run, try_by_jury

pytestmark = pytest.mark.usefixtures("providers", "registries")


def test_compare_pairs_the_questions_graded_in_both(providers):
    providers.reply = by_answer
    a = grade(*[[8, 2]] * 4, answers=["12", "1", "2", "12"], epochs=2)
    b = grade(*[[8, 2]] * 4, answers=["2", "1", "12", "?"])
    result = command("compare", a.location, b.location, "--json")
    gap = json.loads(result.stdout)
    assert [gap[k] for k in ("n", "difference", "wins", "ties", "losses")] == [3, 0, 1, 1, 1]
    assert gap["stderr"] == pytest.approx(80 / 3**0.5)
    assert [(m["question_id"], m["item_id"]) for m in gap["moved_items"]] == [
        ("1", "1"),
        ("3", "1"),
    ]
    assert result.exit_code == 1
    assert gap["outcome"] == "not told apart"


def test_compare_gives_each_item_for_precision(providers):
    a = try_by_jury("A.", "B.")
    providers.reply = lambda r: verdicts({id: id != PICO_ITEMS[1] for id in r.ids})
    gap = as_json("compare", a.location, try_by_jury("A.", "B.").location)
    assert [gap["difference"], *(i["difference"] for i in gap["items"].values())] == [
        1,
        0,
        1,
        0,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("rubric", "options", "setting"),
    [
        ([10], {"grader": "openai/other"}, "judges"),
        ([10], {"task": {"grading": "question"}}, "grading"),
        ([9], {}, "data"),
    ],
)
def test_runs_that_differ_are_refused_unless_the_user_insists(rubric, options, setting):
    logs = grade([10]).location, grade(rubric, **options).location
    refused = command("compare", *logs)
    assert refused.exit_code == 1
    assert setting in refused.stderr
    assert list(as_json("compare", *logs, "--force")["differing_settings"]) == [setting]
    assert len(as_json("report", *logs)["leaderboards"]) == 2


@pytest.mark.slow
def test_four_wins_and_26_ties_are_no_lead_in_precision(providers):
    logs = rated(providers, "+" * 30, "new"), rated(providers, "0000" + "+" * 26, "old")
    gap = as_json("compare", *logs)
    assert gap["p_value"] == pytest.approx(0.125)
    assert gap["ci_low"] < 0
    assert gap["items"][PICO_ITEMS[1]]["p_value"] == pytest.approx(0.125)
    assert gap["items"][PICO_ITEMS[0]]["ci_high"] > 0.05
    assert gap["outcome"] == "not told apart"


@pytest.mark.slow
def test_a_build_that_fails_on_7_of_30_is_behind(providers):
    logs = scored(providers, "8" * 23 + "." * 7, "new"), scored(providers, "8" * 30, "old")
    gap = as_json("compare", *logs)
    assert (gap["outcome"], gap["answered"]) == ("behind", [23, 30])
    assert gap["difference"] == pytest.approx(0)
    assert gap["unanswered_as_zero"]["difference"] == pytest.approx(-80 * 7 / 30)


@pytest.mark.parametrize(
    ("marks", "outcome"),
    [("+" * 8, "ahead"), ("++++++..", "not told apart"), ("++++++??", "cannot be compared")],
)
def test_a_lead_must_hold_on_the_questions_without_a_grade(providers, marks, outcome):
    logs = scored(providers, marks, "new"), scored(providers, "8" * 8, "old")
    assert as_json("compare", *logs)["outcome"] == outcome
    assert as_json("compare", *reversed(logs))["outcome"] == outcome.replace("ahead", "behind")


def test_missing_grades_leave_a_range_and_no_single_difference(providers):
    said = printed("compare", scored(providers, "++++++??"), scored(providers, "8" * 8, "old"))
    assert "-5.0 to 20.0" in said
    assert "+20.0" not in said


def test_a_run_with_nothing_graded_is_not_compared(providers):
    result = command("compare", scored(providers, "??"), scored(providers, "++"))
    assert result.exit_code == 1
    assert "not compared" in result.stderr


def test_an_outage_and_the_scorers_cautions_are_told_worst_first(providers):
    down = with_outages(scored(providers, "+.", "down"))
    dangling = grade([8, 2], [8, 2], answers=["1 [4]", "2"], task={"grading": "question"})
    notes = note_kinds(as_json("compare", dangling.location, down))
    assert list(notes.items()) == [("outage", ["2"]), ("dangling_markers", ["1"])]
    assert f"inspect eval-retry {down}" in command("compare", down, dangling.location).stdout


def test_only_the_new_faults_are_listed(providers, registries, impatient):
    def reply(request):
        if not request.ids:
            return json.dumps({"claims": re.findall(r"\w+ cures", request.block("answer"))})
        answer = request.block("answer")  # a fact checker is not shown it
        return verdicts({id: bool(answer) and f"fault {id}" in answer for id in request.ids})

    def checked(answer):
        task = {"citation_check": True, "fact_check": True}
        roles = {"grader": "openai/grader", "fact_checkers": "openai/checker"}
        return grade([10, -1, -2], answers=[answer], task=task, model_roles=roles).location

    providers.reply = reply
    old = checked("Tea cures, with fault 2 (PMID 11).")
    new = checked(
        "tea cures [1]. Rum cures [2], with fault 2 and fault 3.\n\n"
        "References\n1. PMID 11\n2. PMID 22"
    )
    gap = as_json("compare", new, old)
    assert [fault["item_id"] for fault in gap["new_penalties"]] == ["3"]
    assert [fault["text"] for fault in gap["new_wrong_claims"]] == ["Rum cures"]
    assert [fault["text"] for fault in gap["new_invented_citations"]] == ["PMID 22"]
    assert "PMID 22" in command("compare", new, old).stdout
    assert as_json("compare", old, new)["new_penalties"] == []


def test_the_gap_is_broken_down_by_a_column_of_the_users(providers):
    logs = rated(providers, "+0+0+.", "new"), rated(providers, "000+00", "old")
    groups = as_json("compare", *logs, "--by", "Ward Name")["groups"]
    assert {name: group["n"] for name, group in groups.items()} == {"Even": 2, "Odd": 3}
    assert groups["Odd"]["difference"] == 1
    assert groups["Even"]["difference"] == -0.5
    assert groups["Even"]["unanswered_as_zero"]["n"] == 3
    unknown = command("compare", *logs, "--by", "topic")
    assert unknown.exit_code == 2
    assert "Choose from ward_name" in unknown.stderr


@needs_data
@pytest.mark.slow
def test_groks_lead_is_gone_at_equal_length_and_haiku_is_too_short_to_say(providers):
    def replayed(system):
        providers.reply = replay(system)
        task = pancanbench_task(HUB, grading="question", check_judges=False)
        solver = saved_answers(str(ANSWERS[system]), system)
        return run(task, solver=solver, model_roles=ROLES).location

    grok, gpt, haiku = map(replayed, ["grok-4-latest", "gpt-5", "claude-haiku-4-5-20251001"])
    gap = as_json("compare", grok, gpt, "--by", "topic", "--margin", 2)
    assert round(gap["at_equal_length"]["difference"], 2) == -1.44
    assert gap["gate"]["passed"]
    assert {name: group["n"] for name, group in gap["groups"].items()} == Counter(TOPICS.values())
    assert as_json("compare", gpt, haiku)["at_equal_length"] is None


def test_a_rerun_of_the_failures_is_said_to_flatter(providers):
    old = scored(providers, "22++", "old")
    rerun = as_json("compare", scored(providers, "++++", "new", sample_id=[1, 2]), old)
    assert note_kinds(rerun) == {"dropped_questions": ["3", "4"], "part_asked": []}
    assert note_kinds(as_json("compare", old, old)) == {}
