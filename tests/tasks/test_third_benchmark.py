import subprocess
from pathlib import Path

import pytest

from clinical_evals import saved_answers
from stand_ins.providers import agreeable, by_answer
from tests.running import BIN, ROLES, as_json, run, saved_rows, write_lines, write_rubric
from tests.tasks import third_benchmark


@pytest.mark.slow
def test_every_analysis_works_on_a_benchmark_from_outside_the_packages(providers):
    rubric = write_rubric([8, 2], [8, 2])

    def graded(system, *answers):
        solver = saved_answers(write_lines("answers.jsonl", saved_rows(answers)), system)
        return run(third_benchmark.kidney_task(rubric), solver=solver, model_roles=ROLES).location

    providers.reply = lambda r: agreeable(r) if r.is_check else by_answer(r)
    good, poor = graded("good", "12", "12"), graded("poor", "2", "?")
    providers.reply = agreeable
    poor = as_json("regrade", poor)["log"]
    assert as_json("compare", good, poor)["difference"] == 40

    # Another process has only the logs to go by.
    subprocess.run([BIN / "clinical-evals", "report", "logs"], check=True)
    page = Path("report.html").read_text()
    assert "KidneyBench (An invented group, 2026)" in page
    assert "Zhao" not in page

    for task in ("kidney_task", f"{third_benchmark.__file__}@kidney_task"):
        *_, grader = as_json("estimate", task, "-T", f"data={rubric}")["grading"]["item"]
        assert grader["calls"] == 1 + 4
