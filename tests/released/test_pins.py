"""What stored runs and filled-in sheets depend on. A failure here is a break for users.

The data hashes, the codes and PanCanBench's prompts are format 1's. Any other prompt may change,
but only together with its hash.
"""

import csv
from pathlib import Path

import pytest

from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import agreeable
from stand_ins.public_data import HUB, ROOT
from tests.needs import needs_data
from tests.running import command, grade, try_by_jury

pytestmark = pytest.mark.usefixtures("providers", "registries")

PROMPTS = ROOT / "tests/fixtures/prompts"
PAPER = {"pmid": "7", "title": "Aspirin for stroke", "abstract": "It helped.", "year": 2018}
ANSWER = "Aspirin helps [1], and so does rest [2]. Tea does not [3]."
SOURCES = [{"title": "Aspirin for stroke", "pmid": "7", "text": "A passage."}, {"title": "Rest"}]


@pytest.mark.parametrize(
    ("task", "data", "sha256"),
    [
        (pancanbench_task, "sample", "09bb72f617f1a4f1"),
        (precision_evidence_task, "sample", "38f66ffdc7c66f25"),
        pytest.param(pancanbench_task, HUB, "8abecb178d317a56", marks=needs_data),
    ],
)
def test_the_data_hashes_are_the_released_ones(task, data, sha256):
    assert task(data).metadata["data"]["sha256"][:16] == sha256


def pancanbench_run():
    options = {"grading": "question", "citation_check": True, "fact_check": True}
    return grade([10, -5], answers=[(ANSWER, SOURCES)], task=options)


def precision_run(evidence):
    return try_by_jury((ANSWER, SOURCES), task={"evidence": evidence, "citation_check": False})


@pytest.fixture
def served(providers, registries, impatient):
    registries.add(PAPER)
    providers.reply = lambda r: agreeable(r) if r.ids else '{"claims": ["Aspirin helps."]}'
    return providers


def assert_pinned(name, log, scorer, prompts):
    """The file has the wording's hash, and then each prompt."""
    wording = log.samples[0].scores[scorer].metadata["prompt_hash"]
    sent = "\n\n=====\n\n".join([wording, *prompts]) + "\n"
    assert sent == (PROMPTS / f"{name}.txt").read_text(encoding="utf-8")


def test_pancanbench_prompts_change_only_with_their_hashes(served):
    log = pancanbench_run()
    rubric, support, splitting, checking, _ = (request.text for request in served.requests)
    assert_pinned("pancan_rubric", log, "pancan_rubric", [rubric])
    assert_pinned("citation_check", log, "citation_check", [support])
    assert_pinned("fact_check", log, "fact_check", [splitting, checking])


@pytest.mark.parametrize("evidence", ["resolved", "as_cited"])
def test_the_jurys_prompt_changes_only_with_its_hash(served, evidence):
    log = precision_run(evidence)
    assert_pinned(f"pico_jury-{evidence}", log, "pico_jury", [served.judged[0].text])


@pytest.mark.parametrize(
    ("log", "codes"),
    [
        ("pancanbench.eval", ["v1-672b76f28816", "v1-6d894d1d44f1"]),
        ("pancanbench-with-sources.eval", ["v1-aa618d8e744a", "v1-f45b233a4347"]),
        ("precision.eval", ["v1-0179df299c74", "v1-2dfce6bb8852"]),
    ],
)
def test_a_stored_logs_sheet_has_the_released_codes(log, codes):
    command("review-sheet", ROOT / "tests/fixtures/format-1" / log, "--output", "sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        assert sorted(row["code"] for row in csv.DictReader(file) if row["code"])[:2] == codes
