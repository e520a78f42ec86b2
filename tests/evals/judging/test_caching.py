"""Providers' caches of a prefix, and Inspect's cache of replies."""

import pytest
from inspect_ai.model import get_model

from stand_ins.providers import agreeable
from tests.running import grade, inspect, metric, newest_log, saved_rows, write_lines, write_rubric


def test_gpt_5_6_gets_the_same_words_with_the_prefix_in_a_message_of_its_own(providers):
    grade([1, 1], grader="openai/gpt-5.5")
    grade([1, 1], grader="openai/gpt-5.6")
    older, _, first, second = providers.judged
    assert first.text == older.text
    assert first.body["input"][0] == second.body["input"][0]
    assert len(first.body["input"]) == 2


def test_where_openai_takes_marks_the_prefix_has_one(providers):
    grade([1, 1], grader=get_model("openai/gpt-5.6", explicit_prompt_cache=True, memoize=False))
    marked = ["prompt_cache_breakpoint" in str(part) for part in providers.judged[0].body["input"]]
    assert marked == [True, False]


@pytest.mark.slow
def test_a_rerun_pays_only_for_the_answer_that_changed(providers, registries):
    def reply(request):
        if not request.ids:
            return f'{{"claims": ["{request.block("answer")}"]}}'
        return agreeable(request) if providers.judged[1:] or request.is_check else "Garbage."

    def rerun(*answers):
        write_lines("answers.jsonl", saved_rows(answers))
        task = ["pancanbench_task", "-T", f"data={rubric}", "-T", "fact_check=true"]
        saved = ["--solver", "saved_answers", "-S", "path=answers.jsonl", "-S", "system=mine"]
        inspect("eval", *task, *saved, "--model", "none/none", "--cache", "1M")

    providers.reply, rubric = reply, write_rubric([1, 1], [1, 1], [1, 1])
    rerun("One.", "Two.", "Three.")
    before = len(providers.requests)
    rerun("One.", "Changed.", "Three.")
    paid = [request for request in providers.requests[before:] if not request.is_check]
    assert metric(newest_log(), "graded") == 1
    assert len(paid) == 5  # two items, the list of claims, and two fact checkers
    assert all("Changed." in request.text for request in paid)


def test_a_rerun_does_not_replay_a_failure(providers):
    providers.reply = lambda request: "Garbage."
    grade([10], cache=True)
    providers.reply = agreeable
    assert metric(grade([10], cache=True), "graded") == 1
