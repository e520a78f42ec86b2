import csv
import json
import shutil
from pathlib import Path

import openpyxl
import pytest

import clinical_analysis
from clinical_evals import saved_answers
from clinical_evals.solvers.saved import read_saved_answers
from clinical_scorers.arithmetic import PICO_ITEMS
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from stand_ins.hub import Hub
from tests.running import ROLES, command, grade, run, values, write_lines, write_rubric

ANSWER = "=== Summary ===\n- Rest, “gently”."


def write(output, task="pancanbench_task", data="sample"):
    return command("questions", task, "-T", f"data={data}", "-o", output)


def answer_the_first(path):
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book.active["C2"] = ANSWER
        book.save(path)
    elif path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file))
        rows[1][2] = ANSWER
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        path.write_text(path.read_text().replace('""', json.dumps(ANSWER), 1))


@pytest.mark.parametrize("kind", ["xlsx", "csv", "jsonl"])
@pytest.mark.parametrize("task", [pancanbench_task, precision_evidence_task])
def test_the_file_has_each_question_and_nothing_else_and_is_read_back(task, kind):
    path, samples = Path(f"new/q.{kind}"), task("sample").dataset
    assert clinical_analysis.questions(task.__name__, path, {"data": "sample"}) == len(samples)
    answer_the_first(path)
    saved = read_saved_answers(path).by_question.values()
    assert [s.question for s in saved] == [sample.input for sample in samples]
    assert [s.answer for s in saved] == [ANSWER] + [None] * (len(samples) - 1)
    assert not any(s.columns for s in saved)


def test_a_filled_in_sheet_is_graded(providers):
    said = write("q.xlsx").output
    assert "eval pancanbench_task -T data=sample --solver saved_answers -S path=q.xlsx" in said
    answer_the_first(Path("q.xlsx"))
    log = run(
        pancanbench_task("sample"), solver=saved_answers("q.xlsx"), model_roles=ROLES, limit=2
    )
    assert [v["answered"] for v in values(log)] == [1, 0]
    assert providers.judged[-1].block("answer") == ANSWER


def test_questions_and_answers_stay_text_in_a_spreadsheet():
    rubric = Path(write_rubric([5]))
    rubric.write_text(rubric.read_text().replace("Question 1?", "=1+1"))
    write("q.xlsx", data=rubric)
    write("q.csv", data=rubric)
    sheet = openpyxl.load_workbook("q.xlsx").active
    assert sheet["B2"].data_type == "s"
    assert sheet["C2"].number_format == "@"
    assert "1,'=1+1," in Path("q.csv").read_text()


def test_a_sheet_credits_the_benchmark_only_for_its_own_questions(hub_at):
    def notes(file, *options):
        command("questions", "precision_evidence_task", "-o", file, *options)
        return str(list(openpyxl.load_workbook(file).worksheets[1].values))

    with Hub(SAMPLE) as hub:
        hub.files["rubric.json"] = json.dumps(dict.fromkeys(PICO_ITEMS, "Is it so?")).encode()
        hub_at(hub.url)
        own = write_lines("mine.jsonl", [{"question_id": 1, "question": "Why?"}])
        assert "Atropos" in notes("theirs.xlsx")
        assert "Atropos" not in notes("mine.xlsx", "-T", f"data={own}")
        assert "Atropos" not in notes("sample.xlsx", "-T", "data=sample")


def test_a_file_that_exists_is_left_alone():
    Path("q.csv").write_text("filled in")
    assert write("q.csv").exit_code == 2
    assert Path("q.csv").read_text() == "filled in"


def test_an_unknown_format_is_refused():
    assert write("q.docx").exit_code == 2


@pytest.mark.parametrize("kind", ["xlsx", "csv", "jsonl"])
def test_an_awkward_id_or_character_still_comes_back(kind):
    shutil.copy(SAMPLE / "rubric.json", ".")
    data = write_lines("mine.jsonl", [{"question_id": "-a", "question": "Rest \ud83d\ufffe?"}])
    assert write(f"q.{kind}", "precision_evidence_task", data).exit_code == 0
    assert list(read_saved_answers(f"q.{kind}").by_question) == ["-a"]


def test_a_review_sheet_takes_text_that_xlsx_cannot_hold(providers):
    clinical_analysis.review_sheet(grade([("Says\ufffe rest.", 10)]).location, "review.xlsx")
    texts = [cell.value for cell in openpyxl.load_workbook("review.xlsx").active["D"]]
    assert "Says\ufffd rest." in texts
