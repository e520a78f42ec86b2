import pytest

from clinical_evals import Source
from clinical_evals.answers.answer import read_answer
from clinical_evals.answers.attached import Attached

FIVE = [Source(pmid=n) for n in range(1, 6)]


def numbers(answer):
    return [source.number for source in answer.sources]


@pytest.mark.parametrize(
    "words",
    [
        "The score fell [5-2]",
        "The score fell [4, 5-2]",
        "The stay was 3 days [2-4]",
        "The median was 2.5 [1, 4]",
        "The stay was short, IQR [2-4]",
        "It doubled, 95% CI [1, 3]",
        "The score fell [0-3]",
        "It lies in [0, 1]",
        "It took long [13-18]",
    ],
)
def test_an_interval_cites_nothing(words):
    assert numbers(read_answer(f"{words} [5].", FIVE)) == [5]


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("It helps in type 2 diabetes [1-3].", [1, 2, 3]),
        ("It takes 14 days [2, 4].", [2, 4]),
        ("It helps [Source 4].", [4]),
        ("It lasted 2 years [1,2].", [1, 2]),
        ("It lasted 2 years [1-2].", [1, 2]),
        ("It fell by 2% [1, 3].", [1, 3]),
        ("The median was 2 years [1, 2].", [1, 2]),
        ("It helps [1]-[3].", [1, 2, 3]),
        ("It helps [2]–[4].", [2, 3, 4]),
        ("They agreed in AF², at 5 mg³.", [2, 3]),
        ("Watch the CO² and the SpO² [3].", [3]),
    ],
)
def test_numbers_that_cannot_be_an_interval_are_markers(text, cited):
    assert numbers(read_answer(text, FIVE)) == cited


@pytest.mark.parametrize("marker", ["[9]", "[0]", "[7, 8]", "[^note]", "【4:0†source】"])
def test_markers_that_all_dangle_earn_no_attached_source(marker):
    answer = read_answer(f"It is higher {marker}.", FIVE)
    assert answer.dangling and not answer.sources


def test_markers_that_all_dangle_leave_the_answers_own_list_uncited():
    answer = read_answer("It is higher [5].\n\nReferences\n1. PMID 1\n2. PMID 2")
    assert (len(answer.sources), len(answer.uncited), answer.dangling) == (0, 2, ("5",))


@pytest.mark.parametrize("marker", ["[0][2]", "[0, 2]", "[ID:0] [ID:2]", "##0$$ ##2$$"])
def test_markers_may_count_from_zero(marker):
    answer = read_answer(f"It helps {marker}.", Attached(dict(enumerate(FIVE))))
    assert [(s.number, s.pmid) for s in answer.sources] == [(0, "1"), (2, "3")]


@pytest.mark.parametrize("text", ["It is higher.⁵", "It is higher.<sup>5</sup>"])
def test_a_superscript_after_a_full_stop_can_dangle(text):
    answer = read_answer(text, [Source(pmid="11"), Source(pmid="22")])
    assert (answer.sources, answer.dangling) == ((), ("5",))
