"""Whether a record is the work that a whole reference names. The samples are model-written."""

import statistics

import anyio
import pytest

from clinical_evals.answers.answer import read_answer
from clinical_evals.lookup.resolve import resolve
from clinical_evals.sources.source import Citation
from stand_ins.references import TITLED, UNTITLED, accused, swapped, trial_papers
from stand_ins.server import Http
from tests.needs import needs_data

pytestmark = pytest.mark.usefixtures("registries", "impatient")

TITLE = "Aspirin for stroke prevention in older adults"
PAPER = {
    "pmid": "7",
    "doi": "10.1000/a",
    "title": TITLE,
    "abstract": "It helped.",
    "year": 2018,
    "authors": ["Ng A", "de la Cruz M", "Müller K"],
    "journal": "European Heart Journal",
}
WHOLE_REFERENCES = [
    f"Ng A, de la Cruz M, et al. {TITLE}. Eur Heart J. 2018;39(2):1999-2008.",
    f"Ng, A., & Mueller, K. (2018). {TITLE}. *European Heart Journal*, 39, 1-9.",
    f"Ng A, Müller K (2019) {TITLE}. Eur Heart J 39:1-9",
    f"Ng A, Müller K: {TITLE}. Eur Heart J 2018, 39:1-9.",
    f"A. Ng and M. de la Cruz. {TITLE}. European Heart Journal, 2018.",
    f'A. Ng and K. Müller, "{TITLE}," Eur. Heart J., vol. 39, no. 2, 2018.',
    f"Anna Ng and Maria de la Cruz, {TITLE}, European Heart Journal, 2018",
    f"(ng2018aspirin pages 1-2): Anna Ng, Maria Cruz, and Karl Muller. {TITLE}. Unknown journal.",
    f"**Ng A *et al.* (2018).** *{TITLE.title()}*. **Eur Heart J.** (A trial in 2,000 people.)",
    f'<span id="ref-ng"></span>{TITLE}. Eur Heart J. 2018. Ng A, Müller K.RCT',
    f"{TITLE} - PubMed, accessed March 3, 2026",
    f"ASPREE-2 Trial: {TITLE}. Eur Heart J.",
]


def look_up(**cited):
    return anyio.run(resolve, [Citation(**cited)])[0]


@pytest.mark.parametrize("pmid", ["7", None])
@pytest.mark.parametrize("reference", WHOLE_REFERENCES)
def test_a_right_reference_fits_whatever_was_taken_for_its_title(registries, reference, pmid):
    registries.add(PAPER)
    found = look_up(reference=reference, title=reference[:24].rpartition(" ")[0], pmid=pmid)
    assert found.status == "verified"
    assert found.real_text == "It helped."


@pytest.mark.parametrize(("pmid", "status"), [("7", "mismatched"), (None, "unverified")])
@pytest.mark.parametrize("reference", WHOLE_REFERENCES)
def test_an_invented_title_fits_in_no_style(registries, reference, pmid, status):
    registries.add(PAPER)
    invented = "Yoga improves the sleep of nurses on night shifts"
    reference = reference.replace(TITLE, invented).replace(TITLE.title(), invented.title())
    assert look_up(reference=reference, pmid=pmid).status == status


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ("[PubMed](https://pubmed.ncbi.nlm.nih.gov/7/)", "verified"),
        ("Ng A et al., NEJM. PMID: 7. Note: excluded people with kidney failure.", "verified"),
        ("Australian Geriatrics Research Group. Aspirin for stroke. 2018. PMID: 7", "verified"),
        ("American Society of Geriatric Cardiology, 2018. PMID: 7", "verified"),
        ("Checking your browser before accessing - reCAPTCHA. PMID: 7", "verified"),
        ("Ng A, et al. Vitamin D and sleep among night nurses. 2018. PMID: 7", "mismatched"),
        ("ASPREE trial. PMID: 7", "verified"),
        ("Aspirin for stroke prevention. doi:10.1000/A..", "verified"),
        ("https://publisher.test/doi/10.1000/a/12345", "verified"),
        (f"Ng A. {TITLE}. BMJ. 2018.", "verified"),
        (f"Ng A. {TITLE}. BMJ. 2003.", "unverified"),
        (f"Rahman B. {TITLE}. BMJ. 2018.", "unverified"),
        (f"Bilal Rahman and Nora Okafor. {TITLE}. 2018.", "unverified"),
        (f"Ng A. {TITLE.replace('Aspirin', 'Warfarin')}. BMJ. 2018.", "unverified"),
        ("Ng A. Yoga improves sleep among night nurses. PMID: 7", "mismatched"),
    ],
)
def test_a_reference_is_held_against_the_real_work(registries, entry, status):
    registries.add(PAPER)
    sources = read_answer(f"It works [1].\n\nReferences\n1. {entry}").sources
    assert anyio.run(resolve, sources)[0].status == status


@pytest.mark.parametrize(
    ("real", "cited", "status"),
    [
        ("β-blockers in oedema of tumours", "Beta blockers in edema of tumors", "verified"),
        (
            "Drugs against H. pylori vs. placebo",
            "Drugs against H. pylori versus placebo",
            "verified",
        ),
        ('The "watch and wait" policy tested', 'The "watch and wait" policy tested', "verified"),
        (f"{TITLE} (ASPREE): a trial", TITLE, "verified"),
        (f"{TITLE} (ASPREE)", f"{TITLE} (ASPREE-2)", "unverified"),
        (f"{TITLE}. Part I: bleeding risk", f"{TITLE}. Part II: dementia risk", "unverified"),
        (
            "Surgery in non-small cell lung cancer",
            "Surgery in small cell lung cancer",
            "unverified",
        ),
        ("Pancreatic cancer", "Pancreatic cancer", "verified"),
    ],
)
def test_a_title_may_be_spelled_otherwise_but_may_not_differ(registries, real, cited, status):
    registries.works.append({"DOI": "10.1000/b", "title": [real], "author": [{"family": "Ng"}]})
    assert look_up(reference=f"Ng A. {cited}. Lancet. 2018.").status == status


@pytest.mark.parametrize(
    "label",
    ["The French cooperative group study", "Ng and colleagues' practice-changing French trial"],
)
def test_link_text_that_describes_a_paper_is_not_taken_for_its_title(registries, label):
    registries.add(PAPER)
    sources = read_answer(f"See [{label}](https://pubmed.ncbi.nlm.nih.gov/7/).").sources
    assert anyio.run(resolve, sources)[0].status == "verified"


def test_a_crawlers_title_is_no_claim(registries):
    registries.add(PAPER)
    assert look_up(pmid="7", link_title="Downloaded by guest from the archive").status == "verified"


def test_of_works_with_one_title_the_named_authors_is_taken(registries):
    letter = PAPER | {"pmid": "6", "abstract": ""}
    registries.add(letter, PAPER, PAPER | {"pmid": "8", "abstract": "No.", "authors": ["Rahman B"]})
    assert look_up(reference=f"Rahman B. {TITLE}. 2018.").real_text == "No."
    assert look_up(reference=f"Ng A. {TITLE}. 2018.").real_text == "It helped."
    assert look_up(title=TITLE).status == "unverified"


def test_crossref_gets_the_whole_reference_and_every_hit_is_checked(registries):
    hits = [
        {"DOI": f"10.1000/{name}", "title": [TITLE], "author": [{"family": name}], "abstract": name}
        for name in ("Smith", "Ng")
    ]
    reply = Http(200, {"message": {"items": hits}})
    registries.override = lambda call: reply if call.service == "crossref" else None
    assert look_up(reference=WHOLE_REFERENCES[0]).real_text == "Ng"
    (search,) = [call for call in registries.calls if call.service == "crossref"]
    assert search.params["query.bibliographic"] == WHOLE_REFERENCES[0]


def test_a_journals_own_record_does_not_vouch_for_an_invented_paper_in_it(registries):
    registries.works.append({"DOI": "10.1000/j", "title": ["Journal of Clinical Oncology"]})
    reference = "Ng A. Yoga shrinks tumours in nurses. Journal of Clinical Oncology. 2018."
    assert look_up(reference=reference).status == "unverified"


@pytest.mark.parametrize(
    "reference",
    [
        f"Ng A. {TITLE} [Internet]. Eur Heart J. 2018 [cited 2024 Jan 5];39:1.",
        f"Ng A, Müller K.{TITLE}[J].Eur Heart J,2018,39(2):1-9.",
    ],
)
def test_a_styles_own_signs_do_not_spoil_the_search(registries, reference):
    registries.add(PAPER)
    assert look_up(reference=reference).status == "verified"


TRANSLATIONS = [
    "Aspirina para prevenir el ictus en personas mayores: un ensayo aleatorizado",
    "Acetylsalicylsäure zur Vorbeugung von Schlaganfällen bei älteren Menschen",
    "L'aspirine pour éviter les accidents vasculaires cérébraux chez les personnes âgées",
    "Yaşlı yetişkinlerde inmenin önlenmesi için asetilsalisilik asit",
    "阿司匹林用于老年人卒中预防的随机对照试验",
    "Аспирин для профилактики инсульта у пожилых людей",
]


@pytest.mark.parametrize("title", TRANSLATIONS)
@pytest.mark.parametrize(
    ("authors", "status"), [("Ng A, Müller K", "verified"), ("Okafor N, Berg P", "mismatched")]
)
def test_a_translated_title_passes_only_with_the_right_authors(registries, title, authors, status):
    registries.add(PAPER)
    assert look_up(reference=f"{authors}. {title}. Eur Heart J. 2018.", pmid="7").status == status


@pytest.mark.parametrize("title", TRANSLATIONS)
def test_a_translated_title_with_no_authors_is_not_accused(registries, title):
    registries.add(PAPER)
    assert look_up(reference=f"{title}. PMID 7", pmid="7").status == "verified"


def test_authors_and_year_after_a_translated_title_are_no_date_of_access(registries):
    registries.add(PAPER)
    reference = f"{TRANSLATIONS[1]}. Ng A, Müller K, 2018. PMID: 7"
    assert look_up(reference=reference, pmid="7").status == "verified"


def test_retrieved_from_may_be_part_of_a_title(registries):
    title = "Quality of oocytes retrieved from older donors"
    registries.add(PAPER | {"title": title})
    (source,) = read_answer(f"Yes [1].\n\n[1] Ng A. {title}. 2018. Retrieved from PubMed").sources
    assert source.title == title
    assert look_up(reference=source.reference).status == "verified"


def test_a_title_translated_into_english_passes_too(registries):
    registries.add(PAPER | {"title": TRANSLATIONS[1]})
    assert look_up(reference=f"Ng A. {TITLE}. 2018.", pmid="7").status == "verified"
    assert look_up(reference=f"Ng A. {TITLE}. 2003.", pmid="7").status == "mismatched"


@pytest.mark.parametrize(
    "accessed",
    [
        "acessado em março 3, 2026, ",
        "fecha de acceso: marzo 3, 2026, ",
        "Zugriff am März 3, 2026, ",
        "truy cập vào tháng 3 3, 2026, ",
    ],
)
@pytest.mark.parametrize(
    ("title", "status"),
    [("pubmed.ncbi.nlm.nih.gov", "verified"), ("Yoga improves sleep in nurses", "mismatched")],
)
def test_a_date_of_access_is_no_title_in_any_language(registries, accessed, title, status):
    registries.add(PAPER)
    reference = f"{title}, {accessed}https://pubmed.ncbi.nlm.nih.gov/7/"
    assert look_up(reference=reference, pmid="7").status == status


def statuses(text):
    return [source.status for source in anyio.run(resolve, read_answer(text).sources)]


@pytest.mark.parametrize(
    "entry",
    [
        "Ng et al. 2018 — large trial showing fewer vascular events with tablets. PMID 7",
        "Ng et al. (2018). PMID 7 — Large trial showing fewer vascular events with tablets",
        "PMID 7: showed fewer vascular events with daily tablets",
        "Ng A, et al. Proc Natl Acad Sci U S A. 2018;1:2. PMID 7",
        "Ng A. Epub ahead of print. Erratum in Lancet Global Health. PMID 7",
        "Ng A. 老年人ASA预防中风. Аспирин для профилактики инсульта у пожилых людей. PMID 7",
        "Okafor N, Berg P. Eur Heart J. 2018. PMID 7",
        "Müller et al., 2003. PMID 7",
    ],
)
def test_remarks_journals_translations_and_one_slip_are_no_other_work(registries, entry):
    registries.add(PAPER)
    assert statuses(f"It works [1].\n\nReferences\n1. {entry}") == ["verified"]


@pytest.mark.parametrize(
    "title",
    [
        "Just a moment...",
        "One moment, please...",
        "Human Verification Required Before Continuing",
        "Checking your browser before accessing pubmed.ncbi.nlm.nih.gov",
        "Radware Bot Manager Captcha",
        "Making sure you're not a bot!",
        "Sign in to your account to continue reading",
        "Your access has been temporarily blocked | Acme Medical Publishing House",
        "ERROR: The request could not be satisfied",
        "Microsoft Word - manuscript final version.docx",
    ],
)
@pytest.mark.parametrize("form", ["1. [{title}]({link})", '[1]: {link} "{title}"'])
def test_no_wall_makes_a_real_paper_mismatched(registries, title, form):
    registries.add(PAPER)
    entry = form.format(title=title, link="https://pubmed.ncbi.nlm.nih.gov/7/")
    assert statuses(f"It works [1].\n\nReferences\n{entry}") == ["verified"]


INVENTED = "Yoga improves the sleep of nurses on night shifts"


@pytest.mark.parametrize(
    "cited",
    [
        f"[1] {INVENTED.upper()}. PMID 7",
        f"[1] {INVENTED.lower()}. PMID 7",
        f"[1] Access denied: {INVENTED}. PMID 7",
        f"[1] Just a moment. {INVENTED}. PMID 7",
        f"[1] Okafor N, Berg P, Lund C. PMID 7. {INVENTED}. Lancet 2018",
        "[1] Okafor N, Berg P. Lancet. 2024;1:2. PMID 7",
        "[1] {}. PMID 7".format("\u200b".join(INVENTED)),
        "[1] {}. PMID 7".format(INVENTED.translate(str.maketrans("oei", "\u043e\u0435\u0456"))),
        f"[{INVENTED}, PMID 7](https://pubmed.gov/7)",
        f'<a href="https://pubmed.gov/7">{INVENTED}</a>',
        f"Key studies\n- Ng A. {INVENTED}. Lancet. 2018;1:2. PMID 7",
    ],
)
def test_a_swap_is_caught_in_odd_forms_too(registries, cited):
    registries.add(PAPER)
    assert statuses(f"It works.\n\n{cited}") == ["mismatched"]


@pytest.mark.parametrize(
    ("invention", "status"),
    [
        ("; PMID 99999999", "not_found"),
        ("\n2. [PMID 99999999](https://pubmed.gov/7)", "not_found"),
        ("\n2. PMID: 7XXXXXXX", "not_found"),
        ("\n2. PMID 9999999999999999", "not_found"),
        ("\n2. NCT0999999", "not_found"),
        ("\n2. Okafor N. Yoga cures gout. PMID 7", "mismatched"),
        (f"\n2. No evidence of harm: {INVENTED}. Lancet. 2024;1:2.", "unverified"),
    ],
)
def test_an_invention_beside_a_real_paper_stays_in_the_count(registries, invention, status):
    registries.add(PAPER)
    text = f"It works.\n\nReferences\n1. Ng A. {TITLE}. PMID 7{invention}"
    assert statuses(text) == ["verified", status]


@needs_data
@pytest.mark.slow
def test_right_references_are_not_accused_and_swapped_ones_are_caught(registries):
    papers = trial_papers()
    registries.add(*papers)
    for style in (TITLED | UNTITLED).values():
        assert accused(style, [(paper, paper) for paper in papers]) < 0.01
    assert statistics.fmean(accused(style, swapped(papers)) for style in TITLED.values()) > 0.95
