"""The report's size and speed, on four real systems, on 22, and on an answer of wide tables."""

import json
import shutil
import statistics
import string
import sys
import time
from pathlib import Path

from inspect_ai.log import read_eval_log, write_eval_log
from playwright.sync_api import Browser, sync_playwright

from benchmarks.processes import BIN, Cost, Rows, evaluate, timed
from stand_ins.providers import agreeable
from stand_ins.public_data import ANSWERS, HUB, replay

_SYSTEMS = 22
_VISITS = 5
_READ = (
    "import sys; from inspect_ai.log import read_eval_log as r; [r(f).status for f in sys.argv[1:]]"
)
# Logs of grading=question are the smallest, so they leave the report the least time.
_TASK = ["pancanbench_task", "--solver", "saved_answers", "-T", "grading=question"]
_TASK += ["-T", f"data={HUB / 'rubrics_all_questions_final_version.json'}"]
# Markdown pads each short row to the header's width, so this has 490,000 cells.
_WIDE_TABLE = "|a" * 700 + "|\n" + "|-" * 700 + "|\n" + "x\n" * 700 + "\n"
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def measure(scratch: Path) -> Rows:
    real = [_graded(scratch, system) for system in list(ANSWERS)[:4]]
    four, many, wide = (scratch / f"{name}.html" for name in ("four", "many", "wide"))
    yield (
        "CPU time over Inspect's reading, 4 real systems",
        _against_reading(real, four)[0],
        "at most 2",
    )
    yield "Page size, 4 real systems", _size(four), "under 4 MB"

    logs = _variants(real, scratch / "systems")
    ratio, report = _against_reading(logs, many)
    yield "CPU time over Inspect's reading, 22 systems", ratio, "at most 2"
    yield "Memory, 22 systems", f"{report.megabytes:.0f} MB", "under 1,000 MB"
    yield "Page size, 22 systems", _size(many), ""

    _report([_of_wide_tables(scratch)], wide)
    yield "Page size, a 60 KB answer of wide tables", _size(wide), "far under 50 MB"

    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        usable, sorting, opening = _medians(browser, many)
        yield "Until usable, 22 systems", f"{usable:.2f} s", "at most 1.5 s"
        yield "Sorting the table, 22 systems", f"{sorting:.2f} s", ""
        yield "Opening a question, 22 systems", f"{opening:.2f} s", ""
        yield "Opening the answer of wide tables", f"{_medians(browser, wide)[2]:.2f} s", ""


def _graded(scratch: Path, system: str) -> Path:
    answers = ["-S", f"path={ANSWERS[system]}", "-S", f"system={system}"]
    return evaluate(scratch, replay(system), *_TASK, *answers).log


def _of_wide_tables(scratch: Path) -> Path:
    file = scratch / "wide.jsonl"
    file.write_text(json.dumps({"question_id": 1, "answer": _WIDE_TABLE * 15}))
    return evaluate(scratch, agreeable, *_TASK, "-S", f"path={file}", "--limit", "1").log


def _variants(real: list[Path], folder: Path) -> list[Path]:
    """The real logs in turn, with their letters shifted, as plain copies would pack too well."""
    letters = string.ascii_lowercase
    next_letter = str.maketrans(letters, letters[1:] + letters[0])
    files = [folder / f"{number}.eval" for number in range(_SYSTEMS)]
    for start, source in enumerate(real):
        log = read_eval_log(str(source))
        scores = [score for sample in log.samples or [] for score in (sample.scores or {}).values()]
        for file in files[start :: len(real)]:
            log.eval.task_id = file.stem
            log.eval.metadata = (log.eval.metadata or {}) | {"system": f"system {file.stem}"}
            write_eval_log(log, str(file))
            for stored in filter(None, (score.metadata for score in scores)):
                stored["answer"]["text"] = stored["answer"]["text"].translate(next_letter)
                for vote in (vote for verdict in stored["verdicts"] for vote in verdict["votes"]):
                    vote["reason"] = vote["reason"].translate(next_letter)
    return files


def _against_reading(logs: list[Path], page: Path) -> tuple[str, Cost]:
    reading, report = timed(sys.executable, "-c", _READ, *logs), _report(logs, page)
    return f"{report.cpu / reading.cpu:.2f} ({report.cpu:.1f} s / {reading.cpu:.1f} s)", report


def _report(logs: list[Path], page: Path) -> Cost:
    return timed(BIN / "clinical-evals", "report", *logs, "--output", page)


def _size(page: Path) -> str:
    return f"{page.stat().st_size / 1e6:.2f} MB"


def _medians(browser: Browser, page: Path) -> list[float]:
    visits = [_visit(browser, page) for _ in range(_VISITS)]
    return [statistics.median(seconds) for seconds in zip(*visits, strict=True)]


def _visit(browser: Browser, page: Path) -> list[float]:
    """Seconds to load the whole file, to sort and to open the last question, each until painted."""
    tab = browser.new_page()
    seconds = []

    def lap(started: float) -> None:
        tab.evaluate(_PAINTED)
        seconds.append(time.monotonic() - started)

    started = time.monotonic()
    tab.goto(page.as_uri())
    lap(started)
    started = time.monotonic()
    tab.evaluate("document.querySelector('.questions thead th + th button').click()")
    lap(started)
    started = time.monotonic()
    tab.evaluate("document.querySelector('.questions tbody tr:last-child td').click()")
    tab.wait_for_selector("dialog[open] .answer", state="attached")
    lap(started)
    tab.close()
    return seconds
