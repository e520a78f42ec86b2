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
            self._window = self._chromium.new_context()
            self._window.new_page()  # keeps it open, as opening one costs more than most tests
        return self

    def __exit__(self, *_):
        with self._loop_running():
            self._chromium.close()
            self._playwright.stop()

    @contextmanager
    def tab(self, viewport=None, color_scheme=None, **options):
        """A new tab. It shares a window with earlier ones, unless `options` need another."""
        with self._loop_running():
            opener = self._chromium if options else self._window
            with opener.new_page(**options) as tab:
                tab.emulate_media(color_scheme=color_scheme)
                if viewport:
                    tab.set_viewport_size(viewport)
                yield tab

    @contextmanager
    def _loop_running(self):
        earlier = asyncio._get_running_loop()  # ours, if another tab is open
        asyncio._set_running_loop(self._loop)
        try:
            yield
        finally:
            asyncio._set_running_loop(earlier)
