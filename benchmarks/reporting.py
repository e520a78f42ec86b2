"""A report on 22 systems of 282 questions, beside Inspect's time to read their logs."""

import shutil
import sys
import time
from pathlib import Path

from inspect_ai.log import read_eval_log, write_eval_log
from playwright.sync_api import sync_playwright

from benchmarks.processes import BIN, Rows, timed
from benchmarks.speed import ours

_READ = (
    "import sys; from inspect_ai.log import read_eval_log as r; [r(f).status for f in sys.argv[1:]]"
)


def measure(scratch: Path) -> Rows:
    # Logs of grading=question are the smallest, so they leave the report the least time.
    log = read_eval_log(str(ours(scratch, "question").log))
    files = [scratch / "systems" / f"{number}.eval" for number in range(22)]
    for file in files:
        log.eval.task_id = file.stem
        log.eval.metadata = (log.eval.metadata or {}) | {"system": f"system {file.stem}"}
        write_eval_log(log, str(file))
    page = scratch / "report.html"
    reading = timed(sys.executable, "-c", _READ, *files)
    report = timed(BIN / "clinical-evals", "report", scratch / "systems", "--output", page)
    ratio = f"{report.wall / reading.wall:.2f} ({report.wall:.0f} s / {reading.wall:.0f} s)"
    yield "Time over Inspect's reading", ratio, "at most 2"
    yield "Memory", f"{report.megabytes:.0f} MB", "under 1,000 MB"
    yield "Page size", f"{page.stat().st_size / 1e6:.0f} MB", ""
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        tab = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=offline
        ).new_page()
        started = time.monotonic()
        tab.goto(page.as_uri(), timeout=0)
        yield "Loading in Chromium", f"{time.monotonic() - started:.1f} s", ""
        seconds = tab.evaluate("""async () => {
            const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
            const question = [...document.querySelectorAll('.question')].at(-1);
            question.scrollIntoView();
            await frame();
            const started = performance.now();
            question.open = question.querySelector('details').open = true;
            await frame();
            return (performance.now() - started) / 1000;
        }""")
        yield "Opening an answer", f"{seconds:.2f} s", ""
