"""Loading both benchmarks, from the Hub and from users' files."""

import csv
import hashlib
import json
import shutil
from pathlib import Path

import pytest

from clinical_evals import InputError
from clinical_scorers.arithmetic import PICO_ITEMS
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from precision_evidence_task.rubric import read_rubric
from stand_ins.hub import COMMIT, Hub
from stand_ins.public_data import DATA, HUB
from stand_ins.server import Http
from tests.needs import needs_data
from tests.running import write_rubric

pytestmark = pytest.mark.usefixtures("providers")

PROMPTS = {name: f'Judge {name}. Reply as {{"pass": true}}.' for name in PICO_ITEMS}
ABOVE = "Read the whole answer before you vote on anything."


def precision_folder(rubric=None, manifest=lambda hashes: {"rows": 5, "files": hashes}):
    folder = Path("bench")
    folder.mkdir()
    shutil.copy(SAMPLE / "questions.csv", folder)
    (folder / "rubric.json").write_text(json.dumps(rubric or PROMPTS))
    hashes = {f.name: hashlib.sha256(f.read_bytes()).hexdigest() for f in folder.iterdir()}
    (folder / "MANIFEST.json").write_text(json.dumps(manifest(hashes)))
    return folder


@needs_data
def test_the_hub_is_the_default_and_its_cached_copy_works_offline(hub_at, nowhere, caplog):
    with Hub(HUB) as hub:
        hub_at(hub.url)
        online = pancanbench_task().metadata["data"]
        with pytest.raises(InputError, match="has no revision 123"):
            pancanbench_task(revision="123")
    assert online["commit"] == COMMIT
    assert online["release"] == "3,130 items"
    assert online["questions"] == 282
    assert online["sha256"] == pancanbench_task(HUB).metadata["data"]["sha256"]
    hub_at(nowhere)  # the client may still hold a connection to the closed stand-in
    assert pancanbench_task().metadata["data"] == online
    assert f"cached copy of commit {COMMIT}" in caplog.text


def test_without_the_hub_or_a_cached_copy_the_way_out_is_named(hub_at, nowhere):
    hub_at(nowhere)
    with pytest.raises(InputError, match=r"no cached copy.*-T data="):
        pancanbench_task()


def test_precision_takes_one_commit_and_lends_its_rubric_to_own_questions(hub_at):
    with Hub(precision_folder()) as hub:
        hub_at(hub.url)
        data = precision_evidence_task().metadata["data"]
        assert data["commit"] == COMMIT
        assert data["release"] == "official rubric"
        assert data["notes"] == []
        assert all(COMMIT in path for path in hub.paths if "/resolve/" in path)
        Path("mine.csv").write_text("Question ID;Question\n1.0;Does it work?\n")
        own = precision_evidence_task("mine.csv")
    assert own.metadata["data"]["release"] == "own questions, official rubric"
    assert [item["text"] for item in own.dataset[0].metadata["rubric"]] == list(PROMPTS.values())


@needs_data
def test_the_references_subset_is_the_authors_list():
    with (DATA / "pancanbench/rubrics_asking_for_reference.csv").open(encoding="utf-8-sig") as file:
        listed = {int(row["Question_ID"]) for row in csv.DictReader(file)}
    assert {sample.id for sample in pancanbench_task(HUB, subset="references").dataset} == listed


def test_the_current_counts_name_the_release_only_on_the_hub(hub_at):
    Path("hub").mkdir()
    newer = Path(write_rubric(*[[1] * 13] * 255, *[[1] * 12] * 27))
    assert pancanbench_task(newer).metadata["data"]["release"] == "custom rubric"
    newer.rename("hub/rubrics_all_questions_final_version.json")
    with Hub(Path("hub")) as hub:
        hub_at(hub.url)
        assert pancanbench_task().metadata["data"]["release"] == "3,639 items"


def test_a_release_on_the_hub_that_we_do_not_know_is_still_public(hub_at):
    Path("hub").mkdir()
    assert pancanbench_task(write_rubric([1])).dataset[0].metadata["privacy"] == "own"
    Path(write_rubric([1])).rename("hub/rubrics_all_questions_final_version.json")
    with Hub(Path("hub")) as hub:
        hub_at(hub.url)
        assert pancanbench_task().dataset[0].metadata["privacy"] == "public"


@pytest.mark.parametrize(("status", "refused"), [(401, "/api/"), (403, "/resolve/")])
def test_a_refusal_by_the_hub_names_the_token(hub_at, status, refused):
    with Hub(precision_folder(), {refused: Http(status)}) as hub:
        hub_at(hub.url)
        with pytest.raises(InputError, match=f"HTTP {status}.*HF_TOKEN"):
            precision_evidence_task()


def test_the_authors_file_hash_proves_the_current_release(monkeypatch):
    newer = write_rubric(*[[1] * 13] * 255, *[[1] * 12] * 27)
    digest = hashlib.sha256(Path(newer).read_bytes()).hexdigest()
    monkeypatch.setattr("pancanbench_task.dataset.CURRENT_FILE_SHA256", digest)
    data = pancanbench_task(newer).metadata["data"]
    assert (data["release"], data["notes"]) == ("3,639 items", [])


def test_the_preprints_counts_do_not_make_a_file_that_release():
    alike = write_rubric(*[[1] * 11] * 254, *[[1] * 12] * 28)
    assert pancanbench_task(alike).metadata["data"]["items"] == 3130
    assert pancanbench_task(alike).metadata["data"]["release"] == "custom rubric"


def test_a_rubrics_extra_columns_are_kept_outside_the_hash():
    Path("r.csv").write_text(
        "Question number,Question text,Item number,Description,Min points,Max points,Stage,By\n"
        "1,Question 1?,1,Says thing 1.,0,10,4.0,Bo\n1,Question 1?,2,Says thing 2.,-5,0,,Al\n"
    )
    labelled, plain = pancanbench_task("r.csv"), pancanbench_task(write_rubric([10, -5]))
    assert labelled.dataset[0].metadata["columns"] == {"stage": "4"}
    assert labelled.dataset[0].metadata["item_columns"] == {"1": {"by": "Bo"}, "2": {"by": "Al"}}
    assert labelled.metadata["data"]["sha256"] == plain.metadata["data"]["sha256"]


def test_a_question_files_extra_columns_are_kept_outside_the_hash():
    shutil.copy(SAMPLE / "rubric.json", ".")
    Path("a.csv").write_text(
        "question_id,question,Ward,Expected sources\n1,Does it work?,Renal,PMID 7\n"
    )
    Path("b.csv").write_text("question_id,question\n1,Does it work?\n")
    labelled, plain = precision_evidence_task("a.csv"), precision_evidence_task("b.csv")
    assert labelled.dataset[0].metadata["columns"] == {"ward": "Renal"}
    assert labelled.dataset[0].metadata["expected_sources"] == ["PMID 7"]
    assert "expected_sources" not in plain.dataset[0].metadata
    assert labelled.metadata["data"]["sha256"] == plain.metadata["data"]["sha256"]


def test_a_library_needs_the_citation_check():
    with pytest.raises(InputError, match="citation_check=true"):
        pancanbench_task("sample", library="papers.csv")


def test_a_rubric_may_be_a_spreadsheet_with_a_row_for_each_item():
    Path("r.csv").write_text(
        "Question number,Question text,Item number,Description,Min points,Max points\n"
        "Q1,Question 1?,1,Says thing 1.,0,10\n1,Question 1?,2.0,Says thing 2.,-5,0\n"
    )
    assert (
        pancanbench_task("r.csv").dataset[0] == pancanbench_task(write_rubric([10, -5])).dataset[0]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"min_points": -1}, "question 2, item 2: the points run from -1 to 5"),
        ({"max_points": "many"}, "question 2, item 2: max_points is 'many'"),
        ({"description": " "}, "question 2, item 2: description is empty"),
        ({"item_number": 1}, "question 2, item 1: another item has this number"),
        ({"max_points": 0}, "question 2: no item has points above 0"),
    ],
)
def test_a_bad_rubric_names_the_question_and_item(change, message):
    file = Path(write_rubric([5], [-5, 5]))
    content = json.loads(file.read_text())
    content["questions"][1]["rubric_items"][1] |= change
    file.write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        pancanbench_task(file)


@pytest.mark.parametrize(
    ("task", "option", "message"),
    [
        (pancanbench_task, {"grading": "all"}, "'item' or 'question'"),
        (pancanbench_task, {"subset": "refs"}, "'all' or 'references'"),
        (pancanbench_task, {"citations": "maybe"}, "true or false"),
        (pancanbench_task, {"subset": "references"}, "282 questions"),
        (precision_evidence_task, {"evidence": "none"}, "'resolved' or 'as_cited'"),
    ],
)
def test_an_unknown_option_value_lists_the_valid_ones(task, option, message):
    with pytest.raises(InputError, match=message):
        task("sample", **option)


def entries(key, **more):
    return [{key: name, "grader_prompt": prompt, **more} for name, prompt in PROMPTS.items()]


def rubric_of(tree):
    Path("rubric.json").write_text(json.dumps(tree))
    return read_rubric(Path("rubric.json"))


@pytest.mark.parametrize(
    "tree",
    [
        {"instructions": ABOVE, **PROMPTS},
        {"system_prompt": ABOVE, "items": entries("id", implied_by=PICO_ITEMS[1], weight=1)},
        {"v1": {"context": ABOVE, "rubric": {"criteria": entries("slug")}}, "order": PICO_ITEMS},
        {"grader": {"preamble": [ABOVE]}, "items": {e["key"]: e for e in entries("key")}},
        {"guidance": ABOVE, "prompts": PROMPTS},
    ],
)
def test_a_lone_prompt_and_lone_instructions_are_taken_as_they_stand_in_any_shape(tree):
    rubric = rubric_of(tree)
    assert {criterion.id: criterion.text for criterion in rubric.criteria} == PROMPTS
    assert rubric.instructions == ABOVE


def test_an_items_list_of_words_reaches_the_jurors_and_a_lone_word_is_named_as_unused():
    rubric = rubric_of({"items": entries("id", elements=["population", "outcome"], mode="strict")})
    assert rubric.criteria[0].text.endswith("elements: population\noutcome")
    assert [note.fact.rpartition(": ")[2] for note in rubric.notes] == ["mode."]


def test_jurors_get_all_the_prose_in_order_and_the_rest_is_named():
    more = {"false_if": "It errs.", "examples": [{"answer": "Take two.", "met": False}]}
    rubric = rubric_of(
        {
            "license": "Share it freely",
            "definitions": {"source": "A cited work.", "population": {"description": "The ill."}},
            "items": entries("id", **more),
            "citation_rules": ["Be fair.", "Be brief."],
            "badges": [{"requires": PICO_ITEMS[0], "criteria": "All is well."}],
        }
    )
    assert rubric.criteria[0].text.split("\n\n") == [
        f"grader_prompt: {PROMPTS[PICO_ITEMS[0]]}",
        *("false_if: It errs.", "examples.1.answer: Take two.", "examples.1.met: False"),
    ]
    assert rubric.instructions.split("\n\n") == [
        *("definitions.source: A cited work.", "definitions.population.description: The ill."),
        "citation_rules: Be fair.\nBe brief.",
    ]
    (note,) = rubric.notes
    assert note.kind == "unused_rubric_fields"
    assert "license, badges" in note.fact


def test_a_sections_description_and_shared_rules_reach_the_jurors():
    first, *matches = entries("id")
    rubric = rubric_of(
        {
            "description": "Our own file.",
            "single_source": "One study, never a review.",
            "sections": [{"items": [first]}, {"description": "Match on age.", "items": matches}],
            "rating_tiers": [{"when": {PICO_ITEMS[0]: True}, "meaning": "Give the gold badge."}],
        }
    )
    assert rubric.instructions.split("\n\n") == [
        "single_source: One study, never a review.",
        "description: Match on age.",
    ]
    assert "description, rating_tiers" in rubric.notes[0].fact


@needs_data
def test_each_public_shape_of_the_rubric_reaches_the_jurors():
    for line in (DATA / "failing_inputs/rubric_shapes.jsonl").read_text().splitlines():
        shape = json.loads(line)
        rubric = rubric_of(shape["rubric"])
        given = "\n".join([rubric.instructions, *(item.text for item in rubric.criteria)])
        assert all(words in given for words in shape["jurors_get"]), shape["kind"]
        assert not any(words in given for words in shape["never"]), shape["kind"]


def test_placeholders_point_to_their_blocks_and_unknown_ones_are_noted():
    prompt = "Q {question} A {{ answer }} S ${cited_sources} R {gold}"
    rubric = rubric_of(PROMPTS | {PICO_ITEMS[0]: prompt})
    assert rubric.criteria[0].text == (
        "Q (see the question block) A (see the answer block) "
        "S (see the source blocks, if any) R {gold}"
    )
    assert [note.kind for note in rubric.notes] == ["unfilled_placeholders"]


@pytest.mark.parametrize("tree", [dict(list(PROMPTS.items())[1:]), entries("id")[1:]])
def test_a_rubric_that_lacks_an_item_names_it(tree):
    with pytest.raises(InputError, match=r"for faithful_to_sources\."):
        rubric_of(tree)


@pytest.mark.parametrize("column", ["past_history", "patient"])
def test_a_patients_history_beside_a_question_is_not_dropped(column):
    shutil.copy(SAMPLE / "rubric.json", ".")
    Path("q.csv").write_text(f"question_id,question,{column}\n1,Which drug?,Stage 4 CKD\n")
    with pytest.raises(InputError, match=f"line 2, column {column}"):
        precision_evidence_task("q.csv")


@pytest.mark.parametrize(
    "manifest",
    [
        lambda hashes: {"row_count": 5, "sha256": hashes},
        lambda hashes: {"n_questions": 5, "files": {k: {"sha256": v} for k, v in hashes.items()}},
        lambda hashes: {"files": [{"path": k, "sha256": v, "rows": 5} for k, v in hashes.items()]},
    ],
)
def test_a_manifest_confirms_the_files_and_refuses_a_changed_one(manifest):
    folder = precision_folder(manifest=manifest)
    assert precision_evidence_task(folder).metadata["data"]["notes"] == []
    (folder / "questions.csv").write_text("question_id,question\n1,Changed?\n")
    with pytest.raises(InputError, match=r"questions\.csv does not have the SHA-256"):
        precision_evidence_task(folder)


def test_a_wrong_row_count_is_refused():
    with pytest.raises(InputError, match="lists 209 rows, but there are 5"):
        precision_evidence_task(precision_folder(manifest=lambda hashes: {"rows": 209}))


def test_a_manifest_of_unknown_shape_vouches_for_nothing():
    data = precision_evidence_task(precision_folder(manifest=lambda hashes: ["?"])).metadata["data"]
    assert (data["kind"], data["release"]) == ("own", "local rubric")
    assert [note["kind"] for note in data["notes"]] == ["unofficial_rubric"]


def test_the_samples_rubric_is_marked_unofficial_wherever_it_is_copied():
    shutil.copytree(SAMPLE, "copy")
    assert precision_evidence_task("copy").metadata["data"]["release"] == "unofficial rubric"


def test_points_may_have_a_decimal_comma_and_a_typeset_minus():
    header = "question_number;question_text;item_number;description;min_points;max_points"
    rows = f"{header}\n1;Why?;1;Says why.;0;2,5\n1;Why?;2;Lies.;−10;0\n"
    Path("rubric.csv").write_text(rows, encoding="utf-8")
    (sample,) = pancanbench_task("rubric.csv").dataset
    assert [item.points for item in sample.metadata["rubric"]] == [2.5, -10]
