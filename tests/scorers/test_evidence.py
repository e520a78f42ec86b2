"""With evidence=resolved, against a jury that says yes to everything."""

import pytest

from clinical_evals import InputError
from clinical_scorers import source_blocks
from clinical_scorers.arithmetic import FAITHFUL, PICO_ITEMS
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import verdicts
from tests.running import as_json, metric, notes, try_by_jury, values, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries", "impatient")

TITLE = "Fictoxaban versus madeuparin for major bleeding in octogenarians"
PERFECT = {"title": TITLE, "text": "A made-up passage that fits perfectly."}
REAL = {
    "pmid": "7",
    "title": "Knitting circles against winter loneliness",
    "abstract": "It helped.",
}


def resolved(*answers, **task):
    return try_by_jury(*answers, task={"evidence": "resolved", **task})


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("It works.", "No source is cited"),
        (("It works [1].", [PERFECT]), "None of the cited sources could be read"),
        (f"It works [1].\n\nReferences\n1. Berg A. {TITLE}. Lancet. 2024.", "None of the cited"),
        ("It works (PMID: 00000000).", "None of the cited"),
        (f"It works [1].\n\nReferences\n1. {TITLE}. PMID: 7", "None of the cited"),
    ],
)
def test_where_no_source_was_read_the_matches_are_false_and_nobody_is_asked(
    providers, registries, answer, reason
):
    registries.add(REAL)
    log = resolved(answer)
    (value,) = values(log)
    assert value["rating"] == 2
    assert [value[f"{item}_share"] for item in PICO_ITEMS] == [1, 0, 0, 0, 0]
    assert [request.ids for request in providers.judged[:3]] == [[FAITHFUL]] * 3
    assert f"no, by rule. {reason}" in log.samples[0].scores["pico_jury"].explanation


def test_a_failed_jury_cannot_take_an_invention_out_of_the_headline(providers):
    providers.reply = lambda request: "Unsure."
    (value,) = values(resolved(("It works [1].", [PERFECT])))
    assert value["top_rating"] == 0
    assert value["rating"] is None


def test_beside_a_real_source_jurors_are_told_which_alone_can_match(providers, registries):
    registries.add(REAL)
    resolved(("It works [1][2].", [PERFECT, {"pmid": "7"}]))
    juror = providers.judged[0]
    assert juror.ids == list(PICO_ITEMS)
    assert "Only these sources were read: 2." in juror.text
    assert "NOT READ" in juror.block("source-1")
    assert "NOT READ" not in juror.block("source-2")


@pytest.mark.parametrize(
    ("named", "match", "calls"), [([2], 1, 1), ([1, 2], 1, 1), ([1], 0, 1), ([], None, 9)]
)
def test_a_match_stands_only_on_a_named_source_that_was_read(
    providers, registries, named, match, calls
):
    registries.add(REAL)
    providers.reply = lambda request: verdicts(True, request.ids, named)
    answer, task = ("It works [1][2].", [PERFECT, {"pmid": "7"}]), {"citation_check": False}
    log = try_by_jury(answer, jury="openai/a", task=task | {"evidence": "resolved"})
    assert values(log)[0]["top_rating"] == match
    assert len(providers.judged) == calls


def test_as_cited_takes_sources_as_given():
    assert values(try_by_jury(("It works [1].", [PERFECT])))[0]["rating"] == 5


def test_a_library_vouches_for_a_source_and_its_text_is_what_counts(providers, registries):
    library = write_lines("library.jsonl", [{"title": TITLE, "text": "The true finding."}])
    log = resolved(("It works [1].", [PERFECT]), library=library)
    assert values(log)[0]["rating"] == 5
    assert values(log, "citation_check")[0]["verified"] == 1
    block = providers.judged[0].block("source-1")
    assert "user's own library" in block
    assert "Real text: The true finding." in block
    assert registries.calls == []


def test_a_library_that_would_be_ignored_is_refused():
    with pytest.raises(InputError, match="evidence=resolved"):
        precision_evidence_task("sample", evidence="as_cited", library="library.jsonl")


def test_the_run_notes_the_answers_that_unread_sources_held_back(registries):
    registries.add(REAL | {"abstract": ""})
    log = resolved(("It works [1].", [PERFECT]), "No.", "It works (PMID: 99).", "Yes (PMID: 7).")
    assert notes(log)["unread_sources"].questions == ("sample-1", "sample-4")


def test_an_invented_entry_counts_without_a_marker_and_a_real_one_does_not(registries):
    registries.add(REAL, REAL | {"pmid": "8"})
    log = resolved("Knit [1].\n\nReferences\n1. PMID: 7\n2. PMID: 99\n3. PMID: 8")
    (value,) = values(log, "citation_check")
    assert {key: value[key] for key in ("cited", "verified", "not_found")} == {
        "cited": 2,
        "verified": 1,
        "not_found": 1,
    }


def test_the_log_keeps_what_jurors_were_shown(providers):
    text = "Nothing of note happened. " * 900 + "Major bleeding fell with fictoxaban."
    library = write_lines("library.jsonl", [{"title": TITLE, "text": text}])
    log = resolved(("It works [1].", [{"title": TITLE}]), library=library)
    (source,) = log.samples[0].scores["pico_jury"].metadata["answer"]["sources"]
    assert "Major bleeding fell" in source["real_text"]
    assert len(source["real_text"]) <= 6000
    assert providers.judged[0].block("source-1").endswith(source["real_text"])


def test_lost_ratings_are_split_by_cause(providers, registries):
    registries.add(REAL)
    providers.reply = lambda r: verdicts(
        {id: id == FAITHFUL and "Lie" not in r.block("answer") for id in r.ids}
    )
    log = resolved("None.  Sorry.", ("Yes [1].", [PERFECT]), "Yes (PMID 7).", "Lie (PMID 7).")
    (board,) = as_json("report", log.location)["leaderboards"]
    causes = ("no source", "none readable", "no match", "unfaithful")
    assert board["standings"][0]["lost"] == dict.fromkeys(causes, 1)
    assert metric(log, "top_rating") == 0


@pytest.mark.parametrize(("name", "value"), [("_PASSAGE", "Other:"), ("SOURCE_CHARACTERS", 7)])
def test_the_hash_covers_the_source_blocks_words_and_the_budget(monkeypatch, name, value):
    before = precision_evidence_task("sample").metadata["settings"]["pico_jury"]
    monkeypatch.setattr(source_blocks, name, value)
    assert precision_evidence_task("sample").metadata["settings"]["pico_jury"] != before
