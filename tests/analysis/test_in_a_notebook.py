"""A notebook calls functions while an event loop is running."""

import subprocess
import sys

import pytest

from precision_evidence_task.dataset import SAMPLE
from tests.running import grade

CELL = """
import asyncio, sys
import clinical_analysis as analysis

async def cell(log):
    finished = analysis.regrade(log)
    plan = analysis.estimate(
        "pancanbench_task",
        {"data": "rubric_file.json", "citation_check": True},
        solver_args={"path": "answers.jsonl"},
    )
    gap = analysis.compare(finished.log, finished.log)
    analysis.report([finished.log], "report.html")
    analysis.export([finished.log], "all.csv")
    asked = analysis.questions("pancanbench_task", "to-fill.csv", {"data": "sample"})
    jury = analysis.check_judge(["openai/a"], task="precision_evidence_task", ratings=sys.argv[2])
    drawn = analysis.review_sheet(log, "sheet.csv")
    drafted = analysis.draft_rubric("to-fill.csv", "openai/writer", "draft.csv")
    print(finished.graded, plan.questions, gap.n, drawn, asked, len(jury.kinds) > 0, drafted.items)

asyncio.run(cell(sys.argv[1]))
"""


@pytest.mark.slow
def test_the_public_functions_work_inside_a_running_loop(providers, registries):
    judge, providers.reply = providers.reply, lambda request: "Unsure."
    log = grade([10], answers=["Rest (PMID 7)."])
    rubric = '{"items": [{"criterion": "Says to rest", "points": 5}]}'
    providers.reply = lambda request: rubric if request.model == "writer" else judge(request)
    said = subprocess.check_output([sys.executable, "-c", CELL, log.location, SAMPLE], text=True)
    assert said.splitlines()[-1] == "1 1 1 1 5 True 5"
