import pytest

from clinical_evals.answers.consensus import without_quote_markers

LINK = "(https://consensus.app/papers/walking-ng/0a1b/)"
LIST = "\n## References\n`1.` Ng A. Walking. doi:10.1000/a\n> [1.1] As before [31]. (Body)\n"
PLAIN_LIST = "\n## References\n1. Ng A. Walking. doi:10.1000/a\n\n"


@pytest.mark.parametrize("marker", [f"[[1.1]]{LINK}", f"[1.1]{LINK}", f"[[1]]{LINK}", "[1.1]"])
def test_a_marker_for_a_quote_cites_the_quotes_paper(marker):
    assert without_quote_markers(f"Walk {marker}.{LIST}") == f"Walk [1].{PLAIN_LIST}"


@pytest.mark.parametrize("other", [f"[[2.1]]{LINK}", "an odds ratio [1.4]"])
def test_what_names_no_listed_quote_is_left_alone(other):
    assert without_quote_markers(f"Walk {other}.{LIST}") == f"Walk {other}.{PLAIN_LIST}"


def test_a_quote_above_the_list_is_prose():
    assert without_quote_markers(f"> [1.2] See PMID 7.{LIST}") == f"> [1.2] See PMID 7.{PLAIN_LIST}"
