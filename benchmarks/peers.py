"""What the suite is measured against: the same answers and items, in two other Inspect tasks."""

import json
import sys
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import collect


@solver
def saved(path: str) -> Solver:
    answers = {row["question_id"]: row["responses"] for row in json.loads(Path(path).read_bytes())}

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        (answer,) = answers[f"Q{state.sample_id}"].values()
        state.output = ModelOutput.from_content("saved", answer)
        state.messages.append(state.output.message)
        return state

    return solve


@scorer(metrics=[mean()])
def only_calls() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        items = [item["criterion"] for item in state.metadata["rubrics"]]
        prefix, judge = state.input_text + state.output.completion, get_model(role="grader")
        await collect(*(judge.generate(prefix + item) for item in items))
        return Score(value=1)

    return score


def _samples(rubrics: str) -> list[Sample]:
    return [
        Sample(
            question["question_text"],
            id=question["question_number"],
            metadata={
                "rubrics": [
                    {
                        "criterion": i["description"],
                        "points": i["max_points"] or i["min_points"],
                        "tags": [],
                    }
                    for i in question["rubric_items"]
                ]
            },
        )
        for question in json.loads(Path(rubrics).read_bytes())["questions"]
    ]


@task
def bare(rubrics: str, answers: str) -> Task:
    return Task(_samples(rubrics), solver=saved(answers), scorer=only_calls())


@task
def healthbench(rubrics: str, answers: str, installed_in: str, judge: str) -> Task:
    # Added this late so that the peer is not charged for loading every other eval it ships.
    sys.path.append(installed_in)
    from inspect_evals.healthbench.scorer import healthbench_scorer

    return Task(_samples(rubrics), solver=saved(answers), scorer=healthbench_scorer(judge))
