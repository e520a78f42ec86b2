"""One Chromium for all the tests of a process."""

import asyncio
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.needs import CHROMIUM

OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    """Playwright leaves its event loop marked as running, and Inspect cannot start under one.

    So the mark is set only while a tab is open.
    """

    def __enter__(self):
        self._playwright = sync_playwright().start()
        self._loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        with self._loop_running():
            self._chromium = self._playwright.chromium.launch(
                executable_path=CHROMIUM, args=OFFLINE
            )
        return self

    def __exit__(self, *_):
        with self._loop_running():
            self._chromium.close()
            self._playwright.stop()

    @contextmanager
    def tab(self, **options):
        """A tab that shares no history or storage with any other."""
        with self._loop_running(), self._chromium.new_page(**options) as tab:
            yield tab

    @contextmanager
    def _loop_running(self):
        earlier = asyncio._get_running_loop()  # ours, if another tab is open
        asyncio._set_running_loop(self._loop)
        try:
            yield
        finally:
            asyncio._set_running_loop(earlier)
