"""A result in each benchmark's own form: Precision's block, and PanCanBench's published models."""

import csv
from pathlib import Path

import pytest

from clinical_analysis.render.notes import notes_on
from clinical_analysis.render.publishing import among_published, card_block, departures
from clinical_analysis.results.leaderboard import leaderboard
from clinical_analysis.runs.reading import read_runs
from clinical_evals.scoring.explanation import escape_markdown
from clinical_scorers.arithmetic import PICO_ITEMS
from pancanbench_task import pancanbench_task
from pancanbench_task.published import PUBLISHED
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import by_answer, verdicts
from stand_ins.public_data import DATA
from tests.analysis.commands.sheets import rows_of
from tests.analysis.small_runs import edited, rated, scored
from tests.running import command, run, try_by_jury, write_rubric

pytestmark = pytest.mark.usefixtures("providers")

CITED = ("It helps [1].", [{"title": "A trial"}])


def block_of(location):
    runs = read_runs([location])
    return card_block(runs[0], leaderboard(runs).standings[0])


def placed(location):
    runs = read_runs([location])
    return among_published(runs, leaderboard(runs))


def as_the_release(location):
    official = {"kind": "release", "release": PUBLISHED.release}
    return edited(location, lambda log: log.eval.metadata["data"].update(official))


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
    assert cells["faithful_to_sources"] == [" 100.0 ", " 66.7 "]
    assert cells["single_source_pic_match"] == [" 0.0 ", " 33.3 "]
    assert "- System: &lt;b>mine\\|\\*\n" in block
    assert "- Grader: openai/a, openai/b, openai/c," in block
    assert "not a benchmark result" in block.splitlines()[0]


def test_the_block_has_the_runs_notes_and_departures():
    task = precision_evidence_task("sample", evidence="as_cited", check_judges=False)
    log = run(task, model="openai/a", model_roles={"jurors": "openai/a"}, limit=1)
    command("report", "logs", "--bundle", "paper")
    (tested,) = read_runs([log.location])
    notes = [*departures(tested), *notes_on(tested)]
    assert [note.kind for note in notes] == [
        "protocol",
        "protocol",
        "own_provider",
        "few_providers",
    ]
    block = Path("paper/1-card-1-openai-a.md").read_text()
    assert all(escape_markdown(note.fact) in block for note in notes)


def test_a_users_own_questions_have_no_block_and_no_published_models(providers):
    assert block_of(rated(providers, "+")) is None
    assert placed(scored(providers, "+")) == {}


def test_a_run_by_the_authors_protocol_stands_among_their_models(providers):
    command("report", by_the_protocol(providers), "--bundle", "paper")
    rows = rows_of("paper/1-published.csv")
    assert len(rows) == 23
    assert [(row["system"], float(row["mean"])) for row in rows[1:4]] == [
        ("grok-4-latest", pytest.approx(81.59)),
        ("openai/tested (this report)", pytest.approx(80)),
        ("gpt-5", pytest.approx(78.67)),
    ]
    assert ">o3<" in Path("paper/1-published.svg").read_text(encoding="utf-8")


def test_leaving_a_question_unanswered_gains_no_place_among_them(providers):
    *_, (name, score), _ = placed(by_the_protocol(providers, ["12", ""])).items()
    assert (name, score.mean) == ("openai/tested (this report)", pytest.approx(50))


@pytest.mark.parametrize("options", [{"judge": "other"}, {"answers": ["1", "?"]}])
def test_any_other_run_is_left_out_and_the_page_says_why(providers, options):
    log = by_the_protocol(providers, **options)
    command("report", log, "--bundle", "paper")
    assert not list(Path("paper").glob("*published*"))
    (note,) = departures(*read_runs([log]))
    assert note.remedy in Path("report.html").read_text(encoding="utf-8")
    assert note.fact in Path("paper/methods.txt").read_text(encoding="utf-8")


@pytest.mark.public_data
def test_the_published_scores_are_the_authors():
    with (DATA / "pancanbench/published_scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {r["system"]: (float(r["mean"]), float(r["stderr"])) for r in rows} == PUBLISHED.scores
