import shutil

from tests.running import command, grade


def test_one_run_cannot_pass_the_gate_against_itself(providers):
    log = grade([10]).location
    copy = shutil.copy(log, "baseline.eval")
    assert [command("compare", log, old, "--margin", 2).exit_code for old in (log, copy)] == [2, 2]
    assert command("compare", log, copy).exit_code == 0
