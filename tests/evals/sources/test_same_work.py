"""Whether two sources are the same work."""

import pytest

from clinical_evals.sources.same_work import WorkList, merge_sources, same_work
from clinical_evals.sources.source import Citation, Source

TITLE = "Aspirin for stroke prevention in older adults"
OTHER = "Yoga improves the sleep of nurses on night shifts"
NCT = "NCT01234567"


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ({"pmid": "7", "doi": "10.1000/a"}, {"url": "https://pubmed.ncbi.nlm.nih.gov/7/"}, True),
        ({"url": "http://www.example.org/a/"}, {"url": "https://example.org/a"}, True),
        ({"title": TITLE}, {"title": TITLE.upper(), "pmid": "7"}, True),
        ({"title": "Our Guideline."}, {"title": "our guideline", "pmid": "7"}, True),
        ({"nct": NCT}, {"nct": NCT, "title": TITLE}, True),
        ({"text": "It helped."}, {"text": "It helped."}, True),
        ({"text": "It helped."}, {"text": "It hurt."}, False),
        ({"title": TITLE, "pmid": "7"}, {"title": TITLE, "pmid": "8"}, False),
        ({"title": TITLE, "pmid": "7"}, {"title": OTHER, "pmid": "7"}, False),
        ({"pmid": "7", "doi": "10.1000/a"}, {"pmid": "7", "doi": "10.1000/b"}, False),
        ({"nct": NCT, "pmid": "7"}, {"nct": NCT, "pmid": "8"}, False),
        ({"nct": NCT, "title": "First results"}, {"nct": NCT, "title": "Late results"}, False),
        (
            {"url": "https://a.test", "title": "Gout"},
            {"url": "https://a.test", "title": "Flu"},
            False,
        ),
        ({"title": "?"}, {"title": "!"}, False),
    ],
)
def test_sources_are_one_work_by_any_name_unless_something_conflicts(one, other, is_same):
    one, other = Source(**one), Source(**other)
    assert same_work(one, other) is same_work(other, one) is is_same
    assert len(merge_sources([one, other])) == (1 if is_same else 2)


def test_a_verified_source_is_also_known_by_its_records_identifiers():
    cited = Citation(doi="10.1000/a", real_identifiers=("pmid:7", "doi:10.1000/a"))
    assert same_work(cited.model_copy(update={"status": "verified"}), Source(pmid="7"))
    assert not same_work(cited.model_copy(update={"status": "mismatched"}), Source(pmid="7"))


def test_a_work_keeps_its_place_and_gains_fields_and_passages():
    works = WorkList([Source(pmid="7", text="One."), Source(pmid="8"), Source(pmid="7")])
    assert works.add(Source(pmid="7", title=TITLE, text="Two.")) == 0
    assert works.find(Source(title=TITLE)) == 0
    assert works.add(Source(pmid="9")) == 3
    assert works.sources[0] == Source(pmid="7", title=TITLE, text="One.\nTwo.")
