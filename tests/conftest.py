import logging
import os
import runpy
import signal
import socket
from pathlib import Path

import certifi
import pytest
from hypothesis import settings

from stand_ins.providers import Providers
from stand_ins.public_data import DATA
from stand_ins.registries import Registries
from tests.browser import Browser

GUARD = Path(__file__).parent / "loopback_only"
runpy.run_path(str(GUARD / "sitecustomize.py"))

# A job in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("public_data") and not DATA.exists():
        pytest.skip("needs the public data in ../shared/data (see docs/architecture.md)")


@pytest.fixture(scope="session")
def nowhere():
    """An address of our own at which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


@pytest.fixture(scope="session")
def one_certificate(tmp_path_factory):
    """A short trust store. Each SDK client parses the whole store, though no test uses TLS."""
    file = tmp_path_factory.mktemp("tls") / "one.pem"
    file.write_text("".join(certifi.contents().partition("-----END CERTIFICATE-----")[:2]))
    return file


@pytest.fixture
def hub_at(tmp_path, monkeypatch):
    """Leads the Hub's client to an address, in this process too: it reads its variables once."""

    def lead_to(url):
        cache = str(tmp_path / "hub-cache")
        set_all(monkeypatch, {"HF_ENDPOINT": url, "HF_HUB_CACHE": cache})
        files = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", cache)

    return lead_to


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, nowhere, one_certificate, hub_at):
    """An empty working folder and empty caches. No service answers unless a test starts it."""
    monkeypatch.chdir(tmp_path)
    logging.getLogger().setLevel(logging.WARNING)  # the demo leaves it at ERROR
    for name in list(os.environ):
        if name.startswith(("INSPECT_", "NCBI_", "CLINICAL_EVALS_")) or "PROXY" in name.upper():
            monkeypatch.delenv(name)
    environment = {
        "PWD": tmp_path,
        "PYTHONPATH": GUARD,
        "COLUMNS": 400,
        "CLINICAL_EVALS_PRIVATE": 0,
        "XDG_STATE_HOME": tmp_path / "state",
        "INSPECT_DISPLAY": "plain",
        "INSPECT_EVAL_CTL_SERVER": "false",
        "SSL_CERT_FILE": one_certificate,
        "INSPECT_CACHE_DIR": tmp_path / "cache",
        "CLINICAL_EVALS_CACHE_DIR": tmp_path / "cache",
    }
    set_all(monkeypatch, environment | Providers.settings(nowhere) | Registries.settings(nowhere))
    hub_at(nowhere)


@pytest.fixture
def providers(isolated, monkeypatch):
    with Providers() as server:
        set_all(monkeypatch, server.environment)
        yield server


@pytest.fixture
def registries(isolated, monkeypatch):
    with Registries() as server:
        set_all(monkeypatch, server.environment)
        yield server


def set_all(monkeypatch, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def impatient(monkeypatch):
    """Look-ups with no waiting between requests or attempts."""
    monkeypatch.setattr("clinical_evals.lookup.service._MARGIN", 0)
    monkeypatch.setattr("clinical_evals.lookup.service.BACKOFF_SECONDS", 0)


@pytest.fixture(scope="session")
def browser():
    with Browser() as shared:
        yield shared


@pytest.fixture
def page(browser):
    """Calls a function with a new tab."""

    def browse(look):
        with browser.tab() as tab:
            return look(tab)

    return browse
