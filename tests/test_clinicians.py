"""check-judge, review-sheet and agreement."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest

from clinical_analysis.expert_ratings import read_expert_ratings
from clinical_analysis.statistics import rater_pair
from tests.running import as_json, command, grade, try_by_jury
from tests.shared import DATA, needs, needs_data
from tests.stand_ins.providers import verdicts
from tests.stand_ins.server import Http

RATINGS = DATA / "pancanbench" / "expert_ratings"


def serve_ratings(registries, change=b""):
    registries.override = lambda call: Http(
        200, (RATINGS / Path(call.path).name).read_bytes() + change
    )


@needs_data
def test_a_judge_that_repeats_expert_1_agrees_fully_beside_the_authors_figures(
    providers, registries
):
    with (RATINGS / "evaluation_human_expert1.csv").open() as file:
        expert = {
            (r["Question ID"], r["Rubric Item"]): r["Meet Criterion"] == "1"
            for r in csv.DictReader(file)
        }
    ids = {answer.question: f"Q{answer.id}" for answer in read_expert_ratings(RATINGS)[0]}

    def reply(request):
        if request.is_check or request.model == "lenient":
            return verdicts({id: True for id in request.ids if id != "2"})
        return verdicts({id: expert[ids[request.block("question")], id] for id in request.ids})

    providers.reply = reply
    serve_ratings(registries)
    judges = ["--judge", "openai/echo", "--judge", "openai/lenient"]
    done = command("check-judge", *judges, "--grading", "question", "--json")
    result = json.loads(done.stdout)
    pairs = {(pair["a"], pair["b"]): pair for pair in result["pairs"]}
    assert {
        key: (p["n"], round(p["kappa"], 3), round(p["f1"], 3)) for key, p in list(pairs.items())[:4]
    } == {
        ("expert 1", "expert 2"): (424, 0.518, 0.855),
        ("expert 1", "study judge"): (424, 0.486, 0.840),
        ("expert 2", "study judge"): (424, 0.570, 0.837),
        ("openai/echo", "expert 1"): (424, 1, 1),
    }
    lenient = pairs["openai/lenient", "expert 1"]
    assert (lenient["undecided"], lenient["more_lenient"], done.exit_code) == (
        40,
        "openai/lenient",
        1,
    )
    assert [bool(judge["against_both_experts"]) for judge in result["judges"]] == [False, True]
    assert all(judge["input_tokens"] > 10_000 for judge in result["judges"])
    read_expert_ratings(None)
    assert len(registries.calls) == 4


@needs_data
def test_ratings_that_fail_their_checksum_are_refused(registries):
    serve_ratings(registries, change=b"\n")
    result = command("check-judge", "--judge", "openai/any")
    assert (result.exit_code, "SHA-256" in result.stderr, "--ratings" in result.stderr) == (
        2,
        True,
        True,
    )


def test_the_kappa_interval_resamples_questions_and_is_seeded():
    def interval(question_of):
        a = {(question_of(n), n): n % 2 == 0 for n in range(200)}
        b = {(question, n): met == (n < 150) for (question, n), met in a.items()}
        pair = rater_pair(("a", a), ("b", b), frozenset())
        return pair.kappa, pair.kappa_high - pair.kappa_low

    (kappa, narrow), (_, wide) = interval(str), interval(lambda n: str(n // 50))
    assert (kappa, narrow) == interval(str)
    assert (kappa, wide > 3 * narrow) == (0.5, True)


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def send_back(name, rows, **dialect):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return name


def filled(rows, mark):
    return [row | {"met": mark(row)} if row["code"] else row for row in rows]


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
    assert command("review-sheet", log, "--output", "a.csv").exit_code == 2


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
    assert (pair["n"], pair["kappa"], pair["more_lenient"]) == (7, pytest.approx(18 / 25), "a")
    assert (result["gap"]["n"], result["gap"]["difference"]) == (3, pytest.approx(-40 / 3))
    assert result["unfilled"] == {"a": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"met": "maybe"}, "Write yes or no"),
        ({"met": ""}, "no item is filled in"),
        ({"question_id": "2"}, "sort whole rows"),
        ({"code": ""}, "has no code"),
        ({}, "not drawn from the run"),
    ],
)
def test_a_sheet_that_cannot_be_trusted_is_refused(change, message):
    log = grade([10]).location
    command("review-sheet", log, "--output", "out.csv")
    rows = [row | {"met": "yes"} | change for row in rows_of("out.csv") if row["code"]]
    result = command("agreement", log if change else grade([10]).location, send_back("a.csv", rows))
    assert (result.exit_code, message in result.stderr) == (2, True)


@needs(shutil.which("soffice"), "LibreOffice")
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
        assert [(p["a"], p["n"], p["agreement"]) for p in pairs] == [
            ("openai/a", 10, 1),
            ("openai/b", 10, 1),
            ("openai/c", 10, 0.8),
            ("majority", 10, 1),
        ]
    assert "=1+1 é [1]" in [
        row[3].value for row in openpyxl.load_workbook("back/typed.xlsx").active
    ]
