import itertools
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from stand_ins.providers import by_answer
from tests.needs import needs_browser
from tests.running import GRADER, command, grade, run, try_by_jury, write_lines, write_rubric

pytestmark = pytest.mark.usefixtures("providers")

BOXES = """() => [...document.querySelectorAll("text")].map(text => {
    const box = text.getBoundingClientRect();
    return [text.textContent, box.left, box.right, box.top + 1, box.bottom - 1];
})"""


def overlap(a, b):
    return a[1] < b[2] and b[1] < a[2] and a[3] < b[4] and b[3] < a[4]


@needs_browser
def test_systems_with_the_same_result_are_named_legibly_in_every_figure(providers, page):
    providers.reply = by_answer
    for number in range(4):
        name = f"a-provider/a-model-with-a-long-name-{number}"
        grade([6, 4], [6, 4], answers=["1", "2"], system=name, task={"grading": "question"})
    command("report", "logs", "--svg", "figures")
    files = sorted(Path("figures").absolute().iterdir())
    assert [file.stem for file in files] == ["1-differences", "1-length", "1-scores"]

    def look(tab):
        for file in files:
            tab.goto(file.as_uri())
            boxes = tab.evaluate(BOXES)
            assert [pair for pair in itertools.combinations(boxes, 2) if overlap(*pair)] == []
            assert max(box[2] for box in boxes) <= 356
            assert {*re.findall(r"name-(\d)", "".join(box[0] for box in boxes))} == {*"0123"}

    page(look)


def test_a_saved_figure_says_what_it_is():
    command("report", try_by_jury("No evidence.").location, "--svg", "figures")
    files = list(Path("figures").iterdir())
    assert files
    for file in files:
        text = " ".join(line.text for line in ElementTree.parse(file).iterfind(".//{*}text"))
        for words in (
            "Precision Evidence Bench (sample",
            "asked 1 of the 5",
            "not clinical advice",
        ):
            assert words in text


@pytest.mark.parametrize(
    ("usages", "drawn"),
    [
        ([{"cost": 0.02, "seconds": 3}, {"cost": 0, "seconds": 1}], ["1-cost"]),
        ([{"cost": 0.02, "seconds": 3}, {"seconds": 1}], ["1-seconds"]),
        ([{}, {}], []),
    ],
)
def test_the_result_is_drawn_against_cost_or_else_seconds(usages, drawn):
    for number, usage in enumerate(usages):
        answers = write_lines("answers.jsonl", [{"question_id": 1, "answer": "Rest.", **usage}])
        run(
            pancanbench_task(write_rubric([10]), check_judges=False),
            solver=saved_answers(answers, f"system {number}"),
            model_roles={"grader": GRADER},
        )
    command("report", "logs", "--svg", "figures")
    names = {file.stem for file in Path("figures").iterdir()}
    assert sorted(names & {"1-cost", "1-seconds"}) == drawn
