from pathlib import Path

import pytest

from tests.running import command


@pytest.mark.parametrize("name", ["report", "regrade", "review-sheet"])
def test_a_file_that_is_no_log_is_bad_input(name):
    Path("notes.eval").write_text("hello")
    for location in ("notes.eval", "missing.eval", "nowhere"):
        result = command(name, location)
        assert result.exit_code == 2
        assert location in result.stderr
