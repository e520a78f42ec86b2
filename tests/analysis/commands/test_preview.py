import csv
import json
import re
from pathlib import Path

import pytest

from clinical_analysis import preview
from clinical_evals import InputError, saved_answers
from clinical_evals.solvers.saved import read_saved_answers
from stand_ins.public_data import DATA
from tests.needs import needs_data
from tests.running import as_json, command, write_lines

PAPERS = ["PMID 10", "PMID 11"]
LISTED = "Walk [1].\n\nReferences\n1. =Ng A. Walking. PMID 20\n2. Li B. Resting. PMID 21"


def answers(*rows):
    return write_lines("a.jsonl", [{"id": n} | row for n, row in enumerate(rows, 1)])


def doubts(*rows):
    return preview(answers(*rows)).systems[0].doubts


def test_it_counts_and_shows_what_would_be_graded(providers, registries):
    file = answers({"answer": "Rest."}, {"answer": "Eat [2].", "sources": PAPERS}, {"answer": ""})
    (system,) = as_json("preview", file)["systems"]
    assert (system["answers"], system["unanswered"], system["sources"]) == (2, 1, 1)
    assert system["examples"][0]["sources"] == ["[2] PMID 11"]
    printed = command("preview", file).stdout
    assert "[2] PMID 11" in printed
    assert system["doubts"] == []
    assert not providers.requests


def test_output_has_a_row_for_each_source_and_no_formula():
    command("preview", answers({"answer": LISTED}), "-o", "sources.csv")
    with Path("sources.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["use"], row["pmid"], row["reference"][:3]) for row in csv.DictReader(file)]
    assert rows == [("cited", "20", "'=N"), ("listed", "21", "Li ")]


def test_output_never_replaces_the_answers():
    done = command("preview", answers({"answer": "Rest."}), "-o", "./a.jsonl")
    assert done.exit_code == 2
    assert "Rest." in Path("a.jsonl").read_text()


def test_each_system_is_read_by_itself_unless_one_is_chosen():
    file = answers(
        {"system": "x", "answer": "Eat [ID:0].", "sources": PAPERS},
        {"system": "y", "answer": "Eat [1].", "sources": PAPERS},
    )

    def first_markers(*options):
        systems = as_json("preview", file, *options)["systems"]
        return {system["system"]: system["first_marker"] for system in systems}

    assert first_markers() == {"x": 0, "y": 1}
    assert first_markers("-S", "system=y", "-S", "first_marker=0") == {"y": 0}
    assert "Choose one of them" in command("preview", file, "-S", "system=z").stderr
    assert "not path" in command("preview", file, "-S", "path=z").stderr


DOUBTFUL = [
    ("no_reply", {"answer": "", "error": "HTTP 503"}, "HTTP 503"),
    ("not_gradable", {"answer": "<think>Hm."}, "cut off while thinking"),
    ("unread_sources", {"answer": "Eat.", "evidence": PAPERS}, "evidence"),
    ("dangling_markers", {"answer": "Eat [5].", "sources": PAPERS}, "[5]"),
    ("dangling_markers", {"answer": "Eat (Source 2)."}, "[2]"),
    ("dangling_markers", {"answer": "Eat ##2$$."}, "[2]"),
    ("all_sources_credited", {"answer": "Eat {{1}}.", "sources": PAPERS}, "2 sources"),
    ("unread_identifiers", {"answer": "Eat (PubMed no. 90000001)."}, "90000001"),
    ("unread_identifiers", {"answer": "Eat (DOI 10.1000 / abc)."}, "10.1000 / abc"),
    ("markup", {"answer": r"Eat.\n\nRest."}, r"\n"),
    ("markup", {"answer": "\x1b[32mEat."}, r"\x1b["),
    ("markup", {"answer": "Donâ€™t fast."}, "â€™"),
    ("markup", {"answer": json.dumps({"final": "Eat."})}, '{"final":'),
    ("unused_columns", {"answer": "Eat.", "trace": {"steps": 3}}, "trace"),
]


@pytest.mark.parametrize(("kind", "row", "found"), DOUBTFUL)
def test_a_doubt_names_its_question_and_what_was_found(kind, row, found):
    (doubt,) = doubts({"answer": "Rest."}, row)
    assert (doubt.kind, doubt.questions) == (kind, ("2",))
    assert found in doubt.fact
    assert doubt.remedy in command("preview", "a.jsonl").stdout


@pytest.mark.parametrize(
    ("kind", "row", "mended"),
    [
        ("unread_sources", {"answer": "Eat [1].", "docs": PAPERS}, {"sources": PAPERS}),
        ("dangling_markers", {"answer": "Eat [1]."}, {"sources": None}),
        ("unread_identifiers", {"answer": "Eat (PubMed no. 90000001)."}, {"sources": None}),
        ("markup", {"answer": r"Eat.\n\nRest."}, {"answer": "Eat.\n\nRest."}),
        ("markup", {"answer": json.dumps({"final": "Eat."})}, {"answer": "Eat."}),
    ],
)
def test_a_misreading_of_the_whole_file_stops_a_run_until_it_is_mended(kind, row, mended):
    worst = doubts(*[row] * 3)[0]
    assert (worst.kind, worst.severity) == (kind, "serious")
    with pytest.raises(InputError, match=re.escape(worst.remedy)):
        saved_answers("a.jsonl")
    saved_answers(answers(*[row | mended] * 3))


def test_one_answer_with_a_link_does_not_excuse_a_missing_column_of_sources():
    (worst,) = doubts(*[{"answer": "Eat [1]."}] * 3, {"answer": "See https://a.test/eat."})
    assert (worst.kind, worst.severity) == ("dangling_markers", "serious")


def test_faults_of_single_answers_stop_no_run():
    faulty = [row for kind, row, _ in DOUBTFUL if kind != "unread_sources"]
    assert {note.severity for note in doubts(*faulty)} == {"caution"}
    saved_answers("a.jsonl")


def test_a_rubric_beside_the_answers_is_not_taken_for_their_sources():
    row = {"answer": "Eat.", "rubric_items": [{"description": "Names NCT01234567"}]}
    assert [(d.kind, d.severity) for d in doubts(row)] == [("unused_columns", "caution")]


def test_doubts_come_worst_first():
    found = doubts(*(row for _, row, _ in reversed(DOUBTFUL)))
    assert [doubt.kind for doubt in found] == list(dict.fromkeys(kind for kind, *_ in DOUBTFUL))


@pytest.mark.parametrize(
    "row",
    [
        {"answer": LISTED, "topic": "diet", "seconds": 2, "expected_sources": PAPERS},
        {"answer": "Eat (PMID: 00000007, https://doi.org/10.1000%2FAbc)."},
        {"answer": "Eat.¹˒²", "sources": PAPERS},
        {"answer": "Eat (PMID 10, PMID 11).", "sources": PAPERS},
        {"answer": r"If $a \neq b$, type `\n`.<br>Take <5 mg."},
    ],
)
def test_an_ordinary_answer_raises_no_doubt(row):
    assert doubts(row) == ()


@needs_data
def test_a_json_encoded_cell_is_read_as_its_text():
    name = "answers_json_encoded.csv"
    expected = json.loads((DATA / "failing_inputs/expected.json").read_text())[name]["expected"]
    (system,) = preview(DATA / "failing_inputs" / name).systems
    assert system.examples[0].text == expected["text"]
    assert (system.identified_sources, system.doubts) == (expected["count"], ())


@needs_data
@pytest.mark.parametrize("kind", ["markers_count_from_zero", "quote_markers_double_the_sources"])
def test_a_products_markers_cite_the_right_papers(kind):
    cases = map(json.loads, (DATA / "failing_inputs/cases.jsonl").read_text().splitlines())
    case = next(case for case in cases if case["kind"] == kind)
    first_marker = 0 if kind == "markers_count_from_zero" else None
    ((_, answer),) = read_saved_answers(answers(case["input"]), None, first_marker).as_graded()
    got = {
        "count": len(answer.sources),
        "dangling": list(answer.dangling),
        "pmids": [source.pmid for source in answer.sources],
        "titles": [source.title for source in answer.sources],
    }
    assert {name: got[name] for name in case["expected"]} == case["expected"]


@needs_data
def test_published_answers_raise_no_doubt():
    file = DATA / "pancanbench/answers/gpt5_response.jsonl"
    assert read_saved_answers(file).notes() == []
