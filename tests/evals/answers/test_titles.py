import pytest

from clinical_evals.answers.answer import read_answer

TITLE = "Aspirin for stroke prevention in older adults"
LINK = "https://pubmed.ncbi.nlm.nih.gov/9/"


def read(entry):
    (source,) = read_answer(f"It works [1].\n\nReferences\n1. {entry}").sources
    return source


@pytest.mark.parametrize(
    "authors",
    [
        "Ada Ng.",
        "Ada Ng and Bo van der Li.",
        "Ada Ng, Peter H.R. Green, Bo Li, and María José Ruiz-Díaz.",
        "Peter H. Van Dyke and Ada Ng.",
        "A. Ng and B. de la Cruz.",
        "A Ng, BC Li, and D O'Hara.",
        "Ng A, Li BC 3rd.",
        "Ng, A., & Li, B. C. (2018).",
        "Ng A et al,",
        "Ng A, Li BC:",
        "A. Ng, B.C. Li,",
        "Ng, Ada, and Bo Li.",
        "ASPREE Investigator Group.",
        "World Health Organization (2018).",
        "(ng2018aspirinfor pages 3-4): Ada Ng and Bo Li.",
        "**ng-2018-aspirin**: Ng A.",
    ],
)
def test_authors_are_not_the_title(authors):
    entry = f"{authors} {TITLE}. Stroke Notes, 29:511-521, Jan 2018."
    assert read(entry).title == TITLE
    assert read(entry).reference == entry


@pytest.mark.parametrize(
    "title",
    [
        "Eradicating H. pylori after two failed courses",
        "Aspirin vs. placebo in older adults",
        'Testing the "watch and wait policy of surgeons" in rectal cancer',
        "Does aspirin prevent strokes?",
        "Peptic Ulcer Disease",
    ],
)
def test_a_title_is_kept_whole(title):
    ended = title if title.endswith("?") else f"{title}."
    assert read(f"Ng AB. {ended} Lancet. 2018;1:2.").title == title


@pytest.mark.parametrize(
    "entry",
    [
        f'A. Ng and B. Li, "{TITLE}," Stroke Notes, vol. 2, 2018.',
        f'Ng, Ada, and Bo Li. "{TITLE}." Stroke Notes 3 (2018): 1-9.',
        f"Ng, A. (2018) ‘{TITLE}’, Stroke Notes, 2(3).",
        f'*Frontiers in Stroke*, 2018. "{TITLE}."',
        f'Ng A. {TITLE}. Lancet. 2018. Quote: "Strokes fell by a third."',
        f"{TITLE} - PubMed, accessed March 3, 2026, [{LINK}]({LINK})",
    ],
)
def test_the_title_is_found_among_quotes_journals_and_dates(entry):
    assert read(entry).title == TITLE


@pytest.mark.parametrize(
    "entry",
    [
        f"pubmed.ncbi.nlm.nih.gov, accessed March 3, 2026, {LINK}",
        f"nih.gov. Retrieved on 3 March 2026, from {LINK}",
        f"[cited 2026 Mar 3]. Available from: {LINK}",
        f"Ng et al., 2018, The Journal of Headache and Pain. {LINK}",
        f"Ada Ng, Bo Li, and Cy Wu. Gout. N Engl J Med. 2018;1:2. {LINK}",
        f"[pubmed.ncbi.nlm.nih.gov]({LINK})",
        f"Checking your browser - reCAPTCHA, accessed March 3, 2026, {LINK}",
        f"[Just a moment...]({LINK})",
    ],
)
def test_an_entry_that_gives_no_title_has_none(entry):
    assert read(entry).title is None
    assert read(entry).pmid == "9"
