from pathlib import Path

import pytest
from inspect_ai.model import GenerateConfig, get_model

from tests.analysis.small_runs import edited
from tests.running import as_json, command, grade

pytestmark = pytest.mark.usefixtures("providers", "registries")


def judged_with(**settings):
    judge = get_model("openai/grader", config=GenerateConfig(**settings), memoize=False)
    return grade([10], grader=judge).location


def as_format_1(log):
    for sample in log.samples:
        metadata = sample.scores["pancan_rubric"].metadata
        del metadata["judge_settings"]
        metadata["format"] = 1


@pytest.mark.parametrize("setting", [{"temperature": 0.5}, {"reasoning_effort": "high"}])
def test_a_judges_settings_part_runs_whether_old_or_new(setting):
    plain, new, old = judged_with(), judged_with(**setting), judged_with(**setting)
    edited(old, as_format_1)
    for log in (new, old):
        refused = command("compare", log, plain)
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


def test_another_library_parts_runs():
    def with_library(text):
        Path("papers.csv").write_text(f"title,abstract\nOur guideline,{text}\n")
        return grade([10], task={"citation_check": True, "library": "papers.csv"}).location

    first, same, other = with_library("Rest."), with_library("Rest."), with_library("Run.")
    assert as_json("compare", first, same)["differing_settings"] == {}
    assert list(as_json("compare", first, other, "--force")["differing_settings"]) == ["library"]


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
    for result in (command("compare", new, old), command("report", "logs")):
        assert result.exit_code == 0
        assert result.stdout.count("The answers of old were read by an earlier version") == 1
