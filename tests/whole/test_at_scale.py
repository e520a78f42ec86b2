"""Provider batches, and sweeps with logs on S3."""

import json
import signal
import subprocess

import pytest
from inspect_ai.model import BatchConfig, GenerateConfig, get_model

from stand_ins.providers import agreeable
from tests.running import BIN, grade, inspect, metric, wait_until

pytestmark = pytest.mark.usefixtures("providers", "registries")

SOON = BatchConfig(size=10_000, send_delay=3, tick=0.5)


@pytest.mark.parametrize("name", ["openai/gpt-5.5", "anthropic/claude-opus-5"])
@pytest.mark.slow
def test_a_run_takes_a_few_batches_with_no_time_limit(providers, name):
    judge = get_model(name, config=GenerateConfig(batch=SOON), memoize=False)
    task = {"batch": True, "check_judges": True}
    log = grade(*[[1, 1, 1]] * 120, grader=judge, task=task)
    assert metric(log, "graded") == 1
    assert sum(map(len, providers.batches)) == 360  # the check is not batched
    assert len(providers.batches) <= 12
    config = next(event.config for event in log.samples[0].events if event.event == "model")
    assert config.attempt_timeout is None
    assert config.timeout is None


def test_the_batch_option_alone_turns_batches_on(providers, monkeypatch):
    when_both_wait = BatchConfig(size=2, tick=0.1)
    monkeypatch.setattr("clinical_evals.judging.judge._BATCH", when_both_wait)
    log = grade([1, 1], task={"batch": True})
    assert metric(log, "graded") == 1
    assert list(map(len, providers.batches)) == [2]


@pytest.fixture
def bucket(monkeypatch):
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    boto3.client("s3").create_bucket(Bucket="runs")
    yield "s3://runs/sweep"
    server.stop()


@pytest.mark.slow
def test_a_sweep_on_s3_resumes_after_an_interruption_and_is_reported(providers, bucket):
    sweep = ["eval-set", "pancanbench_task", "precision_evidence_task", "-T", "data=sample"]
    sweep += ["--model", "openai/one,openai/two", "--log-dir", bucket, "--max-tasks", "1"]
    sweep += ["--max-samples", "1"]

    def answers():
        return [request for request in providers.requests if request.model in ("one", "two")]

    providers.reply = lambda r: providers.hang() if len(answers()) == 8 else agreeable(r)
    process = subprocess.Popen([BIN / "inspect", *sweep])
    wait_until(lambda: len(answers()) >= 8, process)
    process.send_signal(signal.SIGINT)
    process.wait(120)
    providers.reply = agreeable
    assert inspect(*sweep).returncode == 0
    assert len(answers()) == 21  # 2 tasks, 2 models and 5 questions, and the one that hung

    done = subprocess.run(
        [BIN / "clinical-evals", "report", bucket, "--json"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    boards = json.loads(done.stdout)["leaderboards"]
    assert [standing["graded"] for board in boards for standing in board["standings"]] == [5] * 4
