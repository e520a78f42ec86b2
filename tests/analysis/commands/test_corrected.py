"""Scores corrected by clinicians, for one system and for several on one sheet."""

import re
from pathlib import Path

import pytest
from inspect_ai.log import write_eval_log

from clinical_analysis import agreement, review_sheet
from stand_ins.providers import verdicts
from tests.analysis.commands.sheets import filled, rows_of, send_back
from tests.running import as_json, command, grade, try_by_jury, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries")


def marked(logs, mark, questions=20, name="a.csv"):
    """Fill in a new sheet. `mark` gets the answer's text and the item's id."""
    command("review-sheet", *logs, "--output", name, "--questions", questions)
    rows, answer = [], ""
    for row in rows_of(name):
        answer = row["text"] if row["part"] == "Answer" else answer
        rows.append(row | {"met": mark(answer, row["item_id"])} if row["code"] else row)
    return send_back(name, rows)


def judge_by_length(providers):
    """The first item is always met, and the second only by a long answer."""
    providers.reply = lambda r: verdicts({id: id == "1" or "at length" in r.text for id in r.ids})


def two_systems(providers):
    judge_by_length(providers)
    answers = {"wordy": "Rest, at length.", "terse": "Rest."}
    return [grade(*[[6, 4]] * 8, answers=[a] * 8, system=s).location for s, a in answers.items()]


def test_the_corrected_score_is_the_whole_runs_mean_less_the_gap_on_the_sheet(providers):
    providers.reply = lambda r: verdicts(
        {id: id == "1" or (id == "2" and "Good" in r.text) for id in r.ids}
    )
    log = grade(*[[5, 4, 1]] * 9, answers=["Good."] * 2 + ["Poor."] * 6 + [""]).location
    sheet = marked([log], lambda answer, item: str(item != "2" or "Good" in answer), questions=3)
    result = as_json("agreement", log, sheet)
    # The judge gives 90 twice and 50 six times, and the clinician always 10 more.
    corrected = result["systems"][0]["corrected"]
    assert corrected["mean"] == pytest.approx(70)
    assert corrected["ci_low"] < 70 < corrected["ci_high"]
    assert (corrected["n"], corrected["questions"]) == (3, 8)
    assert result["pairs"][0]["table"]["only_b"] == 3
    # The ninth reply is empty, and the first figure that a reader sees counts it.
    whole = result["systems"][0]["corrected_with_empty"]
    assert (whole["mean"], whole["questions"]) == (pytest.approx(70 * 8 / 9), 9)
    assert re.findall(r"\d+\.\d", command("agreement", log, sheet).stdout)[0] == "62.2"


def test_skipped_answers_widen_the_interval_but_stopping_early_does_not():
    review_sheet(log := grade(*[[10]] * 12).location, "blank.csv")
    items = [row for row in rows_of("blank.csv") if row["code"]]

    def corrected(rated):
        rows = [row | {"met": "yes" if n in rated else ""} for n, row in enumerate(items)]
        return agreement(log, [send_back("a.csv", rows[::-1])]).systems[0].corrected

    stopped, skipped = corrected(range(8)), corrected(range(4, 12))
    assert (stopped.n, skipped.n) == (8, 8)
    assert (stopped.mean, skipped.mean) == pytest.approx((100, 100))
    # Had the four that were passed over earned nothing, the mean would be 8 of 12.
    assert stopped.ci_low > 50 > skipped.ci_low
    assert skipped.ci_low < 100 * 8 / 12


def test_an_answer_that_the_judge_could_not_grade_still_counts_as_the_clinician_rated_it(providers):
    providers.reply = lambda r: "No idea." if "Odd" in r.text else verdicts({"1": True})
    log = grade(*[[10]] * 4, answers=["Fine."] * 3 + ["Odd."]).location
    result = agreement(log, [marked([log], lambda answer, _: str(answer == "Fine."))])
    assert result.systems[0].corrected.mean == pytest.approx(75)
    assert result.systems[0].gap.n == 3


def test_no_fully_rated_answer_gives_no_score():
    log = grade([6, 4]).location
    sheet = marked([log], lambda _, item: "yes" if item == "1" else "")
    assert as_json("agreement", log, sheet)["systems"][0]["corrected"]["mean"] is None
    assert command("agreement", log, sheet).exit_code == 0


def test_verdicts_by_rule_are_no_jurors_but_complete_the_score():
    log = try_by_jury("No source.", "None here.", task={"evidence": "resolved"}).location
    only_faithful = marked([log], lambda _, item: "yes" if "faithful" in item else "")
    everything = marked([log], lambda _, item: str("faithful" in item), name="b.csv")
    assert command("agreement", log, only_faithful, everything).exit_code == 0
    result = agreement(log, [only_faithful, everything])
    assert {(pair.n, pair.undecided) for pair in result.pairs} == {(2, 0)}
    assert result.unfilled == {"a": 0, "b": 0}
    corrected = agreement(log, [only_faithful]).systems[0].corrected
    assert (corrected.n, corrected.mean) == (2, pytest.approx(0))
    assert corrected.ci_high > 0


def test_a_single_logs_draw_is_the_released_one():
    review_sheet(grade(*[[10]] * 9, epochs=2).location, "a.csv", questions=4, seed=3)
    drawn = [row["question_id"] for row in rows_of("a.csv") if row["code"]]
    assert drawn == ["9", "4", "7", "6"]


def test_a_mixed_sheet_has_each_systems_answer_to_the_same_questions_unnamed(providers):
    assert review_sheet(two_systems(providers), "a.csv", questions=6) == 6
    answers = [(r["question_id"], r["text"]) for r in rows_of("a.csv") if r["part"] == "Answer"]
    assert len(set(answers)) == 12
    assert len({question for question, _ in answers}) == 6
    comes_first = dict(reversed(answers))
    assert len(set(comes_first.values())) == 2
    assert "wordy" not in Path("a.csv").read_text()


def test_a_mixed_sheet_shows_that_the_judge_favours_a_system(providers):
    logs = two_systems(providers)
    sheet = marked(["logs"], lambda _, item: str(item == "1"))
    result = as_json("agreement", *logs, sheet)
    found = {
        s["system"]: (s["gap"]["difference"], s["corrected"]["mean"]) for s in result["systems"]
    }
    assert found == {"wordy": pytest.approx((40, 60)), "terse": pytest.approx((0, 60))}
    (gap,) = result["gap_differences"]
    assert (gap["a"], gap["b"], gap["difference"]) == ("wordy", "terse", pytest.approx(40))
    assert gap["ci_low"] > 0
    assert "wordy over terse" in command("agreement", "logs", sheet).stdout
    assert command("agreement", logs[0], sheet).exit_code == 2


def test_a_report_gives_each_board_its_own_part_of_the_sheets(providers):
    logs = two_systems(providers)
    sheet = marked(logs, lambda _, item: str(item == "1"))
    try_by_jury("A.")
    assert command("report", "logs", "--sheet", sheet, "--bundle", "paper").exit_code == 0
    boards = Path("paper/methods.txt").read_text().split("Leaderboard 2")
    precision, pancan = sorted(boards, key=lambda text: "wordy" in text)
    assert "60.0" in pancan
    assert ("kappa" in pancan, "kappa" in precision) == (True, False)
    corrected = rows_of(next(Path("paper").glob("*corrected.csv")))
    assert [float(row["corrected.mean"]) for row in corrected] == pytest.approx([60, 60])


def test_runs_that_are_not_comparable_share_no_sheet():
    logs = [grade([10], grader=judge).location for judge in ("openai/a", "openai/b")]
    refused = command("review-sheet", *logs)
    assert refused.exit_code == 2
    assert "judges" in refused.stderr


def test_logs_and_sheets_are_told_apart_when_both_are_json():
    first, second = (grade([10], system=system) for system in "ab")
    write_eval_log(second, "second.json")
    review_sheet([first.location, "second.json"], "a.csv")
    sheet = write_lines("a.json", filled(rows_of("a.csv"), lambda _: "yes"))
    assert len(as_json("agreement", first.location, "second.json", sheet)["systems"]) == 2
    assert command("agreement", first.location, "second.json").exit_code == 2
