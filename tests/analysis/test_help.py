import re
import subprocess
import sys

import clinical_analysis

HELP = """
import sys
from clinical_analysis.cli import main
main(["--help"], standalone_mode=False)
sys.exit("inspect_ai" in sys.modules)
"""


def test_help_lists_each_command_once_and_does_not_wait_for_inspect():
    done = subprocess.run([sys.executable, "-c", HELP], capture_output=True, text=True, check=True)

    listed = re.findall(r"^  ([a-z][a-z-]+)  ", done.stdout, re.MULTILINE)
    functions = [name.replace("_", "-") for name in clinical_analysis.__all__]
    assert sorted(listed) == sorted(["demo", *functions])
