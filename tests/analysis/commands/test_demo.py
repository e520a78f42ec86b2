from pathlib import Path

from inspect_ai.log import read_eval_log

from tests.running import as_json, command, values


def test_the_demo_needs_no_service_shows_every_rating_and_catches_an_invented_citation_and_figure(
    providers, registries
):
    result = command("demo")
    assert result.exit_code == 0
    assert providers.requests == []
    assert registries.calls == []
    assert result.stdout.endswith("logs/demo/report.html\n")
    logs = [read_eval_log(str(file)) for file in Path("logs/demo").glob("*.eval")]
    assert len(logs) == 6
    brief = read_eval_log("logs/demo/precision_evidence_task-brief.eval")
    assert "95% CI" in brief.samples[1].output.completion
    assert values(brief)[1]["top_rating"] == 1
    assert values(brief, "citation_check")[1]["confirmed"] == 0
    assert {value.get("rating") for log in logs for value in values(log)} == {None, 1, 2, 3, 4, 5}
    assert any(value.get("penalties") for log in logs for value in values(log))
    assert Path("logs/demo/report.html").read_text().count("Not a benchmark result") == 2

    printed = " ".join(result.stdout.split())
    assert "System Invented citations Contradicted statements" in printed
    assert "careless 1 of 4, 1 undecided 2 of 3" in printed
    rules = [line for line in result.stdout.splitlines() if line.startswith("─")]
    assert len(rules) == 7  # one for each table
    assert max(map(len, rules)) <= 80
    _, precision = as_json("report", "logs/demo")["leaderboards"]
    careless = next(s for s in precision["standings"] if s["system"] == "careless")
    assert careless["citations"]["not_found"] == 1
    assert careless["citations"]["unverified"] == 1
    assert careless["mean"] == 0
