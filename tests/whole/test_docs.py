"""The commands in the README and the docs run as written, with every service on loopback."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest

from pancanbench_task import pancanbench_task
from pancanbench_task.dataset import SAMPLE as PANCAN_SAMPLE
from precision_evidence_task.dataset import SAMPLE as PRECISION_SAMPLE
from stand_ins.hub import Hub
from stand_ins.providers import KEYS, agreeable
from stand_ins.public_data import DATA, ROOT
from stand_ins.server import Http
from tests.needs import needs_data
from tests.running import BIN, command, inspect_here, metric, newest_log

pytestmark = pytest.mark.usefixtures("providers", "registries")

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WALKTHROUGH = ROOT / "docs/walkthrough.md"
NOT_RUN = ("make ", "source ", "export ", "inspect view")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [words for x in lines if not x.startswith(NOT_RUN) and (words := shlex.split(x, True))]


def run_here(program, *arguments):
    """The command's exit status, and what it printed."""
    if program == "inspect":
        done = inspect_here(*arguments)
        return done.returncode, done.output
    assert program == "clinical-evals"
    result = command(*arguments)
    return result.exit_code, result.output


def fill_in(sheet):
    book = openpyxl.load_workbook(sheet)
    for row in book.active.iter_rows(min_row=2):
        row[4].value = row[-1].value and "yes"
    book.save(sheet)


@pytest.fixture
def checkout(providers, registries, hub_at):
    """The files that the docs speak of, and a Hub that has both samples as the benchmarks."""
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(PANCAN_SAMPLE, "pancanbench_task/sample")
    Path("papers.csv").write_text("title,abstract\nFictoxaban,It caused less bleeding.\n")
    Path("prices.yaml").write_text(blocks(ROOT / "docs/judges.md", "yaml")[0])
    providers.reply = lambda r: '{"claims": ["A claim."]}' if "atomic" in r.text else agreeable(r)
    with Hub(PRECISION_SAMPLE) as hub:
        rubrics = (PANCAN_SAMPLE / "rubrics.json").read_bytes()
        hub.files["rubrics_all_questions_final_version.json"] = rubrics
        hub_at(hub.url)
        yield


def case(page):
    marks = [needs_data] if uses_the_experts_ratings(page) else []
    return pytest.param(page, id=page.name, marks=marks)


def uses_the_experts_ratings(page):
    return any("check-judge" in words and "--task" not in words for words in commands(page))


@pytest.mark.parametrize("page", [case(p) for p in PAGES if commands(p) and p != WALKTHROUGH])
@pytest.mark.slow
def test_a_pages_commands_run(checkout, registries, capsys, page):
    if uses_the_experts_ratings(page):
        ratings = DATA / "pancanbench/expert_ratings"
        served = {file.name: Http(200, file.read_bytes()) for file in ratings.iterdir()}
        registries.override = lambda call: served.get(Path(call.path).name)
    if "logs/demo" in page.read_text():
        command("demo")
    for program, *arguments in commands(page):
        if arguments[0] == "agreement":
            fill_in(arguments[-1])
        status, printed = run_here(program, *arguments)
        assert status == 0, (arguments, printed)
        if arguments[0] == "eval":
            assert metric(newest_log(), "graded") == 1, arguments
    for code in blocks(page, "python"):
        if "clinical_analysis" in code:
            capsys.readouterr()
            exec(code, {})
            assert capsys.readouterr().out.startswith("34.9")


@pytest.mark.slow
def test_the_walkthrough_needs_no_key_and_prints_what_it_shows(providers, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    for key in KEYS:
        monkeypatch.delenv(key)
    runs = [  # real processes, as a newcomer's are
        subprocess.run([BIN / program, *arguments], capture_output=True, text=True)
        for program, *arguments in commands(WALKTHROUGH)
    ]
    assert [done.returncode for done in runs] == [0] * (len(runs) - 1) + [3]
    printed = " ".join(word for done in runs for word in done.stdout.split())
    shown = "".join(blocks(WALKTHROUGH, "output")).splitlines()
    assert shown
    for line in shown:
        assert " ".join(line.split()) in printed
    assert not providers.requests


def test_the_example_solver_cites_what_it_found(checkout, providers):
    providers.reply = lambda request: agreeable(request) if request.ids else "It is safer [1]."
    (arguments,) = [c[1:] for c in commands(ROOT / "docs/solvers.md") if "my_rag" in c]
    assert inspect_here(*arguments, "--limit", "1").returncode == 0
    assert "Fictoxaban caused less" in providers.judged[0].block("passage-for-source-1")


def test_the_example_rubric_loads():
    Path("rubric.json").write_text(blocks(ROOT / "docs/data.md", "json")[0])
    assert pancanbench_task("rubric.json").metadata["data"]["items"] == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    without_code = re.sub(r"`[^`\n]+`", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", without_code):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.replace(" ", "-")) for h in headings], anchor
