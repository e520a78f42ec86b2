"""The keyless grader, on saved answers. The walkthrough's test runs it on the practice product."""

import subprocess

import pytest
from inspect_ai.log import read_eval_log

from stand_ins.public_data import ROOT
from tests.running import BIN, values

ANSWERS = ROOT / "examples/answers"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "key", "expected"),
    [
        ("rag-v2", ["--library", ANSWERS / "papers.csv"], "top_rating", [1, 0, 1, 1, 0]),
        ("v3", [], "answered", [1, 0, 1, 1, 1]),
    ],
)
def test_saved_answers_are_graded_with_no_key(name, options, key, expected):
    script = [BIN / "python", ROOT / "examples/practice.py"]
    subprocess.run([*script, ANSWERS / f"{name}.csv", *options], check=True, capture_output=True)
    assert [v[key] for v in values(read_eval_log(f"logs/practice/{name}.eval"))] == expected
