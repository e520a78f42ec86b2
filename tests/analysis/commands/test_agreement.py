"""review-sheet and agreement."""

import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from inspect_ai.log import write_eval_log

from stand_ins.providers import verdicts
from tests.analysis.commands.sheets import filled, rows_of, send_back
from tests.needs import needs
from tests.running import as_json, command, grade, try_by_jury

pytestmark = pytest.mark.usefixtures("providers", "registries")


@pytest.mark.slow
def test_a_sheet_is_seeded_blind_and_holds_a_long_answer_whole():
    long = "=1+1 " + "A sentence of the answer. " * 2000 + "x" * 4000 + "\n\nThe end."
    log = grade(*[[10]] * 9, answers=[long] * 9, system="secret-system").location
    for name, seed in {"a.csv": 1, "b.csv": 1, "c.csv": 2, "a.xlsx": 1}.items():
        command("review-sheet", log, "--output", name, "--questions", 1, "--seed", seed)
    assert rows_of("a.csv") == rows_of("b.csv") != rows_of("c.csv")
    assert not any(word in Path("a.csv").read_text() for word in ("secret-system", "Reason 1"))
    cells = [row[3] for row in openpyxl.load_workbook("a.xlsx").active if "Answer" in row[2].value]
    assert "".join(cell.value for cell in cells) == long
    assert {cell.data_type for cell in cells} == {"s"}


def test_no_command_replaces_a_filled_in_sheet_or_the_log_that_it_reads():
    log = grade([10])
    write_eval_log(log, "log.json")
    for _ in range(2):
        assert command("review-sheet", "log.json", "-o", "a.csv").exit_code == 0
        assert command("export", "log.json", "-o", "rows.csv").exit_code == 0
    send_back("a.csv", filled(rows_of("a.csv"), lambda _: "no"))
    before = {name: Path(name).read_bytes() for name in ("a.csv", "log.json")}

    for name, *sheets in (["review-sheet"], ["export"], ["agreement", "a.csv"]):
        for output in before:
            assert command(name, "log.json", *sheets, "-o", output).exit_code == 2
    assert {name: Path(name).read_bytes() for name in before} == before


def test_sheets_come_back_sorted_partly_filled_and_in_other_words(providers):
    providers.reply = lambda r: verdicts({id: id == "1" for id in r.ids})
    log = grade(*[[6, 4]] * 4).location
    command("review-sheet", log, "--output", "out.csv")
    marks = {"1": ["Y", "TRUE"], "2": ["yes ", "No"], "3": ["1.0", "0"], "4": ["", "n"]}
    rows = filled(
        rows_of("out.csv"), lambda row: marks[row["question_id"]][int(row["item_id"]) - 1]
    )
    result = as_json(
        "agreement", log, send_back("a.tsv", sorted(rows, key=lambda r: r["text"]), delimiter="\t")
    )
    (pair,) = result["pairs"]
    # 3 both yes, 3 both no, 1 only the clinician: (6/7 - 24/49) / (1 - 24/49).
    assert pair["n"] == 7
    assert pair["kappa"] == pytest.approx(18 / 25)
    assert pair["more_lenient"] == "a"
    assert result["systems"][0]["gap"]["n"] == 3
    assert result["systems"][0]["gap"]["difference"] == pytest.approx(-40 / 3)
    assert result["unfilled"] == {"a": 1}


def test_each_disagreement_has_the_judges_reason_and_the_clinicians_comments(providers):
    providers.reply = lambda r: verdicts({id: id == "1" for id in r.ids})
    log = grade([6, ("Advises waiting.", -4)]).location
    command("review-sheet", log, "--output", "out.csv")
    rows = rows_of("out.csv")
    send_back(
        "lee.csv", [r | {"comment": "It says\nto wait."} for r in filled(rows, lambda _: "y")]
    )
    send_back("kim.csv", filled(rows, lambda row: row["item_id"] == "1"))
    (found,) = as_json("agreement", log, "lee.csv", "kim.csv")["disagreements"]
    assert (found["question_id"], found["item_id"], found["judge_met"]) == ("1", "2", False)
    assert found["clinicians"] == [
        {"sheet": "lee", "met": True, "comment": "It says\nto wait."},
        {"sheet": "kim", "met": False, "comment": ""},
    ]
    printed = command("agreement", log, "lee.csv").stdout
    assert all(text in printed for text in ("Advises waiting.", "Reason 2.", "It says to wait."))
    assert command("agreement", log, "kim.csv", "-o", "none.xlsx").exit_code == 0
    assert not Path("none.xlsx").exists()


def test_a_sheet_serves_another_judges_regrading_of_its_run():
    log = grade([10]).location
    command("review-sheet", log, "--output", "out.csv")
    sheet = send_back("a.csv", filled(rows_of("out.csv"), lambda _: "yes"))
    regraded = as_json("regrade", log, "--judge", "openai/other")["log"]
    (pair,) = as_json("agreement", regraded, sheet)["pairs"]
    assert (pair["a"], pair["n"]) == ("openai/other", 1)


@pytest.mark.parametrize(
    "change", [{"met": "maybe"}, {"met": ""}, {"question_id": "2"}, {"code": ""}, {}]
)
def test_a_sheet_that_cannot_be_trusted_is_refused(change):
    log = grade([10]).location
    command("review-sheet", log, "--output", "out.csv")
    rows = [row | {"met": "yes"} | change for row in rows_of("out.csv") if row["code"]]
    result = command("agreement", log if change else grade([10]).location, send_back("a.csv", rows))
    assert result.exit_code == 2
    assert "a.csv" in result.stderr


def test_hidden_marks_count_but_one_that_is_struck_out_is_refused():
    log = grade([10]).location
    command("review-sheet", log, "--output", "a.xlsx")
    book = openpyxl.load_workbook("a.xlsx")
    mark = book.active.cell(book.active.max_row, 5, "yes")
    book.active.row_dimensions[mark.row].hidden = True
    book.save("filtered.xlsx")
    book.active.row_dimensions[mark.row].hidden = False
    mark.font = openpyxl.styles.Font(strike=True)
    book.save("struck.xlsx")

    assert as_json("agreement", log, "filtered.xlsx")["pairs"][0]["n"] == 1
    assert command("agreement", log, "struck.xlsx").exit_code == 2


@needs(shutil.which("soffice"), "LibreOffice")
@pytest.mark.slow
def test_a_sheet_filled_in_and_saved_by_libreoffice_comes_back_right(providers, tmp_path):
    providers.reply = lambda r: verdicts(
        {id: "pi" in id or r.model != "c" for id in r.ids} | {"faithful_to_sources": False}
    )
    log = try_by_jury(("=1+1 é [1]", [{"title": "A study"}]), "- B.").location
    command("review-sheet", log, "--output", "out.xlsx")
    # The cells get formulas, so the values that come back are LibreOffice's own.
    book = openpyxl.load_workbook("out.xlsx")
    for row in book.active.iter_rows(min_row=2):
        if row[-1].value:
            row[4].value = f'=LEFT(G{row[0].row},1)="s"'
    book.save("typed.xlsx")
    for kind in ("xlsx", "csv"):
        office = [
            "soffice",
            f"-env:UserInstallation={(tmp_path / 'office').as_uri()}",
            "--headless",
        ]
        subprocess.run(
            [*office, "--convert-to", kind, "--outdir", "back", "typed.xlsx"],
            check=True,
            timeout=300,
        )
        pairs = as_json("agreement", log, f"back/typed.{kind}")["pairs"]
        assert [(p["a"], p["n"], round(p["agreement"], 2)) for p in pairs] == [
            ("openai/a", 10, 1),
            ("openai/b", 10, 1),
            ("openai/c", 10, 0.8),
            ("majority", 10, 1),
        ]
    assert "=1+1 é [1]" in [
        row[3].value for row in openpyxl.load_workbook("back/typed.xlsx").active
    ]
