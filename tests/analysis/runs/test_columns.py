import json
from pathlib import Path

import pytest

from clinical_analysis import report
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.reading import read_run
from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from pancanbench_task.topics import TOPICS
from stand_ins.public_data import questions
from tests.analysis.small_runs import as_release, stopped_after
from tests.needs import needs_data
from tests.running import ROLES, grade, run, write_lines, write_rubric

pytestmark = pytest.mark.usefixtures("providers", "registries")


def test_a_release_has_topics_also_in_an_old_or_unfinished_log():
    found = read_run(stopped_after(1, as_release(grade(*[[1]] * 4).location)))
    assert found.results[0].columns == {"topic": TOPICS[1]}
    assert "4" in questions_by([found], "topic")[TOPICS[4]]


def test_a_custom_rubrics_questions_get_no_topic_by_their_numbers():
    assert read_run(grade([10]).location).results[0].columns == {}


@needs_data
def test_in_a_custom_rubric_our_questions_keep_their_topics_unless_the_user_gives_one():
    ours = {question["question_number"]: question for question in questions()}
    entries = [ours[12], ours[5] | {"topic": "Mine"}, ours[1] | {"question_text": "Another?"}]
    renumbered = [entry | {"question_number": n} for n, entry in enumerate(entries, 1)]
    Path("mixed.json").write_text(json.dumps({"questions": renumbered}))
    task = pancanbench_task("mixed.json", grading="question", check_judges=False)
    found = read_run(run(task, "openai/tested", model_roles=ROLES).location)
    assert questions_by([found], "topic") == {TOPICS[12]: {"1"}, "Mine": {"2"}, "(blank)": {"3"}}


def test_leaving_a_row_out_does_not_lift_its_group():
    def graded(system, ids):
        rows = [{"question_id": id, "answer": "Rest.", "ward": "East"} for id in ids]
        task = pancanbench_task(write_rubric([10], [10]), check_judges=False)
        solver = saved_answers(write_lines("answers.jsonl", rows), system)
        return run(task, solver=solver, model_roles=ROLES).location

    (board,) = report([graded("silent", [1]), graded("whole", [1, 2])], by="ward").leaderboards
    east = {standing.system: standing.groups["East"].worst_case for standing in board.standings}
    assert east == {"whole": 100, "silent": 50}
