import os
import runpy
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.shared import needs
from tests.stand_ins.providers import Providers
from tests.stand_ins.registries import Registries

GUARD = Path(__file__).parent / "loopback_only"
runpy.run_path(str(GUARD / "sitecustomize.py"))

# A job in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_browser = needs(CHROMIUM, "Chromium on PATH")


@pytest.fixture
def providers():
    with Providers() as server:
        yield server


@pytest.fixture
def registries():
    with Registries() as server:
        yield server


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, providers, registries):
    """An empty working folder and empty caches, with every service on loopback."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("INSPECT_", "NCBI_", "CLINICAL_EVALS_")) or "PROXY" in name.upper():
            monkeypatch.delenv(name)
    environment = {
        "PWD": tmp_path,
        "PYTHONPATH": GUARD,
        "COLUMNS": 400,
        "INSPECT_DISPLAY": "plain",
        "INSPECT_CACHE_DIR": tmp_path / "cache",
        "CLINICAL_EVALS_CACHE_DIR": tmp_path / "cache",
        "CLINICAL_EVALS_RATINGS_URL": f"{registries.url}/trials",
        "HF_HUB_CACHE": tmp_path / "hub-cache",
        "HF_ENDPOINT": f"{registries.url}/trials",
    }
    for name, value in (environment | providers.environment | registries.environment).items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def impatient(monkeypatch):
    """Look-ups with no waiting between requests or attempts."""
    monkeypatch.setattr("clinical_evals.lookup.service._MARGIN", 0)
    monkeypatch.setattr("clinical_evals.lookup.service.BACKOFF_SECONDS", 0)


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

    def browse(look):
        with sync_playwright() as playwright:
            return look(playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_page())

    return browse
