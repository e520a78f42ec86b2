"""Marks for the tests that need more than a clone."""

import os
import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def needs(present, what):
    """Skip without a program, except in CI, which installs it."""
    return pytest.mark.skipif(not present and not os.environ.get("CI"), reason=f"needs {what}")


needs_browser = needs(CHROMIUM, "Chromium on PATH")
needs_data = pytest.mark.public_data
