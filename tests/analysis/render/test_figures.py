import itertools
import re
from pathlib import Path
from xml.etree import ElementTree

from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from stand_ins.providers import by_answer
from tests.needs import needs_browser
from tests.running import GRADER, command, run, saved_rows, write_lines, write_rubric

BOXES = """() => [...document.querySelectorAll("text")].map(text => {
    const box = text.getBoundingClientRect();
    return [text.textContent, box.left, box.right, box.top + 1, box.bottom - 1];
})"""


def overlap(a, b):
    return a[1] < b[2] and b[1] < a[2] and a[3] < b[4] and b[3] < a[4]


def drawn(name):
    """A saved figure's text."""
    lines = ElementTree.parse(f"figures/1-{name}.svg").iterfind(".//{*}text")
    return " ".join(line.text for line in lines)


@needs_browser
def test_figures_name_each_system_legibly_and_say_whom_they_leave_out(providers, page):
    providers.reply = by_answer
    task = pancanbench_task(write_rubric([6, 4], [6, 4]), grading="question", check_judges=False)
    # Only one has a price, so they are drawn against the seconds that two have.
    for number, usage in enumerate([{"cost": 1, "seconds": 3}, {"seconds": 3}, {}]):
        rows = [row | usage for row in saved_rows(["1", "2" if usage else "?"])]
        name = f"a-provider/a-model-with-a-very-long-name-{number}"
        solver = saved_answers(write_lines("answers.jsonl", rows), name)
        run(task, solver=solver, model_roles={"grader": GRADER})
    command("report", "logs", "--svg", "figures")
    files = sorted(Path("figures").absolute().glob("*.svg"))
    assert [file.stem for file in files] == ["1-length", "1-scores", "1-seconds"]
    assert "2 of the 3" in drawn("seconds")
    for name in ("length", "scores"):
        assert re.findall(r"(\d) \(1 of 2", drawn(name)) == ["2"]
        assert "rubric_file.json" in drawn(name)
    # A mark is drawn for two of them, and only a band for the one whose grade is missing.
    assert Path("figures/1-scores.svg").read_text().count("stroke-opacity: 0.4") == 1

    def look(tab):
        for file in files:
            tab.goto(file.as_uri())
            boxes = tab.evaluate(BOXES)
            assert [pair for pair in itertools.combinations(boxes, 2) if overlap(*pair)] == []
            assert max(box[2] for box in boxes) <= 356

    page(look)
