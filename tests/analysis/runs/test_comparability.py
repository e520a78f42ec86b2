import pytest
from inspect_ai.model import GenerateConfig, get_model

from tests.analysis.small_runs import edited, note_kinds
from tests.running import as_json, command, grade

pytestmark = pytest.mark.usefixtures("providers", "registries")


def judged_with(**settings):
    judge = get_model("openai/grader", config=GenerateConfig(**settings), memoize=False)
    return grade([10], grader=judge).location


@pytest.mark.parametrize("setting", [{"temperature": 0.5}, {"reasoning_effort": "high"}])
def test_a_judges_settings_part_runs(setting):
    plain, new, old = judged_with(), judged_with(**setting), judged_with(**setting)
    refused = command("compare", new, plain)
    assert refused.exit_code == 1
    assert f"{next(iter(setting))}=" in refused.stderr
    assert as_json("compare", new, old)["differing_settings"] == {}
    assert sorted(len(b["standings"]) for b in as_json("report", "logs")["leaderboards"]) == [1, 2]


def test_settings_that_do_not_change_replies_do_not():
    gap = as_json("compare", judged_with(max_connections=2, max_tokens=900), judged_with())
    assert gap["differing_settings"] == {}


def test_a_run_regraded_at_another_temperature_is_shown_beside_the_original():
    command("regrade", judged_with(), "--judge", "{model: openai/grader, temperature: 0.5}")
    assert {b["settings"]["judge_settings"] for b in as_json("report", "logs")["leaderboards"]} == {
        "default",
        "openai/grader with temperature=0.5",
    }


@pytest.mark.parametrize("looks_up", [True, False])
def test_private_mode_parts_runs_only_where_sources_are_looked_up(monkeypatch, looks_up):
    task = {"citation_check": looks_up}
    public = grade([10], task=task).location
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")
    gap = as_json("compare", grade([10], task=task).location, public, "--force")
    assert gap["differing_settings"] == ({"private": ["yes", "no"]} if looks_up else {})


def test_another_version_of_the_reader_is_compared_with_a_note():
    new, old = grade([10], system="new").location, grade([10], system="old").location
    edited(old, lambda log: log.eval.metadata.update(reader_version=1))
    assert command("compare", new, old).exit_code == 0
    assert list(note_kinds(as_json("compare", new, old))) == ["reader_version"]
