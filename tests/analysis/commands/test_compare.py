import json

import pytest

from clinical_scorers.arithmetic import PICO_ITEMS
from stand_ins.providers import by_answer, verdicts
from tests.running import as_json, command, grade, try_by_jury

pytestmark = pytest.mark.usefixtures("providers", "registries")


def test_compare_pairs_the_questions_graded_in_both(providers):
    providers.reply = by_answer
    a = grade(*[[8, 2]] * 4, answers=["12", "1", "2", "12"], epochs=2)
    b = grade(*[[8, 2]] * 4, answers=["2", "1", "12", "?"])
    result = command("compare", a.location, b.location, "--json")
    gap = json.loads(result.stdout)
    assert [gap[k] for k in ("n", "difference", "wins", "ties", "losses", "left_out")] == [
        3,
        0,
        1,
        1,
        1,
        1,
    ]
    assert gap["stderr"] == pytest.approx(80 / 3**0.5)
    assert [(m["question_id"], m["item_id"]) for m in gap["moved_items"]] == [
        ("1", "1"),
        ("3", "1"),
    ]
    assert result.exit_code == 1
    assert "cannot be told apart" in command("compare", a.location, b.location).stdout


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
    assert f"differ in {setting} " in refused.stderr
    assert list(as_json("compare", *logs, "--force")["differing_settings"]) == [setting]
    assert len(as_json("report", *logs)["leaderboards"]) == 2
