import pytest

from tests.running import as_json, command, try_by_jury, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries")


@pytest.mark.parametrize("grading", ["item", "question"])
def test_estimate_needs_no_key_and_matches_the_run(
    providers, registries, impatient, monkeypatch, grading
):
    registries.add({"pmid": "7", "title": "Aspirin", "abstract": "It helped. " * 99})
    task = {"evidence": "resolved", "grading": grading, "check_judges": True}
    try_by_jury("It works (PMID 7).", "No evidence.", "", jury=None, task=task)
    for name in ("OPENAI", "ANTHROPIC", "GOOGLE"):
        monkeypatch.delenv(f"{name}_API_KEY")
    options = ["-T", "data=sample", "--solver", "saved_answers", "-S", "path=answers.jsonl"]
    for usage in as_json("estimate", "precision_evidence_task", *options)["grading"][grading]:
        sent = [r.text for r in providers.requests if usage["model"].endswith(r.model)]
        assert usage["calls"] == len(sent)
        assert usage["input_characters"] == sum(map(len, sent))


def test_estimate_prices_what_has_a_price_and_covers_fact_check():
    price = {"input": 2, "output": 10, "input_cache_write": 2.5, "input_cache_read": 0.2}
    options = ["-T", "data=sample", "-T", "fact_check=true", "--model-cost-config"]
    options.append(write_lines("prices.json", [{"anthropic/claude-opus-5": price}]))
    system, grader, *checkers = as_json("estimate", "pancanbench_task", *options)["grading"]["item"]
    assert system["calls"] == 5
    assert system["cost"] is None
    assert grader["calls"] == 1 + 20 + 5
    assert len(checkers) == 2
    assert grader["cost"] == pytest.approx(
        (2 * grader["input_tokens"] + 10 * grader["output_tokens"]) / 1e6
    )
    assert grader["cached_cost"] < grader["cost"]
    assert "has no price for" in command("estimate", "pancanbench_task", *options).stdout
    assert "Its options are: data" in command("estimate", "pancanbench_task", "-T", "x=1").stderr
