"""Opt-in: a real, tiny model as the system and as a hopeless judge.

pip install torch transformers accelerate
hf download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir smollm \\
    --include '*.json' --include '*.safetensors'
REAL_MODEL_FOLDER=$PWD/smollm pytest tests/whole/test_real_model.py
"""

import os

import pytest

from stand_ins.public_data import HUB
from tests.needs import needs_data
from tests.running import inspect, newest_log, values

MODEL = os.environ.get("REAL_MODEL_FOLDER")


@needs_data
@pytest.mark.skipif(not MODEL, reason="opt-in: set REAL_MODEL_FOLDER")
@pytest.mark.slow
def test_a_hopeless_judges_bad_replies_end_up_ungraded_and_not_zero():
    name, arguments = (
        "hf/HuggingFaceTB/SmolLM2-135M-Instruct",
        f"{{model_path: {MODEL}, do_sample: false, dtype: float32}}",
    )
    options = [
        "--model",
        name,
        "-M",
        f"model_path={MODEL}",
        "-M",
        "do_sample=false",
        "--max-tokens",
        60,
    ]
    options += [
        "--model-role",
        f"grader={{model: {name}, max_tokens: 12, model_args: {arguments}}}",
    ]
    options += ["-M", "dtype=float32"]  # bfloat16 is very slow on most CPUs
    done = inspect(
        "eval", "pancanbench_task", "-T", f"data={HUB}", "--sample-id", "6,32,45", *options
    )
    log = newest_log()
    assert log.status == "success", done.output
    assert [(v["answered"], v["graded"], v["score"]) for v in values(log)] == [(1, 0, None)] * 3
    assert "3 of 3 ungraded" in done.output
