import csv
import json
from pathlib import Path

import pytest

from clinical_analysis.raters.experts import read_expert_ratings
from stand_ins.providers import verdicts
from stand_ins.public_data import DATA
from stand_ins.server import Http
from tests.needs import needs_data
from tests.running import command

RATINGS = DATA / "pancanbench" / "expert_ratings"


def serve_ratings(registries, change=b""):
    registries.override = lambda call: Http(
        200, (RATINGS / Path(call.path).name).read_bytes() + change
    )


@needs_data
@pytest.mark.slow
def test_a_judge_that_repeats_expert_1_agrees_fully_beside_the_authors_figures(
    providers, registries
):
    with (RATINGS / "evaluation_human_expert1.csv").open() as file:
        expert = {
            (r["Question ID"], r["Rubric Item"]): r["Meet Criterion"] == "1"
            for r in csv.DictReader(file)
        }
    ids = {a["question_text"]: "Q" + a["question_number"] for a in read_expert_ratings(RATINGS)[0]}

    def reply(request):
        if request.is_check or request.model == "lenient":
            return verdicts({id: True for id in request.ids if id != "2"})
        return verdicts({id: expert[ids[request.block("question")], id] for id in request.ids})

    providers.reply = reply
    serve_ratings(registries)
    judges = ["--judge", "openai/echo", "--judge", "openai/lenient"]
    done = command("check-judge", *judges, "--grading", "question", "--json")
    result = json.loads(done.stdout)
    pairs = {(pair["a"], pair["b"]): pair for pair in result["pairs"]}
    published = {
        ("expert 1", "expert 2"): (424, 0.518, 0.855),
        ("study judge", "expert 1"): (424, 0.486, 0.840),
        ("study judge", "expert 2"): (424, 0.570, 0.837),
        ("openai/echo", "expert 1"): (424, 1, 1),
    }
    for key, figures in published.items():
        assert [pairs[key][name] for name in ("n", "kappa", "f1")] == pytest.approx(
            figures, abs=5e-4
        )
    lenient = pairs["openai/lenient", "expert 1"]
    assert (lenient["undecided"], lenient["kappa"], lenient["f1"]) == (40, None, None)
    assert lenient["more_lenient"] == "openai/lenient"
    assert done.exit_code == 1
    against_both = {found["judge"] for found in result["disagreements"]}
    assert ("openai/echo" in against_both, "openai/lenient" in against_both) == (False, True)
    assert all(result["usage"][f"openai/{m}"]["input_tokens"] > 10_000 for m in ("echo", "lenient"))
    read_expert_ratings(None)
    assert len(registries.calls) == 4


@needs_data
def test_ratings_that_fail_their_checksum_are_refused(registries):
    serve_ratings(registries, change=b"\n")
    result = command("check-judge", "--judge", "openai/any")
    assert result.exit_code == 2
    assert "SHA-256" in result.stderr
    assert "--ratings" in result.stderr
