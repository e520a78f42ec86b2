"""Our hook rewrites a finished log's header, and must lose nothing of the log."""

import pytest
from inspect_ai.log import read_eval_log

from stand_ins.providers import KEYS, agreeable, error
from tests.running import as_json, metric, try_by_jury, values


@pytest.mark.parametrize("log_format", ["eval", "json"])
@pytest.mark.parametrize("reason", ["No.", f"Not with {KEYS['OPENAI_API_KEY']}."])
def test_a_tagged_or_redacted_log_keeps_its_samples_and_unknown_values(
    providers, log_format, reason
):
    providers.reply = lambda r: error(400, reason) if "Odd" in r.text else agreeable(r)
    log = try_by_jury("Yes (PMID 1).", "Odd (PMID 1).", log_format=log_format)
    assert log.tags == ["mine"]
    assert KEYS["OPENAI_API_KEY"] not in log.model_dump_json()
    assert [value["top_rating"] for value in values(log)] == [1, None]
    regraded = read_eval_log(as_json("regrade", log.location)["log"])
    assert metric(regraded, "top_rating") == 1
    assert metric(regraded, "graded") == 0.5


def test_a_log_without_samples_is_still_tagged(providers):
    log = try_by_jury("Yes (PMID 1).", log_samples=False)
    assert log.tags == ["mine"]
    assert metric(log, "top_rating") == 1
