from pathlib import Path

import pytest
from inspect_ai import task_with
from inspect_ai.solver import solver, system_message

from clinical_evals import InputError, saved_answers
from clinical_evals.solvers.saved import read_saved_answers
from pancanbench_task import pancanbench_task
from tests.running import ROLES, grade, metric, pancan, run, values, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries")


def test_empty_and_missing_answers_are_unanswered_and_a_refusal_is_an_answer(providers):
    answers = [None, "NA", "NO RESPONSE GENERATED", "<think>Hm.", "I will not answer."]
    log = grade(*[[10]] * 6, answers=answers)
    assert [(v["answered"], v["graded"]) for v in values(log)] == [(0, None)] * 4 + [
        (1, 1),
        (0, None),
    ]
    assert metric(log, "score_answered") == 100
    assert len(providers.judged) == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"question_id": "Q9"}, "line 1: the data has no question 9"),
        ({"question_id": 1, "question": "What is the capital of Peru?"}, "filed under question 1"),
        (
            {
                "question_id": 1,
                "question": "My mother has pancreatic cancer. Should my brother and I have tests?",
            },
            "its question text is that of 3",
        ),
    ],
)
def test_misfiled_answers_stop_the_run_before_any_judge_is_paid(providers, row, message):
    answers = saved_answers(write_lines("a.jsonl", [row | {"answer": "Rest."}]))
    log = run(pancanbench_task("sample"), solver=answers, model_roles=ROLES)
    assert log.status == "error"
    assert message in log.error.message
    assert providers.requests == []


def test_an_answer_filed_under_a_question_one_word_away_is_refused():
    asked = "Is a {} on day 8 of chemotherapy an emergency for me or my family?"
    rows = [{"id": 1, "question": asked.format("rash"), "answer": "No."}]
    answers = read_saved_answers(write_lines("a.jsonl", rows))
    answers.check_against({"1": asked.format("skin rash"), "2": asked.format("fever")})
    with pytest.raises(InputError, match="that of 2"):
        answers.check_against({"1": asked.format("fever"), "2": asked.format("rash")})


MISFILED = {"id": 1, "question": "What is the capital of Peru?", "answer": "Lima."}


@pytest.mark.parametrize("before", [[], [system_message("Be brief.")]])
def test_misfiled_answers_stop_the_run_inside_task_with(providers, before):
    Path("in").mkdir()
    answers = saved_answers(write_lines(Path("in/a.jsonl"), [MISFILED]))
    log = run(task_with(pancanbench_task("sample"), solver=[*before, answers]), model_roles=ROLES)
    assert "in/a.jsonl, line 1" in log.error.message
    assert providers.requests == []


def test_a_misfiled_answer_is_not_graded_inside_another_solver(providers):
    @solver
    def wrapped():
        return saved_answers(write_lines("a.jsonl", [MISFILED]))

    log = pancan(wrapped(), "none/none")
    assert "a.jsonl, line 1" in log.samples[0].error.message
    assert providers.judged == []


def test_the_viewer_keeps_the_stars_of_an_allele():
    (sample,) = grade([10], answers=["**Test** for UGT1A1*28/*28."]).samples
    (shown,) = [e.data for e in sample.events if e.event == "info" and "mine" in e.source]
    assert shown == r"**Test** for UGT1A1\*28/\*28."


def test_extra_columns_join_the_datas_own_in_the_samples_metadata():
    extra = {"Care Setting": "ward", "turn": 2.0, "urgent": True, "topic": "mine"}
    unfit = {"trace": {"steps": 3}, "notes": "x" * 500, "site": None}
    file = write_lines("a.jsonl", [{"question_id": 1, "answer": "Rest."} | extra | unfit])
    task = pancanbench_task("sample", check_judges=False)
    task.dataset[0].metadata["columns"] = {"topic": "Treatment"}
    log = run(task, solver=saved_answers(file), model_roles=ROLES, limit=1)
    assert log.samples[0].metadata["columns"] == {
        "care_setting": "ward",
        "turn": "2",
        "urgent": "true",
        "topic": "Treatment",
    }


def test_a_failed_or_missing_row_is_told_apart_from_an_empty_reply():
    rows = [{"id": 1, "answer": ""}, {"id": 2, "answer": "", "error": "HTTP 503"}]
    log = pancan(saved_answers(write_lines("a.jsonl", rows)), "none/none", questions=3)
    assert [sample.metadata.get("no_reply") for sample in log.samples] == [
        None,
        "HTTP 503",
        "the file has no row for it",
    ]


def test_usage_and_expected_sources_reach_the_samples_metadata(caplog):
    known = {"seconds": "1,5 s", "cost": None, "expected_sources": "90000001; NCT01234567"}
    file = write_lines("a.jsonl", [{"id": 1, "answer": "Rest."} | known])
    (sample,) = pancan(saved_answers(file), "none/none").samples
    assert sample.metadata["usage"] == {"seconds": 1.5}
    assert sample.metadata["columns"] == {"seconds": "1,5 s"}
    assert sample.metadata["expected_sources"] == ["PMID 90000001", "NCT01234567"]
    assert sample.scores["pancan_rubric"].metadata["answer"].get("sources", []) == []
    assert "a.jsonl" not in caplog.text


def test_a_run_warns_of_doubts_and_takes_first_marker(providers, caplog):
    row = {"id": 1, "answer": "Walk [1][7].", "sources": ["PMID 11", "PMID 12"]}
    pancan(saved_answers(write_lines("a.jsonl", [row]), first_marker=0), "none/none")
    assert providers.judged[0].block("answer").endswith("Sources:\n[1] PMID 12")
    assert "[7] (question 1)" in caplog.text
