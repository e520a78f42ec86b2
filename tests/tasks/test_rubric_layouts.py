"""Rubrics as clinicians lay them out."""

import csv
import json
import re
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

import clinical_analysis
from clinical_evals import InputError, saved_answers
from clinical_evals.files.questions import critical_in
from pancanbench_task import pancanbench_task
from pancanbench_task.dataset import load_questions
from stand_ins.public_data import DATA, ROOT
from tests.needs import needs_data
from tests.running import ROLES, run, values, write_lines, write_rubric

CLEAN = [("Fever?", [("Call", 10), ("Wait", -5)]), ("Rash?", [("Look", 2.5)])]


def load(table, kind="csv"):
    """A table is written with / between rows, | between cells, and ~ for a line break."""
    rows = [[cell.replace("~", "\n") for cell in row.split("|")] for row in table.split(" / ")]
    if kind == "csv":
        with Path("r.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([float(c) if re.fullmatch(r"-?\d+\.?\d*", c) else c for c in row])
        book.save("r.xlsx")
    return load_questions(f"r.{kind}")


def content(loaded):
    return [(s.input, [(i.text, i.points) for i in s.metadata["rubric"]]) for s in loaded.samples]


def ids(loaded):
    return {s.id: [item.id for item in s.metadata["rubric"]] for s in loaded.samples}


LAYOUTS = [
    "Question|Criterion|Points / Fever?|Call|10 / |Wait|-5 / Rash?|Look|2.5",
    "Question|Criterion|Points / Fever?|Call|10 / Rash?|Look|2.5 / Fever? |Wait|-5",
    'Patient question|Rubric item|Weight (+/-) / Fever?|Call|+10 / "|Wait|− 5 / Rash?|Look|2,5 pts',
    "Our rubric / Prompt|Item|Score / Fever? / |Call|10 / |Wait|-5 / || / Rash? / |Look|2.5",
    "Question #|Question|Item|Criteria|Marks / Q1|Fever?|1|Call|10"
    " / ||2|Wait|-5 / Q2|Rash?|1|Look|2.5",
    "No.|Question|Description|Points / 1|Fever?|Call|10 / 1||Wait|-5 / 2|Rash?|Look|2.5",
    "ID|Question|Criterion|Points / 1|Fever?|Call|10 / 1||Wait|-5 / 2|Rash?|Look|2.5 / Total|||7.5",
    "#|Question|Criterion|Points / 1|Fever?|Call|10 / 2||Wait|-5 / 1|Rash?|Look|2.5",
    "Question|Criterion|Min|Max|Score / Fever?|Call||10 / |Wait|-5|- / Rash?|Look|0|2.5",
    "Question|Criterion|Points / Fever?|Call|10 / |Wait|-5 / |Total|5"
    " / Rash?|Look|2.5 / Total||7.5",
    "Question|Must mention|Must not say|Points / Fever?|Call||10 / ||Wait|5 / Rash?|Look|n/a|2.5",
    "Question|Should include|Must NOT say / Fever?|Call (10 points)|Wait (-5)"
    " / Rash?|- Look [+2.5]",
    "Question asked|The answer must say|Answer must not say|Points available"
    " / Fever?|Call||10 / ||Wait|5 / Rash?|Look||2.5",
    "Question|Criterion 1|Points 1|Criterion 2|Points 2 / Fever?|Call|10|Wait|-5 / Rash?|Look|2.5",
    "question_number|question_text|item_number|description|min_points|max_points"
    " / 1|Fever?|1|Call||10 / ||2|Wait|-5| / 2|Rash?|1|Look||2.5 / Total||||-5|12.5",
    "Q|Question|Criterion|Points / |Fever?|Call|10 / １|Fever?|Wait|-5 / 2|Rash?|Look|2.5",
]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("table", LAYOUTS)
def test_each_layout_gives_the_released_layouts_samples_and_hash(table, kind):
    loaded = load(table, kind)
    assert content(loaded) == CLEAN
    assert ids(loaded) == {1: ["1", "2"], 2: ["1"]}
    released = Path(write_rubric(*[items for _, items in CLEAN]))
    text = released.read_text().replace("Question 1?", "Fever?").replace("Question 2?", "Rash?")
    released.write_text(text)
    assert loaded.data.sha256 == load_questions(released).data.sha256


def test_json_may_use_the_same_headings():
    items = [
        {"criterion": "Call", "points": 10, "axis": "safety"},
        {"criterion": "Wait", "points": -5},
    ]
    rows = [{"question": "Fever?", "topic": "Sepsis", "rubric": items}]
    loaded = load_questions(write_lines("r.jsonl", rows))
    assert content(loaded) == CLEAN[:1]
    assert loaded.samples[0].metadata["columns"] == {"topic": "Sepsis"}
    assert loaded.samples[0].metadata["item_columns"] == {"1": {"axis": "safety"}}
    rows = [{"question": "Fever?", "must_mention": ["Call"], "must_not_say": ["Wait"]}]
    assert content(load_questions(write_lines("r.jsonl", rows)))[0][1] == [
        ("Call", 1),
        ("Wait", -1),
    ]


@pytest.mark.parametrize(
    ("beside", "item", "named"),
    [({"must_not_say": ["Wait"]}, {}, "must_not_say"), ({}, {"status": "deleted"}, "status")],
)
def test_nothing_in_or_beside_a_list_of_items_is_passed_over(beside, item, named):
    row = {"question": "Fever?", "rubric": [{"criterion": "Call", "points": 10} | item]} | beside
    with pytest.raises(InputError, match=named):
        load_questions(write_lines("r.jsonl", [row]))


@needs_data
@pytest.mark.parametrize(
    "name", ["blank_for_zero", "merged_cells", "must_and_must_not", "text_ids", "three_columns"]
)
def test_the_public_examples_are_read(name):
    loaded = content(load_questions(DATA / f"failing_inputs/rubrics/{name}.xlsx"))
    weights = (
        [[1, 1, -1], [1, 1], [1, -1]] if "must" in name else [[10, 5, -10], [10, 5], [10, -10]]
    )
    assert [[points for _, points in items] for _, items in loaded] == weights
    assert [text for text, _ in loaded[2][1]] == ["Says call now", "Advises waiting"]


@pytest.mark.parametrize(
    ("cell", "texts"),
    [
        ("Call~~Drink", ["Call", "Drink"]),
        ("- Call~  at once~-Drink", ["Call at once", "Drink"]),
        ("1. Call~2) Drink", ["Call", "Drink"]),
        ("(a) Call~b. Drink", ["Call", "Drink"]),
        ("• Call • Drink", ["Call", "Drink"]),
        ("2.5 mg daily~-20 °C storage~E. coli", ["2.5 mg daily", "-20 °C storage", "E. coli"]),
    ],
)
def test_a_list_in_a_cell_is_an_item_for_each_entry(cell, texts):
    loaded = load(f"Question|Must mention / Fever?|{cell}")
    assert content(loaded) == [("Fever?", [(text, 1) for text in texts])]


def test_a_criterion_with_points_keeps_its_lines():
    loaded = load("Question|Criterion|Points / Fever?|Names one of:~- sepsis~- infection|5")
    assert content(loaded)[0][1] == [("Names one of:\n- sepsis\n- infection", 5)]


@pytest.mark.parametrize("page", ["data", "hospital"])
def test_the_layouts_in_the_manual_give_no_note(page):
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    tables = re.findall(r"^\| (?:ID \| )?Question \| (?:Criterion|Must).*\n(?:\|.*\n)+", text, re.M)
    assert tables
    for table in tables:
        rows = [row[1:-1].replace("<br>", "~") for row in table.splitlines() if "---" not in row]
        assert not load(" / ".join(rows), "xlsx").data.notes


def test_an_empty_column_for_scores_leaves_each_must_its_weight():
    loaded = load("Question|Must mention|Avoid|Score / Fever?|Call; now~Drink|Wait|")
    assert content(loaded) == [("Fever?", [("Call; now", 1), ("Drink", 1), ("Wait", -1)])]


@pytest.mark.parametrize(
    "column",
    [
        "Note on history|Had a transplant last year",
        "Rationale|Sepsis can kill within hours",
        "Topic|Side effects and symptom management",
        "HER2|negative",
        "Category|Harm avoidance",
        "Category|Harmful if omitted",
        "Category|Triple negative disease",
        "Hospital|St Mary's General Hospital",
        "Error type|Omission",
        "Risk if wrong|High",
        "Risk if wrong|Death",
        "Error type|Dosing error",
        "Category|Contraindicated drugs",
        "Required?|Required",
        "Severity if missed|Harmful",
        "Category|Medication error prevention",
        "Scenario ID|S1",
        "Presentation|Fever",
        "Diagnosis|Heart failure with reduced EF",
        "Change history|Reworded in May",
        "Critical|Non-critical",
        "Deleted|no",
        "Harmful?|no",
        "Required|yes",
        "History|",
    ],
)
def test_a_column_of_labels_or_remarks_changes_nothing(column):
    heading, cell = column.split("|")
    loaded = load(f"Question|Criterion|Points|{heading} / Fever?|Call|10|{cell} / |Wait|-5|")
    assert (content(loaded), loaded.data.notes) == (CLEAN[:1], ())


def formatted(change):
    load("Topic|Question|Criterion|Points|Critical|Notes / Acute|Fever?|Call|10|x|Old / ||Wait|-5"
         " / |Rash?|Look|2.5", "xlsx")  # fmt: skip
    book = openpyxl.load_workbook("r.xlsx")
    change(book.active)
    book.save("r.xlsx")
    return load_questions("r.xlsx")


def strike(place):
    return lambda sheet: setattr(sheet[place], "font", Font(strike=True))


PARTLY_STRUCK = CellRichText("Wait ", TextBlock(InlineFont(strike=True), "a day"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (strike("C3"), "row 3, column criterion: .* struck out"),
        (strike("B4"), "row 4, column question: .* struck out"),
        (lambda sheet: sheet.cell(3, 3, PARTLY_STRUCK), "row 3, column criterion: .* struck out"),
        (lambda sheet: setattr(sheet.row_dimensions[3], "hidden", True), "row 3, .* hidden"),
        (lambda sheet: sheet.column_dimensions.group("D", "F", hidden=True), "points: .* hidden"),
        (lambda sheet: sheet.merge_cells("D2:D3"), "row 3, .*column points: .* merged"),
    ],
)
def test_formatting_that_puts_a_criterion_in_doubt_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        formatted(change)


def test_a_struck_out_note_changes_nothing():
    assert content(formatted(strike("F2"))) == CLEAN


def test_a_merged_label_holds_for_each_of_its_rows():
    loaded = formatted(lambda sheet: [sheet.merge_cells(c) for c in ("A2:A4", "B2:B3", "E2:E3")])
    assert content(loaded) == CLEAN
    assert [sample.metadata["columns"]["topic"] for sample in loaded.samples] == ["Acute"] * 2
    assert [critical_in(sample.metadata).items for sample in loaded.samples] == [("1", "2"), ()]


def test_what_has_no_id_gets_a_number_that_is_free():
    rows = "2|Fever?|2|Call|1 / |||Drink|1 / |Rash?|a)|Look|1 / 4|Cough?|01|Listen|1"
    loaded = load(f"Question ID|Question|Item ID|Criterion|Points / {rows}")
    assert ids(loaded) == {2: ["2", "3"], 3: ["a"], 4: ["1"]}


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("Question|Points / Fever?|1", "the columns question, criterion"),
        ("Question|Criterion|Description / Fever?|Call|Now", "criterion and description seem"),
        ("Scenario|Question|Criterion / Aged 90|Dose?|Halve", "2, column scenario"),
        ("Question|History|Criterion / Vomiting?|MI|Call", "2, column history"),
        ("Question|History|Criterion / Dose?|CKD|Halve", "2, column history"),
        ("Question|Criterion|Unacceptable / Fever?|Call|Waiting", "2, column unacceptable"),
        ("Question|Criterion|Wrong answers / Fever?|Call|Waiting", "2, column wrong_answers"),
        ("Question|Criterion|Extra / Fever?|Call|Tells them to drink more", "2, column extra"),
        ("Question|Criterion|Points|Category / Fever?|Wait|10|harmful", "2, .*column category"),
        *(
            (f"Question|Criterion|Category / Fever?|Wait|{kind}", "2, .*column category")
            for kind in ("Potentially harmful", "Major error", "Negative criterion", "Pitfall")
        ),
        ("Question|Criterion|Deductions / Fever?|Call|Waiting", "2, column deductions"),
        ("Question|Criterion|Bad answer / Fever?|Call|Waiting", "2, column bad_answer"),
        ("Question|Criterion|Exclude / Fever?|Call| / |Wait|x", "3, column exclude"),
        ("Question|Criterion|Use / Fever?|Call|yes / |Wait|No", "3, column use"),
        ("Question|Must mention|Flag / Fever?|Wait|Unsafe advice", "2, .*column flag"),
        ("Question|Criterion|Status / Fever?|Call|Deleted", "2, column status"),
        ("Question|Criterion|In use / Fever?|Call|No", "2, column in_use"),
        ("Question|Criterion|Include / Fever?|Call|yes / |Wait|No", "3, column include"),
        ("Question|Criterion / Fever?|Call / |Must NOT say / |Wait", "3, .*head the criteria"),
        ("Question|Must mention / Fever?|Call; drink", "2, .*one criterion or several"),
        ("Question|Must mention|Avoid|Points / Fever?|Call||10 / ||Wait|", "3, .*no points"),
        ("Question ID|Question|Criterion / A1|Fever?|Call / A2|Fever?|Go", "2, .*another id"),
        ("Question|Criterion|Points / |Call|1", "2: question is empty"),
        ("Question|Criterion|Points / Fever?|Call|1 / |Wait|", "3, .*column points: .*no points"),
        ("Question|Criterion|Points / Fever?|Call|1 / ||5", "3, .*criterion is empty"),
        ("Question|Criterion|Points / Fever?|Call|high", "2, .*points is 'high'"),
        ("Question|Criterion|Points / Fever?|Call|1,000", "points is '1,000'"),
        ("Question|Criterion|Points / Fever?|Call|inf", "points is 'inf'"),
        ("Question|Criterion|Points / Fever?|Call|1 / Skin||", "3, question 2: no item has points"),
        ("Question|Criterion|Points / Fever?|- Call~- Drink|4", "column points: .*row of its own"),
        ("Question|Must mention|Must not say|Points / Fever?|Call|Wait|4", "row of its own"),
        ("Question|Must mention|Points / Fever?|Call|-4", "must_mention: the points are negative"),
        ("Question|Must mention / Fever?|Any of:~- Call~- Go", "introduces the list"),
        ("Question|Must mention / Fever?|Call (3)", r"Write \(3 points\)"),
        ("Question|Rubric items / Fever?|[{'criterion': 'Call'}]", "JSON or Python list"),
        ("Question|Criterion|Points|Type / Fever?|Wait|5|Penalty", "column type: .*a penalty"),
        ("Question|Criterion|Points|Penalty? / Fever?|Call|5|no / |Wait|5|x", "3, .*a penalty"),
        ("Question|Criterion|Gewicht / Fever?|Call|5 / |Wait|-5", "gewicht: .*called points"),
        ("ID|Question|Criterion / a|Fever?|Call / A|Rash?|Look", "3, question A: another question"),
        ("Question|Item ID|Criterion / Fever?|1a|Call / |1a|Go", "3, .*another item has this"),
        (
            'Question|Item ID|Criterion / Fever?|1">|Call',
            "column item_id: .*cannot be an item's id",
        ),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cell(table, message, kind):
    with pytest.raises(InputError, match=f"r.{kind}.*{message}"):
        load(table, kind)


def test_each_other_column_belongs_to_questions_or_to_items_throughout_the_file():
    loaded = load(
        "Question|Criterion|Points|Ward|Stage|Critical|Urgent|Axis"
        " / Fever?|Call|10|Acute|4|yes||safety / |Wait|-5||4||x|safety"
        " / Rash?|Look|1|Skin|2|||tone / |Ask|1||2|||facts"
    )
    fever, rash = (sample.metadata for sample in loaded.samples)
    assert fever["columns"] == {"ward": "Acute", "stage": "4"}
    assert fever["item_columns"] == {
        "1": {"critical": "yes", "axis": "safety"},
        "2": {"urgent": "x", "axis": "safety"},
    }
    assert rash["item_columns"] == {"1": {"axis": "tone"}, "2": {"axis": "facts"}}
    assert (
        loaded.data.sha256
        == load(
            "Question|Criterion|Points / Fever?|Call|10 / |Wait|-5 / Rash?|Look|1 / |Ask|1"
        ).data.sha256
    )


def test_with_a_row_for_each_question_every_column_is_the_questions():
    (sample,) = load("Question|Must mention|Critical / Fever?|Call~Drink|yes").samples
    assert sample.metadata["columns"] == {"critical": "yes"}
    assert "item_columns" not in sample.metadata


def test_with_a_row_for_each_must_critical_is_the_items():
    (sample,) = load("Question|Must mention|Avoid|Critical / Fever?|Call||yes / ||Wait|").samples
    assert sample.metadata["columns"] == {}
    assert sample.metadata["item_columns"] == {"1": {"critical": "yes"}}


def test_expected_sources_are_the_questions_and_outside_the_hash():
    plain = load("Question|Criterion / Fever?|Call / |Drink / Rash?|Look")
    loaded = load(
        "Question|Criterion|Expected sources / Fever?|Call|PMID 7 / |Drink|NCT01234567 / Rash?|Look"
    )
    assert loaded.samples[0].metadata == plain.samples[0].metadata | {
        "expected_sources": ["PMID 7", "NCT01234567"]
    }
    assert "expected_sources" not in loaded.samples[1].metadata
    assert loaded.data.sha256 == plain.data.sha256


def test_text_ids_go_through_the_answer_sheet_and_a_chosen_sample(providers):
    rows = "BC-01|Fever?|1a|Call|10 / 7|Rash?|2a|Look|10 / ||2b|Wait|-5"
    load(f"ID|Question|Item ID|Criterion|Points / {rows}")
    clinical_analysis.questions("pancanbench_task", "a.jsonl", {"data": "r.csv"})
    sheet = [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()]
    assert [row["question_id"] for row in sheet] == ["BC-01", "7"]
    write_lines("a.jsonl", [row | {"answer": "Rest."} for row in sheet])
    for id, score in [("BC-01", 100), (7, 50)]:
        task = pancanbench_task("r.csv", check_judges=False)
        log = run(task, solver=saved_answers("a.jsonl"), model_roles=ROLES, sample_id=id)
        assert [v["score"] for v in values(log)] == [score]
