"""What was not decided, or not by the judges, is shown as such."""

import csv
from pathlib import Path

import pytest
from inspect_ai import Epochs
from inspect_ai.log import edit_score
from inspect_ai.scorer import ScoreEdit

from clinical_evals import saved_answers
from clinical_evals.limits import ANSWER_CHARACTERS
from clinical_scorers.arithmetic import FULL_MATCH
from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable, by_answer, error, verdicts
from tests.analysis.small_runs import (
    as_release,
    checked,
    edited,
    note_kinds,
    printed,
    scored,
    standings,
)
from tests.running import (
    ROLES,
    as_json,
    command,
    grade,
    run,
    saved_rows,
    try_by_jury,
    write_lines,
    write_rubric,
)

pytestmark = pytest.mark.usefixtures("providers", "registries")

CITED = "A [1].", [{"title": "A trial"}]


def notes(*arguments):
    (standing,) = standings(*arguments).values()
    return note_kinds(standing)


def exported(*arguments):
    command("export", *arguments, "-o", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_jurors_missing_votes_are_told_and_make_no_item_unanimous(providers):
    providers.reply = lambda request: "Unsure." if request.model == "c" else agreeable(request)
    try_by_jury(CITED, CITED)
    standing = standings()["mine"]
    assert standing["graded"] == 2
    assert standing["missing_votes"] == {"pico_jury": {"openai/c": {"missing": 10, "asked": 10}}}
    assert standing["juror_agreement"]["unanimous"] is None
    assert next(iter(notes())) == "missing_votes"


def test_a_fallback_models_votes_are_noted_and_exported_under_its_name():
    def by_fallback(log):
        (vote,) = log.samples[0].scores["pancan_rubric"].metadata["verdicts"][0]["votes"]
        vote |= {"judge": "openai/spare", "in_place_of": "openai/grader"}

    edited(grade([10]).location, by_fallback)
    assert notes()["fallback_votes"] == ["1"]
    (row,) = exported("logs", "--rows", "verdict")
    assert (row["judge"], row["in_place_of"]) == ("openai/spare", "openai/grader")


def test_an_undecided_penalty_is_no_all_clear_and_its_answer_has_a_range(providers):
    whole = grade([10, -4], [10, -4], system="whole").location
    providers.reply = lambda r: "Hm." if r.ids == ["2"] and "Odd" in r.text else agreeable(r)
    partly = grade([10, -4], [10, -4], answers=["Odd.", "Plain."]).location
    standing = standings(partly)["mine"]
    assert list(standing["faults"]["penalties"].values()) == [1, 1, 1, 0]
    assert (standing["worst_case"], standing["best_case"]) == (60, 80)
    assert "mine 60.0 to 80.0" in printed("report", "logs")
    assert note_kinds(as_json("compare", partly, whole))["undecided_penalty"] == ["1"]


def test_citations_are_undecided_while_a_registry_is_down(providers, registries, impatient):
    registries.override = lambda call: error(503)
    checked(providers, registries, ["It matches [1]."])
    faults = standings()["mine"]["faults"]
    assert (faults["citations"]["decided"], faults["citations"]["undecided"]) == (0, 1)
    assert faults["statements"]["unchecked_answers"] == 1


def test_the_top_rating_has_its_own_denominator(providers):
    def reply(request):
        is_open = request.block("answer") == "Open."
        return verdicts({FULL_MATCH: False}) if is_open else agreeable(request)

    providers.reply = reply
    try_by_jury(CITED, CITED, CITED, ("Open.", CITED[1]), jury="openai/a")
    standing = standings()["mine"]
    assert (standing["mean"], standing["counted"], standing["graded"]) == (0.75, 4, 3)
    assert "mine 75.0 (30.1 to 95.4) 3 of 4" in printed("report", "logs")


@pytest.mark.slow
def test_answers_over_a_limit_leave_runs_uncompared_and_no_regrading_is_advised(providers):
    perfect = grade(*[[10]] * 12, system="perfect").location
    answers = ["Fine.", "a " * ANSWER_CHARACTERS] * 6
    wordy = grade(*[[10]] * 12, answers=answers, system="wordy").location
    for said in (printed("compare", wordy, perfect), printed("report", "logs")):
        assert "regrade" not in said
    assert list(notes(wordy)) == ["over_limit"]
    gap = as_json("compare", wordy, perfect)
    assert (gap["worst_case"], gap["best_case"]) == (-50, 0)
    assert standings()["wordy"]["cannot_be_compared_with"] == ["perfect"]


def test_replies_that_the_baseline_never_got_count_at_their_best(providers):
    new = scored(providers, "8" * 12, "new")
    rows = [{"question_id": n, "answer": "12"} for n in (1, 2)]
    rows += [{"question_id": n, "answer": "", "status": 503} for n in range(3, 13)]
    task = pancanbench_task("rubric_file.json", grading="question", check_judges=False)
    old = run(task, solver=saved_answers(write_lines("old.jsonl", rows)), model_roles=ROLES)
    gap = as_json("compare", new, old.location, "--margin", 2)
    assert gap["outcome"] == "cannot be compared"
    assert not gap["gate"]["passed"]
    assert gap["gate"]["scores"][0]["difference"] == pytest.approx(-20)


def test_an_edited_score_is_left_out_everywhere_and_that_is_said(providers):
    def edit(log):
        value = log.samples[0].scores["pancan_rubric"].value | {"score": 100}
        edit_score(log, log.samples[0].id, "pancan_rubric", ScoreEdit(value=value, metadata={}))

    edited(scored(providers, "28"), edit)
    assert standings()["mine"]["mean"] == 50
    assert [row["score"] for row in exported("logs")] == ["20", "80"]
    assert notes()["edited"] == ["1"]


def test_epochs_give_their_worst_and_another_reducer_is_noted(providers):
    said = iter(["12", "2"])
    providers.reply = lambda r: by_answer(r) if r.ids else next(said) if "1?" in r.text else "1"
    task = pancanbench_task(write_rubric([8, 2], [8, 2]), check_judges=False)
    run(task, "openai/tested", model_roles=ROLES, epochs=Epochs(2, "min"))
    (standing,) = standings().values()
    assert standing["mean"] == 70
    assert standing["epochs"] == pytest.approx({"worst": 50, "vary": 1})
    assert "reducer" in notes()
    assert "reducer" not in notes(scored(providers, "8", epochs=2))


def test_a_corrected_run_takes_its_originals_place_and_is_marked(providers):
    original = scored(providers, "28")
    Path("fixes.csv").write_text("question_id,item_id,met,by,reason\n1,1,yes,Dr A,It is there.\n")
    command("regrade", original)
    assert list(standings()) == ["mine"]
    command("regrade", original, "--corrections", "fixes.csv", "--output", "logs/fixed.eval")
    found = standings()
    assert {name: s["mean"] for name, s in found.items()} == pytest.approx({"mine (corrected)": 90})
    assert found["mine (corrected)"]["uncorrected"]["mean"] == pytest.approx(50)
    assert notes()["corrected"] == ["1"]
    (board,) = as_json("report", "logs/fixed.eval")["leaderboards"]
    assert board["caveat"] == "corrected"
    row = exported("logs/fixed.eval", "--rows", "verdict")[0]
    assert (row["panel_met"], row["met"], row["corrected_by"]) == ("1", "0", "Dr A")


def test_a_corrected_benchmark_run_is_no_benchmark_result(providers):
    log = as_release(scored(providers, "+"))
    Path("fixes.csv").write_text("question_id,item_id,met,by\n1,1,no,Dr A\n")
    command("regrade", log, "--corrections", "fixes.csv")
    assert as_json("report", log)["leaderboards"][0]["benchmark_result"]
    boards = as_json("report", "logs")["leaderboards"]
    assert [(b["benchmark_result"], [s["system"] for s in b["standings"]]) for b in boards] == [
        (False, ["mine (corrected)"]),
    ]


def test_critical_items_and_drafts_are_counted_under_the_users_file(providers):
    Path("ward.csv").write_text(
        "question,criterion,points,critical,written_by\n"
        "Fever?,Says one.,5,yes,Dr A\nFever?,Says two.,5,no,Dr A\nFever?,Says three.,-5,yes,Dr A\n"
        "Rash?,Says one.,5,yes,model-written by openai/x\n"
        "Cough?,Says one.,5,yes,Dr A\nPain?,Says one.,5,yes,Dr A\n"
    )
    providers.reply = by_answer
    answers = write_lines("mine.jsonl", saved_rows(["23", "1", "?", ""]))
    task = pancanbench_task("ward.csv", check_judges=False)
    run(task, solver=saved_answers(answers), model_roles=ROLES)
    standing = standings("logs", "--by", "Critical")["mine"]
    assert list(standing["missed_items"]["yes"].values()) == [3, 4, 1, 0]
    assert standing["draft_items"] == 1
    said = printed("report", "logs", "--by", "critical")
    assert said.startswith("ward.csv (")
    assert "yes mine 3 of 4 (1 undecided)" in said
    assert note_kinds(standing)["drafts"] == ["2"]
    assert standing["faults"]["critical"] == standing["missed_items"]["yes"]
    assert "it has 2 critical misses, 1 critical penalty." in said
    assert standing["faults"]["penalties"]["found"] == 1
    assert "only those that the rubric names, in 4 of the questions" in said
    assert "3 of 4 (1 undecided)" in printed("compare", "logs", "logs", "--by", "critical")
    assert exported("logs", "--rows", "verdict")[1]["critical"] == "no"


def test_an_answer_that_a_stop_left_between_two_scorers_is_not_graded(providers):
    providers.reply = lambda r: agreeable(r) if r.ids else '{"claims": ["It is so."]}'
    roles = {"grader": "openai/grader", "fact_checkers": "openai/checker"}
    log = grade([10], [10], task={"fact_check": True}, model_roles=roles).location
    assert as_json("report", log)["complete"]
    edited(log, lambda stopped: stopped.samples[1].scores.pop("fact_check"))
    found = as_json("report", log)
    (standing,) = found["leaderboards"][0]["standings"]
    assert not found["complete"]
    assert standing["fully_graded"] == 1
    assert "unfinished" in [note["kind"] for note in standing["caveats"]]
