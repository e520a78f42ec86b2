import itertools
import re
from pathlib import Path

from stand_ins.providers import by_answer
from tests.needs import needs_browser
from tests.running import command, grade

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
