"""`python -m benchmarks [NAME...]` prints each measure beside its target."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import cpu, evidence, reading, reporting, scale, sources, speed

BENCHMARKS = {
    "sources": sources,
    "evidence": evidence,
    "reading": reading,
    "speed": speed,
    "cpu": cpu,
    "scale": scale,
    "report": reporting,
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as scratch:
        # HealthBench caches its judge's replies, and would make no call in a second run.
        os.environ["CLINICAL_EVALS_CACHE_DIR"] = os.environ["INSPECT_CACHE_DIR"] = scratch
        for measure, result, target in BENCHMARKS[name].measure(Path(scratch)):
            print(f"{measure:52}{result:42}{target}", flush=True)
