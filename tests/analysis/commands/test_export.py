import csv
import json
from pathlib import Path

import pytest

from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable, by_answer, findings, verdicts
from tests.running import ROLES, command, grade, run, try_by_jury, write_lines, write_rubric

pytestmark = pytest.mark.usefixtures("providers", "registries")


def exported(log, *options):
    command("export", log.location, "--output", "out.csv", *options)
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_export_is_tidy_and_formulas_stay_text(providers):
    providers.reply = by_answer
    log = grade([("@SUM(1)", 10), -5], [10], answers=["=1+2", "?"])
    assert [(r["answer"], r["score"], r["graded"]) for r in exported(log)] == [
        ("'=1+2", "50", "1"),
        ("?", "", "0"),
    ]
    assert [
        (r["criterion"], r["points"], r["met"]) for r in exported(log, "--rows", "verdict")
    ] == [
        ("'@SUM(1)", "10", "1"),
        ("Says thing 2.", "-5", "1"),
        ("Says thing 1.", "10", ""),
    ]


def test_each_source_that_was_cited_or_attached_has_a_row(registries, impatient):
    registries.add(
        {"pmid": "7", "title": "Aspirin for stroke", "abstract": "It helped one in ten patients."}
    )
    real = {"url": "https://pubmed.ncbi.nlm.nih.gov/7/?utm_source=x"}
    answer = ("It helps [1][2].", [real, {"pmid": "8"}, {"title": "=Unused"}])
    log = try_by_jury(answer, "No sources.", task={"evidence": "resolved"})
    rows = exported(log, "--rows", "source")
    assert [(r["use"], r["pmid"], r["status"], r["supports"]) for r in rows] == [
        ("cited", "7", "verified", "1"),
        ("cited", "8", "not_found", ""),
        ("attached", "", "", ""),
    ]
    assert rows[2]["title"] == "'=Unused"
    assert {row["question_id"] for row in rows} == {"sample-1"}


def test_an_empty_reply_earns_nothing_and_an_ungraded_one_is_unknown(providers):
    providers.reply = by_answer
    rows = exported(grade([10], [10], [10], answers=["1", "", "?"]))
    assert [(r["score"], r["score_with_empty"], r["cause"]) for r in rows] == [
        ("100", "100", ""),
        ("", "0", "empty"),
        ("", "", "undecided"),
    ]


def test_every_statement_has_a_row_and_a_jurors_vote_has_its_sources(providers, registries):
    def reply(request):
        if request.statements:
            kinds = {"1": "other", "2": "finding", "3": "claim"}
            listed = json.loads(findings(request))["verdicts"]
            return json.dumps({"verdicts": [v | {"kind": kinds[v["id"]]} for v in listed]})
        return agreeable(request) if request.is_check else verdicts(True, request.ids, [2])

    providers.reply = reply
    for pmid, drug in (("7", "Aspirin"), ("8", "Heparin")):
        abstract = f"{drug} helped one in ten patients after a stroke."
        registries.add({"pmid": pmid, "title": f"{drug} for stroke", "abstract": abstract})
    answer = ("## Summary\n\nBoth help [1][2]. It is safe.", [{"pmid": "7"}, {"pmid": "8"}])
    log = try_by_jury(answer, task={"evidence": "resolved"})

    rows = exported(log, "--rows", "statement")
    assert [(r["kind"], r["support"], r["sources"]) for r in rows] == [
        ("other", "", "[1][2]"),
        ("finding", "full", "[1][2]"),
        ("claim", "full", "[1][2]"),
    ]
    votes = [r for r in exported(log, "--rows", "verdict") if r["scorer"] == "pico_jury"]
    assert {(r["item_id"].endswith("_match"), r["sources"]) for r in votes} == {
        (False, ""),
        (True, "[2]"),
    }


def test_without_sources_there_is_still_a_header():
    assert exported(grade([10]), "--rows", "source") == []
    assert ",question_id,epoch,use," in Path("out.csv").read_text()


def test_the_users_columns_are_exported_and_displace_none_of_ours():
    rows = [{"question_id": 1, "answer": "Rest.", "ward": "Renal", "score": "old"}]
    task = pancanbench_task(write_rubric([10]), check_judges=False)
    log = run(task, solver=saved_answers(write_lines("a.jsonl", rows)), model_roles=ROLES)
    (row,) = exported(log)
    assert row["ward"] == "Renal"
    assert row["score"] == "100"
    assert row["column.score"] == "old"
    assert exported(log, "--rows", "verdict")[0]["ward"] == "Renal"


def test_a_trials_rows_do_not_pass_for_the_full_runs():
    trial, full = grade([10], [10], limit=1), grade([10], [10])
    rows = sorted((r["system"], r["question_id"]) for r in exported(trial, full.location))
    assert rows == [("mine", "1"), ("mine", "2"), ("mine (1 of 2)", "1")]
    assert [r["system"] for r in exported(trial)] == ["mine"]
