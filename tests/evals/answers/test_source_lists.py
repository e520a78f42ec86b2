"""The objects in which products and vector stores list their sources, all model-written."""

import pytest

from clinical_evals.answers.source_lists import listed_sources

URL = "https://a.test/hip"


@pytest.mark.parametrize("field", ["id", "index", "citation_id"])
@pytest.mark.parametrize(
    ("ids", "answer", "pmids"),
    [
        ([2, 1], "Walk [1].", ["22", "11"]),
        ([2, 4], "Walk [2]. Eat [4].", [None, "11", None, "22"]),
        (["3", "1"], "Walk [3].", ["22", None, "11"]),
        ([57, 1], "Walk [1].", ["11", "22"]),
        ([57, 3], "Walk [1]. Eat [3].", ["11", "22"]),
        ([0, 1], "Walk [1].", ["11", "22"]),
        ([3, 3], "Walk [3].", ["11", "22"]),
        ([2, 1], "Walk.", ["11", "22"]),
    ],
)
def test_ids_are_numbers_only_where_the_markers_show_it(field, ids, answer, pmids):
    listed = [{field: id, "pmid": pmid} for id, pmid in zip(ids, (11, 22), strict=True)]
    assert [source.pmid for source in listed_sources("", listed, answer=answer)] == pmids


@pytest.mark.parametrize(
    "entry",
    [
        {"id": 7, "payload": {"title": "Hips", "url": URL, "text": "Walk."}},
        {"text": "Walk.", "document_metadata": {"title": "Hips", "url": URL}},
        {"chunk_text": "Walk.", "doc_title": "Hips", "url": URL},
        {"title": "Hips", "content": {"text": "Walk."}, "location": {"s3Location": {"uri": URL}}},
        {"title": "Hips", "content": {"text": "Walk."}, "location": {"webLocation": {"url": URL}}},
    ],
)
def test_a_stores_result_keeps_its_title_address_and_text(entry):
    (source,) = listed_sources("", [entry])
    assert (source.title, source.url, source.text) == ("Hips", URL, "Walk.")
