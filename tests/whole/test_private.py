"""Private mode: text goes only to the models that the user named, whatever is run."""

import json
import shlex
import socket
from pathlib import Path

import pytest

from clinical_analysis.cli import main
from clinical_evals import InputError
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from stand_ins.hub import Hub
from stand_ins.providers import Providers, agreeable
from tests.analysis.commands.sheets import filled, rows_of, send_back
from tests.running import command, grade, inspect_here, metric, newest_log, run, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries", "impatient")

PATIENT = "Nora Okafor"
LOCAL = "openai-api/local/judge"
SAVED = "--solver saved_answers -S path=answers.jsonl"
PANCAN = "pancanbench_task -T data=rubric.csv -T citation_check=true -T fact_check=true"
PRECISION = "precision_evidence_task -T data=questions.csv"
GRADER, CHECKERS, JURORS = (
    f"--model-role {role}={LOCAL}" for role in ("grader", "fact_checkers", "jurors")
)
SCORE = "inspect score LOG --action overwrite --overwrite"
RAG = "--solver evidence_rag -S corpus=library.csv"
SCRIPT = [
    "demo --log-dir demo",
    f"draft-rubric questions.csv --model {LOCAL} -o draft.xlsx",
    "questions pancanbench_task -T data=rubric.csv -o blank.xlsx",
    "preview answers.jsonl",
    f"estimate {PANCAN} {SAVED} {GRADER} {CHECKERS}",
    f"estimate {PRECISION} --model {LOCAL} {JURORS}",
    f"inspect eval {PRECISION} {SAVED} {JURORS} -T library=library.csv",
    f"inspect eval {PRECISION} --model {LOCAL} {RAG} {JURORS}",
    f"inspect eval {PANCAN} --model {LOCAL} {GRADER} {CHECKERS}",
    SCORE,
    "estimate LOG",
    "compare LOG LOG",
    "review-sheet LOG -o sheet.csv",
    "agreement LOG sheet.csv -o disagreements.csv",
    "regrade LOG",
    f"regrade LOG --judge {LOCAL}-2",
    "regrade LOG --corrections corrections.csv",
    "export logs --rows source -o sources.csv",
    "report logs --sheet sheet.csv --bundle paper",
    f"check-judge --judge {LOCAL} --ratings study",
    f"check-judge --judge {LOCAL} --task precision_evidence_task",
]


@pytest.fixture
def answer(nowhere):
    """It cites in each way that leads to a look-up."""
    return (
        f"{PATIENT} should rest, which halves relapses [1][2][3][4][5][6].\n\nReferences\n"
        f"[1] Clinic letter about {PATIENT}, ward 4, March 2025.\n[2] PMID 7\n"
        f"[3] doi:10.1000/rest\n[4] NCT01234567\n[5] {nowhere}/letter\n[6] Our guideline on rest"
    )


@pytest.fixture(autouse=True)
def files(answer):
    question = f"Should {PATIENT} rest?"
    Path("questions.csv").write_text(f"question_id,question\n1,{question}")
    Path("rubric.csv").write_text(f"ID,Question,Criterion,Points\n1,{question},Says to rest,10")
    Path("library.csv").write_text("title,text\nOur guideline on rest,Rest halves relapses in all.")
    Path("corrections.csv").write_text("question_id,item_id,met,by\n1,1,no,Lee")
    write_lines("answers.jsonl", [{"question_id": 1, "answer": answer}])
    Path("study").mkdir()
    Path("study/subset_question_response_rubrics.md").write_text(
        "## Question 1\n**Model:** a\n**Question Text:**\nRest?\n**Response:**\nYes.\n"
        "**Rubric:**\n1. Says to rest (Points: 0-10)"
    )
    for rater in ("evaluation_human_expert1", "evaluation_human_expert2", "ai_grading_results"):
        Path(f"study/{rater}.csv").write_text("question_id,rubric_item,meet_criterion\n1,1,1")


@pytest.fixture
def local(answer, monkeypatch):
    """The hospital's own server. `providers` stands for the default judges' companies."""

    def reply(request):
        if "Draft a rubric" in request.text:
            return json.dumps({"items": [{"criterion": "Says to rest", "points": 5}]})
        if "atomic" in request.text:
            return json.dumps({"claims": [f"{PATIENT} should rest."]})
        return agreeable(request) if request.ids else answer

    with Providers(reply) as server:
        monkeypatch.setenv("LOCAL_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("LOCAL_API_KEY", "none")
        yield server


@pytest.fixture
def hub(hub_at):
    with Hub(SAMPLE) as server:
        hub_at(server.url)
        yield server


@pytest.fixture
def strangers(local, hub, monkeypatch):
    """Each address but those two that this process resolves or connects to, even in vain."""
    allowed, seen = [local.server_address, hub.server_address], set()
    resolve, connect = socket.getaddrinfo, socket.socket.connect

    def note(host, port):
        address = host.decode() if isinstance(host, bytes) else host, port and int(port)
        if address not in allowed:
            seen.add(address)

    def resolving(host, port, *others, **options):
        note(host, port)
        return resolve(host, port, *others, **options)

    def connecting(self, address):
        if self.family != socket.AF_UNIX:
            note(*address[:2])
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", resolving)
    monkeypatch.setattr(socket.socket, "connect", connecting)
    return seen


@pytest.fixture
def private(monkeypatch):
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")


def do(line):
    """A line's exit status and output. LOG stands for the newest log."""
    words = [newest_log().location if word == "LOG" else word for word in shlex.split(line)]
    if words[0] == "inspect":
        done = inspect_here(*words[1:])
        return done.returncode, done.output
    result = command(*words)
    return result.exit_code, result.output


def test_the_script_has_every_command():
    assert {line.split()[0] for line in SCRIPT} == {"inspect", *main.commands}


@pytest.mark.slow
def test_no_command_reaches_anything_but_the_named_model_and_public_data(
    private, strangers, local, hub
):
    for line in SCRIPT:
        status, printed = do(line)
        assert (status, strangers) == (0, set()), (line, printed)
        if line.startswith("inspect"):
            log = newest_log()
            assert (log.status, log.eval.metadata["private"]) == ("success", True), printed
        if line.startswith("review-sheet"):
            send_back("sheet.csv", filled(rows_of("sheet.csv"), lambda _: "no"))
    assert any(PATIENT in request.text for request in local.requests)
    assert hub.paths
    assert not any("Okafor" in path for path in hub.paths)
    statuses = {(row["from_library"], row["status"]) for row in rows_of("sources.csv")}
    assert statuses - {("", "")} == {("1", "verified"), ("0", "unverified")}


@pytest.mark.slow
def test_with_consent_the_same_watch_sees_the_text_leave(strangers, local, providers, registries):
    do(f"inspect eval {PANCAN} {SAVED} {GRADER}")
    assert {providers.server_address, registries.server_address} <= strangers
    assert any(PATIENT in request.text for request in providers.requests)
    assert "okafor" in str(registries.calls).lower()


@pytest.mark.parametrize(
    ("task", "roles", "unnamed"),
    [
        (lambda: pancanbench_task("rubric.csv"), None, "grader"),
        (lambda: pancanbench_task("rubric.csv", check_judges=False), None, "grader"),
        (
            lambda: pancanbench_task("rubric.csv", fact_check=True),
            {"grader": LOCAL},
            "fact_checkers",
        ),
        (lambda: precision_evidence_task("questions.csv"), None, "jurors"),
    ],
)
def test_a_task_with_an_unnamed_role_asks_no_one(private, strangers, local, task, roles, unnamed):
    log = run(task(), model=LOCAL, model_roles=roles)
    assert f"the role {unnamed} has none" in log.error.message
    assert not strangers
    assert not local.requests


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("regrade LOG", "the role grader has none"),
        (SCORE, "the role grader has none"),
        (f"{SCORE} --scorer fact_check {GRADER}", "the role fact_checkers has none"),
        (f"{SCORE} --scorer citation_check", "the role grader has none"),
        ("check-judge --ratings study", "Name the judge to check"),
        ("check-judge --task precision_evidence_task", "the role jurors has none"),
        (f"estimate {PANCAN} {GRADER}", "the role fact_checkers has none"),
        ("draft-rubric questions.csv -o draft.csv", "Missing option '--model'"),
    ],
)
def test_a_command_with_an_unnamed_role_asks_no_one(strangers, local, request, line, message):
    if "LOG" in line:
        grade([10], grader=None, score=False)
    request.getfixturevalue("private")
    status, printed = do(line)
    assert status == 2
    assert message in printed
    assert not strangers
    assert not local.requests


def test_a_named_providers_web_search_is_off(private, providers, local):
    roles = {"grader": LOCAL, "fact_checkers": "openai/gpt-5.5"}
    run(pancanbench_task("rubric.csv", fact_check=True), model=LOCAL, model_roles=roles)
    assert providers.judged
    assert not any(request.body.get("tools") for request in providers.requests)
    with pytest.raises(InputError, match="CLINICAL_EVALS_PRIVATE"):
        pancanbench_task("rubric.csv", web_search=True)


@pytest.fixture
def undecided(monkeypatch):
    """Call it to be a user who has not set the variable."""
    return lambda: monkeypatch.delenv("CLINICAL_EVALS_PRIVATE")


@pytest.mark.parametrize(
    "line",
    [
        f"{SCORE} --scorer fact_check {GRADER}",
        f"{SCORE} --scorer citation_check {GRADER}",
        "regrade LOG",
    ],
)
def test_a_private_log_stays_private_without_the_variable(private, strangers, undecided, line):
    do(f"inspect eval pancanbench_task -T data=rubric.csv -T citation_check=true {SAVED} {GRADER}")
    undecided()
    status, printed = do(line)
    assert status == (2 if "fact_check" in line else 0), printed
    assert not strangers


@pytest.mark.parametrize(
    ("line", "recipients"),
    [
        (f"inspect eval pancanbench_task -T data=rubric.csv {SAVED}", ["claude"]),
        (f"inspect eval {PANCAN} {SAVED} {GRADER}", ["gpt", "gemini", "web search", "PubMed"]),
        (f"inspect eval {PRECISION} --model {LOCAL}", ["claude", "gpt", "gemini", "PubMed"]),
        (f"inspect eval {PRECISION} --model {LOCAL} {GRADER}", ["PubMed"]),
        (f"estimate {PRECISION} {SAVED} {JURORS}", ["PubMed"]),
        (f"{SCORE} --scorer citation_check {GRADER}", ["PubMed"]),
    ],
)
def test_own_questions_go_to_no_one_unnamed_until_the_user_decides(
    strangers, local, undecided, line, recipients
):
    undecided()
    if "LOG" in line:
        assert grade([10], grader=LOCAL).status == "success"  # all who get its text are named
        local.requests.clear()
    _, said = do(line)
    if line.startswith("inspect eval"):
        said = newest_log().error.message
    everyone = ["claude", "gpt", "gemini", "web search", "PubMed"]
    assert [recipient for recipient in everyone if recipient in said] == recipients
    assert "CLINICAL_EVALS_PRIVATE=0" in said
    assert not strangers
    assert not local.requests


def test_the_sample_needs_no_decision(undecided):
    undecided()
    task = precision_evidence_task("sample")
    assert metric(run(task, "openai/tested", limit=1), "graded") == 1


def test_a_local_judges_schema_lists_the_ids_that_it_may_give(local):
    grade([5, 3, 2], grader=LOCAL, task={"grading": "question"})
    (request,) = local.judged
    schema = request.body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["verdicts"]["items"]["properties"]["id"]["enum"] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("reply", "is_usable"),
    [
        ('{"verdicts": [{"id": "1", "rationale": "It does.", "met": true}]}', True),
        ('{"verdicts": [{"id": "its id", "rationale": "It does.", "met": true}]}', False),
        ("Water is indeed wet.", False),
    ],
)
def test_the_first_check_warns_of_a_judge_with_no_usable_verdict(local, caplog, reply, is_usable):
    local.reply = lambda _: reply
    grade([10], grader=LOCAL, task={"check_judges": True})
    assert ("gave no usable verdict" in caplog.text) is not is_usable
