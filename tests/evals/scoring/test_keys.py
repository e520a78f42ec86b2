"""A key that a provider echoes is in no finished log of ours, however it was given."""

import logging
from pathlib import Path

import pytest
from inspect_ai import eval
from inspect_ai.log import read_eval_log
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.solver import solver

from clinical_evals.keys import without_keys
from pancanbench_task import pancanbench_task
from stand_ins.providers import KEYS, agreeable, error
from stand_ins.server import Http
from tests.analysis.render.page.reading import unpacked
from tests.running import as_json, command, grade, pancan, write_rubric

pytestmark = pytest.mark.usefixtures("providers")


@pytest.fixture
def key(request):
    """One that no other test has made known."""
    return f"given-{abs(hash(request.node.name))}"


def run_with(model, **options):
    task = pancanbench_task(write_rubric([10]), check_judges=False)
    (log,) = eval(task, model=model, display="none", log_dir="logs", max_retries=0, **options)
    return read_eval_log(log.location).model_dump_json()


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google"])
@pytest.mark.parametrize("status", [400, 401, 503])
def test_the_tested_models_key_is_not_in_the_log(providers, provider, status, key):
    providers.reply = lambda request: error(status, f"Bad key {key}.")
    model = get_model(f"{provider}/tested", api_key=key, memoize=False)
    written = run_with(model, retry_on_error=1)
    assert "Bad key [api_key]." in written
    assert key not in written


def test_nor_when_inspect_makes_the_error_the_models_output(providers, key):
    said = {"message": f"Too long for {key}.", "code": "context_length_exceeded"}
    providers.reply = lambda request: Http(400, {"error": said})
    written = run_with(get_model("openai/tested", api_key=key, memoize=False))
    assert "Too long for [api_key]." in written
    assert key not in written


@pytest.mark.parametrize("place", ["argument", "setting"])
def test_nor_a_key_that_is_given_as_a_header(providers, place, key):
    headers = {"Authorization": f"Bearer {key}"}
    given = {
        "argument": {"default_headers": headers},
        "setting": {"config": GenerateConfig(extra_headers=headers)},
    }
    providers.reply = lambda request: error(401, f"Bad key {key}.")
    written = run_with(get_model("openai/tested", memoize=False, **given[place]))
    assert "Bad key [api_key]." in written
    assert key not in written


@solver
def doing(step):
    async def solve(state, generate):
        await step()
        return state

    return solve


def test_nor_the_key_of_a_model_that_a_solver_makes_if_its_shape_tells_it(providers):
    key = "sk-proj-" + "a1" * 20
    providers.reply = lambda request: error(401, f"Bad key {key}.")
    log = pancan(doing(lambda: get_model("openai/own", api_key=key).generate("Hello.")))
    assert "Bad key [api_key]." in log.model_dump_json()
    assert key not in log.model_dump_json()


def test_nor_one_in_a_solvers_own_error_or_warning():
    async def fail():
        logging.getLogger("mine").warning("Trying %s.", KEYS["OPENAI_API_KEY"])
        raise RuntimeError(f"Bad key {KEYS['OPENAI_API_KEY']}.")

    written = pancan(doing(fail)).model_dump_json()
    assert "Trying [OPENAI_API_KEY]." in written
    assert "Bad key [OPENAI_API_KEY]." in written
    assert KEYS["OPENAI_API_KEY"] not in written


def test_nor_one_inside_a_judges_verdict_in_the_log_the_export_or_the_bundle(providers):
    key = KEYS["OPENAI_API_KEY"]
    providers.reply = lambda request: agreeable(request).replace("Reason", f"Sent with {key}")
    log = grade([10])
    command("export", log.location, "--rows", "verdict", "-o", "all.csv")
    command("report", log.location, "--bundle", "bundle")
    assert "Sent with [OPENAI_API_KEY]" in Path("all.csv").read_text()
    assert key not in log.model_dump_json() + unpacked()
    files = [file for file in Path("bundle").rglob("*") if file.is_file()]
    assert files
    assert not any(key.encode() in file.read_bytes() for file in files)


def test_a_password_that_is_a_plain_word_leaves_other_text_alone(monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    assert without_keys("postgres is down") == "postgres is down"


def test_nor_that_of_a_judge_given_to_regrade(providers, key):
    log = grade([10])
    judge = f"{{model: openai/new, model_args: {{api_key: {key}}}}}"
    providers.reply = lambda r: agreeable(r) if r.is_check else error(401, f"Bad key {key}.")
    result = as_json("regrade", log.location, "--judge", judge)
    assert "Bad key [api_key]." in result["notes"][0]["fact"]
    assert key not in read_eval_log(result["log"]).model_dump_json()


def test_nor_in_the_refusal_of_a_judge_that_is_miswritten(key):
    refused = command("regrade", grade([10]).location, "--judge", f"{{api_key: '{key}'}}")
    assert "names no judge" in refused.stderr
    assert key not in refused.stderr


def test_a_key_that_holds_another_goes_whole(monkeypatch):
    monkeypatch.setenv("A_KEY", "12345678")
    monkeypatch.setenv("B_KEY", "12345678-and-more")
    assert without_keys("Not 12345678-and-more.") == "Not [B_KEY]."


def test_a_key_with_a_stray_line_break_goes_from_the_error_that_it_causes(monkeypatch):
    monkeypatch.setenv("A_KEY", "12345678\r\n")
    said = r"Illegal header value b'Bearer 12345678\r\n'"
    assert without_keys(said) == r"Illegal header value b'Bearer [A_KEY]\r\n'"


def test_bedrocks_key_goes_too(monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "12345678")
    assert without_keys("Not 12345678.") == "Not [AWS_BEARER_TOKEN_BEDROCK]."
