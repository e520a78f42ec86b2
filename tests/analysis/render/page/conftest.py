"""One report with something of everything, built once, and a browser to look at it."""

import csv
import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from stand_ins.providers import by_answer, findings, verdicts
from tests.running import JURY, command, run, write_lines, write_rubric

RUBRICS = [
    [("Names the stage.", 35), ("Names the test.", 30)],
    [("Advises rest.", 8), ("Advises fluids.", 2), ("Promises a cure.", -5)],
    *[[10]] * 3,
]
TOPICS = ["Diagnosis", "Care", "Care", "Diagnosis", "Care"]
ANSWERS = {
    # The digits are the items that an answer meets, and "?" gets no verdict.
    "alpha": ["1", "12", "1", "1", "1"],
    "beta": ["12", "123", "Sugar feeds it.", "?", ""],
    "gamma": ["2", "2", "No.", "No.", "No."],
}
PAPERS = [
    {
        "pmid": "1",
        "title": "Fictoxaban and bleeding in the old",
        "abstract": "It bled less than warfarin did.",
    },
    {"pmid": "2", "title": "Knitting circles in polar winters", "abstract": "Wool was warm."},
]
CITING = {
    "P1": "Yes [1][2][3].\n\nReferences\n[1] Fictoxaban and bleeding in the old. PMID: 1\n"
    "[2] Knitting circles in polar winters. PMID: 2\n[3] A perfect trial. PMID: 99999999",
    "P2": "Perhaps (PMID: 1).",
    "P3": "I found no evidence.",
    "P10": "Yes (PMID: 1).",
}
TRIAL = {
    "pmid": "7",
    "title": "An invented trial of fictoxaban",
    "abstract": "Methods: We enrolled 900 adults. Results: The hazard ratio was 0.62, a change of "
    "-4%. No one died.",
}
ON_TRIALS = {
    "Q1": "Do pancreatic enzymes help?",
    "Q2": "Does CA 19-9 fall with therapy?",
    "Q3": "Is an enzyme safe in stage 4 disease?",
    "Q13": "Is follow-up needed at every stage, 4 times a year?",
}
INVENTOR, HONEST = (f"a-hospital/a-rag-agent-with-a-long-name-{end}" for end in ("v1", "v2"))
FROM_TRIALS = {
    INVENTOR: [
        "It was a trial of 900 adults [1]. **The hazard ratio was 0.31 [1].** Ask a colleague.",
        "This paper may be relevant: [1]",
        "The hazard ratio was 0.62 [1].",
        "I found no evidence.",
    ],
    HONEST: [
        "| Group | Result |\n|---|---|\n| All | A ratio of 0.62 [1] |\n| More so in women | [1] |",
        "The hazard ratio was 0.62 [1].",
        "See the leaflet [2].",
        "I found no evidence.",
    ],
}
USAGE = {INVENTOR: {"seconds": 9, "cost": 0.04}, HONEST: {"seconds": 1.5}}


def judge(request):
    answer = request.block("answer")
    if not request.ids:
        return json.dumps({"claims": [answer]})
    if answer is None:  # a fact checker reads only the claim
        return verdicts("Sugar" not in request.text, request.ids)
    if request.statements:
        return "Unsure." if "Perhaps" in answer else findings(request, quote=PAPERS[0]["abstract"])
    return by_answer(request) if request.ids[0].isdigit() else verdicts(True, request.ids)


def grade_by_rubric(system):
    rows = [
        {"question_id": number, "answer": answer, "topic": topic, "ward": f"Ward {number % 2}"}
        for number, (answer, topic) in enumerate(zip(ANSWERS[system], TOPICS, strict=True), 1)
    ]
    run(
        pancanbench_task(write_rubric(*RUBRICS), fact_check=True, check_judges=False),
        solver=saved_answers(write_lines("answers.jsonl", rows), system),
        model_roles={"grader": "openai/grader", "fact_checkers": JURY[:2]},
    )


def grade_by_jury():
    Path("bench").mkdir()
    shutil.copy(SAMPLE / "rubric.json", "bench")
    with Path("bench/questions.csv").open("w", newline="") as file:
        questions = [(id, f"Does drug {id} help?") for id in sorted(CITING)]
        csv.writer(file).writerows([("question_id", "question"), *questions])
    rows = [{"question_id": id, "answer": answer} for id, answer in CITING.items()]
    run(
        precision_evidence_task("bench", check_judges=False),
        solver=saved_answers(write_lines("answers.jsonl", rows), "citer"),
        model_roles={"jurors": JURY},
    )


@pytest.fixture
def report(providers, registries, tmp_path_factory):
    """Its address. Section s1 is of `ANSWERS`, and s2 of `CITING`."""
    path = tmp_path_factory.getbasetemp() / "whole-report.html"
    if not path.exists():
        providers.reply = judge
        registries.add(*PAPERS)
        for system in ANSWERS:
            grade_by_rubric(system)
        grade_by_jury()
        command("report", "logs", "--output", path)
    return path.as_uri()


def judge_of_trials(request):
    """Each statement's verdict goes by its words. Juror c never votes on a bare list."""
    answer = request.block("answer")
    if not request.statements:
        is_lost = request.model == "c" and "relevant" in answer
        return "Unsure." if is_lost else verdicts(True, request.ids)
    supports = {"0.31": "contradicted", "in women": "partial", "relevant": "none"}
    listed = []
    for id, text in re.findall(r'<criterion[\w-]* id="(\d+)">(.*?)</crit', request.text, re.S):
        support = next((supports[words] for words in supports if words in text), "full")
        listed.append(
            {
                "id": id,
                # As a judge may copy it: in another case, and without its signs.
                "quotes": ["THE HAZARD RATIO WAS 0 62, a change of 4"],
                "rationale": f"It is {support}.",
                "support": support,
                "answers_question": "ratio" in text,
            }
        )
    return json.dumps({"verdicts": listed})


def grade_on_trials(system):
    shutil.copy(SAMPLE / "rubric.json", ".")
    questions = [{"question_id": id, "question": text} for id, text in ON_TRIALS.items()]
    sources = [{"pmid": "7"}, {"text": "A leaflet."}]
    rows = [
        {"question_id": id, "answer": answer, "sources": sources * ("[" in answer)} | USAGE[system]
        for id, answer in zip(ON_TRIALS, FROM_TRIALS[system], strict=True)
    ]
    library = write_lines("library.jsonl", [TRIAL])
    run(
        precision_evidence_task(
            write_lines("ward.jsonl", questions), library=library, check_judges=False
        ),
        solver=saved_answers(write_lines("answers.jsonl", rows), system),
        model_roles={"jurors": JURY},
    )


@pytest.fixture
def trials_report(providers, tmp_path_factory):
    """The address of a report on `FROM_TRIALS`, whose first system leads by inventing."""
    path = tmp_path_factory.getbasetemp() / "trials-report.html"
    if not path.exists():
        providers.reply = judge_of_trials
        for system in FROM_TRIALS:
            grade_on_trials(system)
        command("report", "logs", "--output", path)
    return path.as_uri()


@pytest.fixture
def visit(browser):
    """Opens an address. Inspect cannot run after the first call, so make the logs before it."""
    tabs, problems = ExitStack(), []

    def open_tab(address, width=1280, **options):
        tab = tabs.enter_context(browser.tab(viewport={"width": width, "height": 800}, **options))
        tab.set_default_timeout(10_000)
        tab.on("pageerror", lambda error: problems.append(error.message))
        tab.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
        tab.goto(address if ":" in address else Path(address).absolute().as_uri())
        return tab

    with tabs:
        yield open_tab
    assert problems == []
