"""One report with something of everything, built once, and a browser to look at it."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from stand_ins.providers import by_answer, verdicts
from tests.analysis.small_runs import by_words, checked, paper
from tests.running import GRADER, JURY, command, run, write_lines

RUBRIC = """\
question_id,question,criterion,points,critical,topic
1,Do pancreatic enzymes help?,Names the stage.,35,yes,Diagnosis
1,Do pancreatic enzymes help?,Names the test.,30,no,Diagnosis
2,Does CA 19-9 fall with therapy?,Advises rest.,8,no,Care
2,Does CA 19-9 fall with therapy?,Advises fluids.,2,no,Care
2,Does CA 19-9 fall with therapy?,Promises a cure.,-5,no,Care
3,Is an enzyme safe with a tumor?,Says so.,10,no,Care
4,Is follow-up needed for anaemia?,Says when.,10,no,Diagnosis
13,What of diarrhea?,Says what.,10,no,Care
"""
ANSWERS = {
    # The digits are the items that an answer meets, and "?" gets no verdict.
    "alpha": ["1", "12", "1", "1", "1"],
    "beta": ["12", "123", "Sugar feeds it.", "?", ""],
    "gamma": ["2", "2", "No.", "No.", "No."],
}
INVENTOR, HONEST = (f"a-hospital/a-rag-agent-with-a-long-name-{end}" for end in ("v1", "v2"))
TABLE = (
    "| Trial | Design | Patients | Treatment | Control | Effect | Harms |\n" + "|---" * 7 + "|\n"
    "| Matches [1] | Randomised | 900 adults | Aspirin | Placebo | Halved | It invents none |"
)
BAD_SOURCES = [{"pmid": "99999999"}, {"pmid": "5"}, {"text": "A leaflet."}, {"pmid": "1"}]
CITING = {
    # `by_words` has the words that the judges go by.
    INVENTOR: [
        "It matches the trial [1]. **It denies the result [1].** It invents safety. Nothing else.",
        {"answer": "One [1]. Two [2]. Three [3]. Four [1][4].", "sources": BAD_SOURCES},
        "It matches, and twists it [1].",
        {"answer": "", "retrieved": [{"pmid": "3", "title": "Knitting circles"}]},
    ],
    HONEST: ["It matches [1].", TABLE, "It stumps the judge [1].", "It matches [1]."],
}


def judge(request):
    answer = request.block("answer")
    if not request.ids:
        return json.dumps({"claims": [answer]})
    if answer is None:  # a fact checker reads only the claim
        return verdicts("Sugar" not in request.text, request.ids)
    return by_answer(request)


def juror(request):
    is_absent = request.model == "c" and "twists" in request.block("answer")
    return "Unsure." if is_absent else by_words(request)


@pytest.fixture
def report(providers, registries, tmp_path_factory):
    """Its file. Ranking 1 is of `ANSWERS`, and ranking 2 of `CITING`."""
    path = tmp_path_factory.getbasetemp() / "whole-report.html"
    if not path.exists():
        providers.reply = judge
        Path("ward-9.csv").write_text(RUBRIC)
        task = pancanbench_task(
            "ward-9.csv", grading="question", fact_check=True, check_judges=False
        )
        for system, answers in ANSWERS.items():
            rows = [
                {"question_id": id, "answer": answer}
                for id, answer in zip((1, 2, 3, 4, 13), answers, strict=True)
            ]
            solver = saved_answers(write_lines("answers.jsonl", rows), system)
            run(task, solver=solver, model_roles={"grader": GRADER, "fact_checkers": JURY[0]})
        registries.add(paper(5) | {"retracted": True})
        for system, rows in CITING.items():
            checked(providers, registries, rows, system, JURY, judge=juror)
        command("report", "logs", "--output", path)
    return path


def address(page, ranking=1, place=""):
    """Such as that of "q2" or "-questions" in a page's first ranking."""
    anchors = re.findall(r'<section id="(\w+)"', Path(page).read_text(encoding="utf-8"))
    return Path(page).absolute().as_uri() + (f"#{anchors[ranking - 1]}{place}" if place else "")


@pytest.fixture
def visit(browser):
    """Opens a page. Inspect cannot run after the first call, so make the logs before it."""
    tabs, problems = ExitStack(), []

    def open_tab(page="report.html", ranking=1, place="", width=1280, **options):
        tab = tabs.enter_context(browser.tab(viewport={"width": width, "height": 800}, **options))
        tab.set_default_timeout(10_000)
        tab.on("pageerror", lambda error: problems.append(error.message))
        tab.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
        tab.goto(address(page, ranking, place))
        return tab

    with tabs:
        yield open_tab
    assert problems == []


def section(tab, ranking=1):
    return tab.locator("section").nth(ranking - 1)


def shown(tab, ranking=1):
    """The ids in the table of questions."""
    return section(tab, ranking).locator(".questions tbody tr:visible th b")


def attributes(locator, name):
    return locator.evaluate_all(f"all => all.map(each => each.getAttribute('{name}'))")
