import pytest
from inspect_ai.model import ModelOutput
from inspect_ai.solver import solver

from clinical_analysis.runs.reading import read_runs
from tests.analysis.small_runs import edited
from tests.running import as_json, grade, pancan

pytestmark = pytest.mark.usefixtures("providers", "registries")


@solver
def product(top_k=3, prompt="Be brief.", api_key=None):
    async def solve(state, generate):
        state.output = ModelOutput.from_content("product", "Rest.")
        return state

    return solve


def version(**options):
    return pancan(product(**options), model="none/none").location


def test_two_versions_of_a_solver_are_named_by_what_differs():
    gap = as_json("compare", version(top_k=8), version())
    assert gap["a"] == "product (top_k=8)"
    assert gap["b"] == "product (top_k=3)"
    assert [run.system for run in read_runs(["logs"])].count("product (top_k=8)") == 1


def test_a_key_is_never_in_a_name_and_a_long_prompt_is_its_hash():
    a = version(api_key="one-secret", prompt="Be kind. " * 9)
    gap = as_json("compare", a, version(api_key="two-secret"))
    assert gap["a"].startswith("product (prompt=#")
    assert gap["b"] == "product (prompt=Be brief.)"


def test_runs_that_record_no_difference_are_named_by_their_time():
    def earlier(log):
        log.eval.created = "2026-01-02T03:04:05+00:00"

    gap = as_json("compare", edited(version(), earlier), version())
    assert gap["a"] == "product (2026-01-02 03:04:05)"


def test_a_run_against_itself_still_has_two_names():
    log = grade([10]).location
    gap = as_json("compare", log, log)
    assert gap["a"] != gap["b"]
