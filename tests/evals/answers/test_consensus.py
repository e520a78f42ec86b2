import pytest

from clinical_evals.answers.answer import read_answer
from clinical_evals.answers.statements import statements

LINK = "(https://consensus.app/papers/walking-ng/0a1b/)"
LIST = """
## References
`1.` Ng A. Walking after surgery. doi:10.1000/a
> [1.1] As before [2]. (Body)
`2.` Li B. Resting after surgery. doi:10.1000/b"""


@pytest.mark.parametrize("marker", [f"[[1.1]]{LINK}", f"[1.1]{LINK}", f"[[1]]{LINK}", "[1.1]"])
def test_a_marker_for_an_excerpt_cites_its_paper_and_so_does_the_excerpt(marker):
    answer = read_answer(f"Walk {marker}.{LIST}")
    assert [source.doi for source in answer.sources] == ["10.1000/a"]
    assert [(s.text, s.sources, s.marked) for s in statements(answer)] == [
        (f"Walk {marker}.", (1,), True),
        ("As before [2]. (Body)", (1,), True),
    ]


@pytest.mark.parametrize("other", [f"[[3.1]]{LINK}", "an odds ratio [1.4]"])
def test_what_names_no_listed_excerpt_cites_no_entry(other):
    answer = read_answer(f"Walk {other}. Rest [2].{LIST}")
    assert [entry.doi for entry in answer.uncited] == ["10.1000/a"]


def test_an_excerpt_above_the_list_is_prose():
    assert "7" in [source.pmid for source in read_answer(f"> [1.2] See PMID 7.{LIST}").sources]
