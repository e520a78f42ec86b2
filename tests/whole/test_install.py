"""Inspect's commands find the suite by its bare names, however it is installed."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from stand_ins.providers import agreeable, error
from stand_ins.public_data import ROOT
from tests.running import inspect, metric, newest_log, write_lines, write_rubric

pytestmark = pytest.mark.usefixtures("providers", "registries")


def installed_wheel():
    """The scripts of a new environment that has our wheel, and borrows all else from this one."""
    wheels = Path("wheels").absolute()
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels]
    subprocess.run(build, cwd=ROOT, check=True)
    venv.create("env", with_pip=True)
    python = Path("env/bin/python").absolute()
    subprocess.run(
        [python, "-m", "pip", "install", "--no-index", "--no-deps", *wheels.iterdir()], check=True
    )
    (site,) = Path("env").glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    script = python.with_name("inspect")
    script.write_text(
        f"#!{python}\nimport runpy\nrunpy.run_module('inspect_ai', run_name='__main__')"
    )
    script.chmod(0o755)
    return python.parent


@pytest.mark.slow
def test_a_wheel_works_from_another_folder(providers):
    bin = installed_wheel()
    where = [bin / "python", "-c", "import clinical_scorers as c; print(c.__file__)"]
    assert "/env/lib/" in subprocess.check_output(where, text=True)
    Path("scorers.py").write_text("raise SystemExit('the user has a module of this name')")

    providers.reply = lambda request: error(401)
    answers = write_lines("a.jsonl", [{"question_id": 1, "answer": "A."}])
    saved = ["--solver", "saved_answers", "-S", f"path={answers}", "--max-retries", 0]
    inspect("eval", "pancanbench_task", "-T", f"data={write_rubric([10])}", *saved, bin=bin)
    assert newest_log().status == "error"
    providers.reply = agreeable
    inspect("eval-retry", newest_log().location, bin=bin)
    assert metric(newest_log(), "score") == 100
    again = ["score", newest_log().location, "--action", "overwrite", "--overwrite"]
    assert inspect(*again, bin=bin).returncode == 0
    assert metric(newest_log(), "score") == 100
    assert len(providers.judged) == 2
    options = ["-T", "data=sample", "--model", "openai/tested", "--log-dir", "set"]
    assert inspect("eval-set", "precision_evidence_task", *options, bin=bin).returncode == 0
    assert metric(newest_log("set"), "graded") == 1
    assert metric(newest_log("set"), "top_rating") == 0  # the answers cite nothing
    subprocess.run([bin / "clinical-evals", "demo"], check=True)


@pytest.mark.parametrize("name", ["pancanbench_task", "pancanbench_task/"])
@pytest.mark.slow
def test_the_checkout_works_with_paths_as_typed(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PWD", str(ROOT))
    sample = "pancanbench_task/sample"
    saved = [
        "--solver",
        "saved_answers",
        "-S",
        f"path={sample}/answers.jsonl",
        "-S",
        "system=brief",
    ]
    inspect(
        "eval", name, "-T", f"data={sample}/rubrics.json", *saved, "--log-dir", tmp_path, cwd=ROOT
    )
    assert metric(newest_log(tmp_path), "graded") == 1


@pytest.mark.slow
def test_starting_inspect_loads_no_heavy_library_for_us():
    code = "import sys, pancanbench_task, precision_evidence_task; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = {"bm25s", "datasets", "matplotlib", "openpyxl", "pandas", "scipy", "trafilatura"}
    assert not loaded & heavy


def test_imports_go_one_way():
    lint = Path(sys.executable).with_name("lint-imports")
    assert subprocess.run([lint, "--no-cache"], cwd=ROOT).returncode == 0


@pytest.mark.parametrize("event", ["socket.connect", "socket.getaddrinfo"])
def test_tests_and_their_subprocesses_are_held_to_loopback(event):
    # Only the audit event is raised. No socket is opened.
    arguments = (None, ("outside.test", 80)) if "connect" in event else ("outside.test",)
    with pytest.raises(RuntimeError, match="may not reach"):
        sys.audit(event, *arguments)
    code = f"import sys; sys.audit({event!r}, *{arguments})"
    assert (
        b"may not reach" in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr
    )


def test_help_waits_for_no_heavy_library():
    code = "import sys, clinical_analysis.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"inspect_ai", "numpy", "pydantic"}
