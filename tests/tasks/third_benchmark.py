"""All that a new rubric benchmark needs."""

from inspect_ai import task

from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.build import build_task
from clinical_scorers import pancan_rubric
from pancanbench_task.dataset import load_questions

KIDNEY = Benchmark(name="KidneyBench", credit="An invented group, 2026", headline="score")


@task
def kidney_task(data, grading="item"):
    return build_task(KIDNEY, load_questions(data), [pancan_rubric(grading)])
