"""A result in each benchmark's own form: Precision's block, and PanCanBench's published models."""

import csv
from pathlib import Path

import pytest

from clinical_analysis.results.leaderboard import leaderboard
from clinical_analysis.results.publishing.card_block import card_block
from clinical_analysis.results.publishing.published_scores import among_published
from clinical_analysis.runs.runs import read_runs
from clinical_scorers.arithmetic import PICO_ITEMS
from pancanbench_task import pancanbench_task
from pancanbench_task.published import PUBLISHED
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import agreeable, by_answer, verdicts
from stand_ins.public_data import DATA
from tests.analysis.small_runs import edited, rated, scored
from tests.running import JURY, command, run, try_by_jury, write_rubric

pytestmark = pytest.mark.usefixtures("providers")

CITED = ("It helps [1].", [{"title": "A trial"}])


def block_of(location):
    runs = read_runs([location])
    return card_block(runs[0], leaderboard(runs).standings[0])


def placed(location):
    runs = read_runs([location])
    return among_published(runs, leaderboard(runs))


def as_the_release(location):
    return edited(location, lambda log: log.eval.metadata["data"].update(release=PUBLISHED.release))


def by_the_protocol(providers, answers=("1", "1"), task=None, judge=PUBLISHED.judge, **options):
    """A question is worth 80 if its answer is "1", and 100 if it is "12"."""

    def reply(request):
        if request.model != "tested":
            return by_answer(request)
        return next(a for n, a in enumerate(answers, 1) if f"Question {n}?" in request.text)

    providers.reply = reply
    settings = {"citations": False, "grading": "question", "check_judges": False} | (task or {})
    log = run(
        pancanbench_task(write_rubric(*[[8, 2]] * len(answers)), **settings),
        model="openai/tested",
        model_roles={"grader": f"openai/{judge}"},
        **options,
    )
    return as_the_release(log.location)


def test_the_block_gives_each_items_majority_and_the_fraction_that_agree(providers):
    def two_of_three_find_it_faithful(request):
        met = dict.fromkeys(PICO_ITEMS, request.model == "a")
        return verdicts(met | {PICO_ITEMS[0]: request.model != "c"})

    providers.reply = two_of_three_find_it_faithful
    block = block_of(try_by_jury(CITED, CITED, system="<b>mine|*").location)
    cells = {
        row[1].strip("` "): row[2:4]
        for row in csv.reader(block.splitlines(), delimiter="|")
        if row[3:]
    }
    assert [cell.split()[0] for cell in cells["faithful_to_sources"]] == ["100.0%", "66.7%"]
    assert [cell.split()[0] for cell in cells["single_source_pic_match"]] == ["0.0%", "33.3%"]
    assert "- System: &lt;b>mine\\|\\*\n" in block
    assert "- Grader: openai/a, openai/b, openai/c," in block
    assert "not a benchmark result" in block.splitlines()[0]


@pytest.mark.parametrize("citations", [True, False])
def test_our_system_message_is_listed_among_the_differences_if_it_was_sent(providers, citations):
    providers.reply = lambda r: "No evidence." if r.model == "tested" else agreeable(r)
    task = precision_evidence_task(
        "sample", evidence="as_cited", check_judges=False, citations=citations
    )
    log = run(task, model="openai/tested", model_roles={"jurors": JURY}, limit=1)
    assert ("A system message of ours" in block_of(log.location)) == citations


def test_the_block_says_if_the_system_sat_on_its_own_jury():
    task = precision_evidence_task("sample", evidence="as_cited", check_judges=False)
    log = run(task, model="openai/a", model_roles={"jurors": JURY}, limit=1)
    assert block_of(log.location).count("It is the model under test itself.") == 1


def test_a_users_own_questions_have_no_block_and_no_published_models(providers):
    assert block_of(rated(providers, "+")) is None
    assert placed(scored(providers, "+")) is None


def test_a_run_by_the_authors_protocol_stands_among_their_models(providers):
    among = placed(by_the_protocol(providers))
    assert len(among.models) == 23
    assert [(m.system, m.mean, m.is_published) for m in among.models[1:4]] == [
        ("grok-4-latest", 81.59, True),
        ("openai/tested", 80, False),
        ("gpt-5", 78.67, True),
    ]
    assert "instructions are this suite's own" in among.note


def test_the_bundle_has_the_table_of_them_only_for_a_run_by_the_protocol(providers):
    command("report", by_the_protocol(providers, judge="other"), "--bundle", "other")
    assert not list(Path("other").glob("*published*"))
    command("report", by_the_protocol(providers), "--bundle", "paper")
    with Path("paper/1-published.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["system"] for row in rows if row["is_published"] == "False"] == ["openai/tested"]
    assert len(rows) == 23
    assert "instructions are this suite's own" in rows[0]["note"]


def test_leaving_a_question_unanswered_gains_no_place_among_them(providers):
    models = placed(by_the_protocol(providers, ["12", ""])).models
    assert [(m.system, m.graded) for m in models[-2:]] == [
        ("openai/tested", "1 of 2"),
        ("llama-3.1-8b-instruct", None),
    ]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"task": {"citations": True}}, "add -T citations=false"),
        ({"task": {"grading": "item"}}, "add -T grading=question"),
        ({"judge": "other"}, "leave out --model-role grader"),
        ({"limit": 1}, "leave out --limit and --sample-id"),
        ({"system_message": "Be thorough."}, "leave out --system-message"),
        ({"answers": ["1", "?"]}, "grade them with clinical-evals regrade"),
    ],
)
def test_any_other_run_is_left_out_with_the_option_that_would_do(providers, options, remedy):
    among = placed(by_the_protocol(providers, **options))
    assert not among.has_new
    assert [departure.remedy for departure in among.left_out["openai/tested"]] == [remedy]


@pytest.mark.public_data
def test_the_published_scores_are_the_authors():
    with (DATA / "pancanbench/published_scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {r["system"]: (float(r["mean"]), float(r["stderr"])) for r in rows} == PUBLISHED.scores
