"""A regrading loses no log and no verdict, and pays for none twice."""

import errno
import resource
import signal
import subprocess
from pathlib import Path

import httpx
import pytest
from inspect_ai import eval_set
from inspect_ai.log import list_eval_logs, read_eval_log

from clinical_evals import saved_answers
from clinical_evals.lookup import web
from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable, error, findings, verdicts
from stand_ins.server import Http
from tests.running import (
    BIN,
    QUICK,
    ROLES,
    as_json,
    command,
    grade,
    metric,
    saved_rows,
    try_by_jury,
    values,
    wait_until,
    write_lines,
    write_rubric,
)

pytestmark = pytest.mark.usefixtures("providers", "registries")

AFRESH = ["--judge", "openai/new"]


def cached_replies():
    return sum(file.is_file() for file in Path("cache").rglob("*.jsonl"))


def started(log, *options, **settings):
    return subprocess.Popen([BIN / "clinical-evals", "regrade", log, *options], **settings)


def asked_after(providers, *arguments):
    """The criteria that a command asks about, once all judges work."""
    providers.reply = agreeable
    providers.requests.clear()
    result = as_json("regrade", *arguments)
    return [request.ids for request in providers.judged], read_eval_log(result["log"])


def stopped_halfway(providers, how):
    """Two verdicts of a question's three are in, both "no", when the signal comes."""
    log = grade([5, 3, 2]).location
    providers.reply = lambda r: providers.hang() if r.ids == ["3"] else verdicts(False, r.ids)
    # Under nohup, the command would inherit an ignored SIGHUP.
    process = started(log, *AFRESH, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    wait_until(lambda: cached_replies() == 2, process)
    process.send_signal(how)
    process.wait(120)
    return log


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGHUP])
@pytest.mark.slow
def test_after_a_kill_the_same_command_asks_only_for_the_rest(providers, how):
    log = stopped_halfway(providers, how)
    assert len(list_eval_logs("logs")) == 1
    asked, new = asked_after(providers, log, *AFRESH)
    assert asked == [["3"]]
    assert metric(new, "score") == 20


@pytest.mark.slow
def test_after_ctrl_c_the_log_that_it_wrote_goes_on_from_every_verdict(providers):
    log = stopped_halfway(providers, signal.SIGINT)
    asked, new = asked_after(providers, log.replace(".eval", "-regraded.eval"))
    assert asked == [["3"]]
    assert metric(new, "score") == 20
    assert len(asked_after(providers, log, *AFRESH)[0]) == 3


@pytest.mark.slow
def test_a_disk_too_full_for_the_log_leaves_none_and_loses_no_verdict(providers):
    log = grade([5, 3, 2]).location

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    process = started(log, *AFRESH, stderr=subprocess.PIPE, text=True, preexec_fn=little_room)
    assert "--output" in process.communicate(timeout=120)[1]
    assert process.returncode == 2
    assert [file.name for file in Path("logs").iterdir()] == [Path(log).name]
    assert asked_after(providers, log, *AFRESH, "-o", "elsewhere.eval")[0] == []


def test_a_second_opinion_is_asked_afresh(providers):
    log = grade([10]).location
    providers.reply = lambda request: verdicts(False, request.ids)
    first = read_eval_log(as_json("regrade", log, *AFRESH)["log"])
    asked, second = asked_after(providers, log, *AFRESH)
    assert asked == [["1"]]
    assert (metric(first, "score"), metric(second, "score")) == (0, 100)


@pytest.mark.slow
def test_a_second_regrading_at_the_same_time_is_refused_before_any_call(providers):
    log = grade([10]).location
    providers.reply = lambda request: providers.hang()
    providers.requests.clear()
    with started(log, *AFRESH) as first:
        wait_until(lambda: providers.requests, first)
        refused = command("regrade", log, "--judge", "openai/other")
        first.kill()
    assert refused.exit_code == 2
    assert "Another regrading" in refused.stderr
    assert {request.model for request in providers.requests} == {"new"}


@pytest.mark.parametrize("options", [[], AFRESH])
def test_a_sweep_that_is_run_again_keeps_both_logs_and_the_run_ranks_once(providers, options):
    def sweep():
        answers = saved_answers(write_lines("answers.jsonl", saved_rows(["Rest."])), "mine")
        task = pancanbench_task(write_rubric([10]), check_judges=False)
        settings = {"model": "none/none", "model_roles": ROLES, "log_dir_allow_dirty": True}
        eval_set(task, "set", solver=answers, **settings, **QUICK)

    sweep()
    (original,) = Path("set").glob("*.eval")
    regraded = Path(as_json("regrade", original, *options)["log"])
    providers.requests.clear()
    sweep()
    assert original.exists()
    assert regraded.exists()
    assert providers.requests == []
    assert all(len(board["standings"]) == 1 for board in as_json("report", "set")["leaderboards"])


@pytest.fixture
def dying(monkeypatch):
    """Regrade, and fail to write the log."""

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def regrade(*arguments):
        with monkeypatch.context() as patched:
            patched.setattr("clinical_analysis.regrading.new_log.write_eval_log", full)
            assert "No space left" in command("regrade", *arguments).stderr

    return regrade


def test_the_cache_finishes_one_regrading_and_serves_no_later_one(providers, dying):
    log = grade([10]).location
    dying(log, *AFRESH)
    assert [asked_after(providers, log, *AFRESH)[0] for _ in range(2)] == [[], [["1"]]]


@pytest.mark.parametrize("other", ["openai/other", "{model: openai/new, temperature: 0.5}"])
def test_no_other_judge_or_setting_gets_its_verdicts(providers, dying, other):
    log = grade([10]).location
    dying(log, *AFRESH)
    assert asked_after(providers, log, "--judge", other)[0] == [["1"]]


def test_nor_does_another_wording(providers, dying, monkeypatch):
    log = grade([10]).location
    dying(log, *AFRESH)
    monkeypatch.setattr("clinical_scorers.rubric._INSTRUCTIONS", "Newer words.")
    assert asked_after(providers, log, *AFRESH)[0] == [["1"]]


def test_claims_are_kept_even_before_their_first_verdict(providers, dying):
    log = grade([10], task={"fact_check": True}, score=False).location
    providers.reply = lambda r: "Unsure." if r.ids else '{"claims": ["Sugar cures it."]}'
    dying(log)
    _, new = asked_after(providers, log)
    assert providers.requests == providers.judged
    assert values(new, "fact_check")[0]["claims"] == 1


@pytest.mark.parametrize("dies_first", [False, True])
def test_a_page_that_was_down_is_fetched_again_and_its_verdicts_are_given_anew(
    providers, impatient, dying, monkeypatch, dies_first
):
    async def addresses(host):
        return ["93.184.215.14"]

    text = "Rest helps people to recover after surgery, and is best taken lying down. " * 5
    page = httpx.Response(503)
    # No socket is opened: these stand for the DNS and the web.
    monkeypatch.setattr(web, "addresses", addresses)
    monkeypatch.setattr(web, "transport", lambda: httpx.MockTransport(lambda request: page))
    providers.reply = lambda request: verdicts(False, request.ids)
    log = try_by_jury(("Rest [1].", [{"url": "https://a.test/"}]), task={"evidence": "resolved"})
    assert values(log, "citation_check")[0]["unverified"] == 1

    page = httpx.Response(200, html=f"<html><title>Rest</title><article><p>{text}</p></article>")
    if dies_first:
        providers.reply = lambda request: agreeable(request) if request.model == "a" else error(401)
        dying(log.location)
    _, new = asked_after(providers, log.location)
    assert {request.model for request in providers.judged} == set("bc" if dies_first else "abc")
    assert values(new, "citation_check")[0]["verified"] == 1
    jury = new.samples[0].scores["pico_jury"].metadata["verdicts"]
    assert {vote["met"] for verdict in jury for vote in verdict["votes"]} == {True}


def test_a_source_that_is_out_of_reach_in_a_regrading_takes_no_verdict_away(
    providers, registries, impatient, monkeypatch
):
    text = " ".join(f"At site {n}, rest helped people to recover." for n in range(400))
    registries.add({"pmid": "7", "title": "Rest", "abstract": text})
    quote = "rest helped people to recover"
    providers.reply = lambda r: findings(r, quote=quote) if r.statements else agreeable(r)
    log = try_by_jury("Rest helped (PMID 7).", task={"evidence": "resolved"})
    monkeypatch.setenv("CLINICAL_EVALS_CACHE_DIR", "another-machine")
    registries.override = lambda call: Http(503)
    asked, new = asked_after(providers, log.location)
    assert (asked, values(new, "citation_check")[0]["confirmed"]) == ([], 1)
