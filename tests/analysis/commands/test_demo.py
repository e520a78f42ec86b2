import textwrap
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log

from tests.running import as_json, command, values


def test_the_demo_needs_no_service_is_short_and_catches_an_unmarked_claim(providers, registries):
    result = command("demo")
    assert result.exit_code == 0
    assert (providers.requests, registries.calls) == ([], [])
    assert result.stdout.endswith("logs/demo/report.html\n")
    wrapped = [textwrap.wrap(line, 80) or [""] for line in result.stdout.splitlines()]
    assert sum(map(len, wrapped)) <= 35
    assert "population, intervention, comparator and outcome" in result.stdout

    logs = [read_eval_log(str(file)) for file in Path("logs/demo").glob("*.eval")]
    assert {value.get("rating") for log in logs for value in values(log)} == {None, 1, 2, 3, 4, 5}
    brief = read_eval_log("logs/demo/precision_evidence_task-brief.eval")
    unmarked = brief.samples[1].output.completion.partition("[1]. ")[2]
    assert f'"{unmarked}"' in result.stdout
    assert values(brief)[1]["top_rating"] == 1
    assert values(brief, "citation_check")[1]["confirmed"] == 0
    _, precision = as_json("report", "logs/demo")["leaderboards"]
    careless = precision["standings"][-1]
    citations = careless["faults"]["citations"]
    assert (citations["found"], citations["undecided"]) == (1, 1)
    assert "none found (1 unsupported statement)" in " ".join(result.stdout.split())


@pytest.mark.slow
def test_the_demo_can_be_run_again():
    first, second = command("demo"), command("demo")
    assert (second.exit_code, second.stdout) == (0, first.stdout)
    assert len(list(Path("logs/demo").glob("*.eval"))) == 6
