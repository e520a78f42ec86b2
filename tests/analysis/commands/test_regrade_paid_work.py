"""A regrading that dies goes on from the verdicts that it had."""

import errno
import os
import resource
import signal
import subprocess
from pathlib import Path

import httpx
import pytest
from inspect_ai.log import list_eval_logs, read_eval_log

from clinical_evals.lookup import web
from clinical_evals.lookup.cache import cache_folder
from stand_ins.providers import agreeable, verdicts
from tests.running import BIN, as_json, command, grade, metric, try_by_jury, values, wait_until

pytestmark = pytest.mark.usefixtures("providers", "registries")

AFRESH = ["--judge", "openai/new"]


def journal():
    return "".join(file.read_text() for file in cache_folder().glob("regrading-*/*"))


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
    wait_until(lambda: journal().count('"vote"') == 2, process)
    process.send_signal(how)
    process.wait(120)
    return log


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGHUP])
def test_after_a_kill_the_same_command_asks_only_for_the_rest(providers, how):
    log = stopped_halfway(providers, how)
    assert len(list_eval_logs("logs")) == 1
    asked, new = asked_after(providers, log, *AFRESH)
    assert asked == [["3"]]
    assert metric(new, "score") == 20
    assert journal() == ""


def test_after_ctrl_c_the_log_that_it_wrote_goes_on_from_every_verdict(providers):
    log = stopped_halfway(providers, signal.SIGINT)
    asked, new = asked_after(providers, log.replace(".eval", "-regraded.eval"))
    assert asked == [["3"]]
    assert metric(new, "score") == 20


def test_a_result_that_went_into_a_broken_pipe_is_not_paid_for_again(providers):
    log = grade([10]).location
    process = started(log, *AFRESH, stdout=subprocess.PIPE)
    process.stdout.close()
    assert process.wait(120) != 0
    assert len(providers.judged) == 2
    assert asked_after(providers, log, *AFRESH)[0] == []


def test_a_disk_too_full_for_the_log_leaves_none_and_loses_no_verdict(providers):
    log = grade([5, 3, 2]).location

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    process = started(log, *AFRESH, stderr=subprocess.PIPE, text=True, preexec_fn=little_room)
    assert "it goes on from the verdicts that it had" in process.communicate(timeout=120)[1]
    assert process.returncode == 2
    assert [file.name for file in Path("logs").iterdir()] == [Path(log).name]
    assert asked_after(providers, log, *AFRESH, "-o", "elsewhere.eval")[0] == []


def test_a_disk_too_full_for_the_journal_stops_the_asking_and_a_cut_line_is_skipped(
    providers, monkeypatch
):
    log, write = grade([5, 3, 2]).location, os.write

    def with_room_for_a_line_and_a_half(file, data):
        if b'"vote"' not in data or '"vote"' not in journal():
            return write(file, data)
        write(file, data[:20])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "write", with_room_for_a_line_and_a_half)
        stopped = command("regrade", log, *AFRESH)
    assert stopped.exit_code == 2
    assert "No space left" in stopped.stderr
    assert sorted(asked_after(providers, log, *AFRESH)[0]) == [["2"], ["3"]]


@pytest.fixture
def dying(monkeypatch):
    """Regrade, and fail to write the log."""

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def regrade(*arguments):
        with monkeypatch.context() as patched:
            patched.setattr("clinical_analysis.commands.regrade.destination.write_eval_log", full)
            assert "No space left" in command("regrade", *arguments).stderr

    return regrade


@pytest.mark.parametrize("other", ["openai/other", "{model: openai/new, temperature: 0.5}"])
def test_no_other_judge_or_setting_gets_its_verdicts(providers, dying, other):
    log = grade([10]).location
    dying(log, *AFRESH)
    assert asked_after(providers, log, "--judge", other)[0] == [["1"]]


def test_nor_does_another_wording(providers, dying, monkeypatch):
    log = grade([10]).location
    dying(log, *AFRESH)
    monkeypatch.setattr("clinical_scorers.rubric.Rubric.wording", lambda *_: "newer")
    assert asked_after(providers, log, *AFRESH)[0] == [["1"]]


def test_claims_are_kept_even_before_their_first_verdict(providers, dying):
    log = grade([10], task={"fact_check": True}, score=False).location
    providers.reply = lambda r: "Unsure." if r.ids else '{"claims": ["Sugar cures it."]}'
    dying(log)
    _, new = asked_after(providers, log)
    assert providers.requests == providers.judged
    assert metric(new, "claims") == 1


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
        providers.reply = lambda request: agreeable(request) if request.model == "a" else "Unsure."
        dying(log.location)
    _, new = asked_after(providers, log.location)
    assert {request.model for request in providers.judged} == set("bc" if dies_first else "abc")
    assert values(new, "citation_check")[0]["verified"] == 1
    jury = new.samples[0].scores["pico_jury"].metadata["verdicts"]
    assert {vote["met"] for verdict in jury for vote in verdict["votes"]} == {True}
