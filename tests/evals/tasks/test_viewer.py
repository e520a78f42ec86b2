"""Our logs in Inspect's own viewer, in a browser."""

import socket
import subprocess
from pathlib import Path

import pytest

from tests.needs import needs_browser
from tests.running import BIN, grade, try_by_jury, wait_until

pytestmark = [needs_browser, pytest.mark.slow, pytest.mark.usefixtures("providers", "registries")]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def viewer():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    Path("logs").mkdir()
    server = subprocess.Popen([BIN / "inspect", "view", "--port", str(port)])
    wait_until(lambda: is_open(port), server)
    yield f"http://127.0.0.1:{port}/#/logs/"
    server.terminate()
    server.wait(60)


def test_signs_read_as_written_and_the_columns_that_matter_are_on_screen(viewer, page):
    item = "T1b > 0.5 cm & < 1 cm, 5*3*2, <b>bold</b> &amp; $5 or $6, [a](b), a_b_c"
    rubric = grade([(item, 10)])
    jury = try_by_jury("It works (PMID 99).", "No evidence.", task={"evidence": "resolved"})

    def look(tab):
        tab.set_viewport_size({"width": 1280, "height": 800})
        tab.goto(viewer + Path(jury.location).name)
        tab.get_by_role("columnheader").get_by_text("Mismatched").wait_for()
        on_screen = [
            header.inner_text().lower().strip().partition("\n")[0]
            for header in tab.get_by_role("columnheader").all()
            if (box := header.bounding_box())["x"] + box["width"] <= 1280
        ]
        tab.goto(f"{viewer}{Path(rubric.location).name}/samples/sample/1/1")
        return on_screen, tab.locator("li", has_text="T1b").first.inner_text()

    on_screen, shown = page(look)
    assert {"rating", "graded", "confirmed", "invented", "contradicted"} <= set(on_screen)
    assert item in shown


def test_the_list_of_logs_shows_the_systems_name(viewer, page):
    grade([10], system="prod-v2")

    def listed(tab):
        tab.set_viewport_size({"width": 1280, "height": 800})
        tab.goto(viewer)
        return tab.get_by_text("prod-v2").first.inner_text(timeout=60_000)

    assert page(listed) == "prod-v2"
