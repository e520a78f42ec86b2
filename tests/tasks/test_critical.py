"""The `critical` column, in both tasks' files and in logs."""

import shutil
from pathlib import Path

import pytest

from clinical_evals import InputError
from clinical_evals.files.questions import Critical, critical_in
from precision_evidence_task.dataset import SAMPLE, load_questions
from tests.tasks.test_rubric_layouts import load


def marks(loaded):
    return [critical_in(sample.metadata) for sample in loaded.samples]


def precision(*values):
    shutil.copy(SAMPLE / "rubric.json", ".")
    rows = "".join(f"{n},Why {n}?,{value}\n" for n, value in enumerate(values, 1))
    Path("q.csv").write_text(f"question_id,question,Critical?\n{rows}", encoding="utf-8")
    return load_questions("q.csv", None)


def test_a_question_is_marked_in_the_ways_that_people_type():
    yes, no = ["yes", " X", "TRUE", "1", "1.0", "✓"], ["", "No", "FALSE", "0", "-"]
    loaded = precision(*yes, *no)
    assert marks(loaded) == [Critical(question=True)] * 6 + [Critical()] * 5
    assert {sample.metadata["columns"]["critical"] for sample in loaded.samples[:6]} == {"yes"}
    assert loaded.data.sha256 == precision(*[""] * 11).data.sha256


@pytest.mark.parametrize("value", ["maybe", "2", "?", "so " * 100])
def test_a_value_in_doubt_stops_the_run(value):
    with pytest.raises(InputError, match="line 3, column critical"):
        precision("yes", value)
    with pytest.raises(InputError, match=r"line 2.*column critical"):
        load(f"Question|Criterion|Critical / Fever?|Call|{value}")


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("heading", "marked"),
    [
        ("Critical", Critical(items=("1",))),
        ("Safety-critical (Y/N)", Critical(items=("1",))),
        ("Critical question", Critical(question=True)),
        ("Critical care", Critical()),
    ],
)
def test_in_a_rubric_the_heading_says_what_is_marked(heading, marked, kind):
    loaded = load(f"Question|Criterion|{heading} / Fever?|Call|1 / |Drink| / Rash?|Look|no", kind)
    assert marks(loaded) == [marked, Critical()]


def test_a_log_that_has_the_column_as_it_was_typed_is_read():
    items = {"1": {"critical": "TRUE"}, "2": {"critical": "No"}, "3": {"critical": "high"}}
    metadata = {"columns": {"critical": "x"}, "item_columns": items}
    assert critical_in(metadata) == Critical(question=True, items=("1", "3"))
    assert critical_in({}) == Critical()
