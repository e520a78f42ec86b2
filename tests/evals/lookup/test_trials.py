"""A trial's registration as judges read it. The expected figures are those of the recording."""

import json

import anyio
import pytest

from clinical_evals.lookup import cache
from clinical_evals.lookup.resolve import resolve
from clinical_evals.lookup.work import Work
from clinical_evals.passages.choosing import excerpt
from clinical_evals.passages.paper import Paper
from clinical_evals.sources.source import Citation
from stand_ins.public_data import DATA
from tests.needs import needs_data

pytestmark = [needs_data, pytest.mark.usefixtures("impatient")]

ACTT = "NCT04280705"


@pytest.fixture(autouse=True)
def recorded(registries):
    folder = DATA / "services/ctgov"
    found = json.loads((folder / f"search_full_with_results_{ACTT}.json").read_bytes())
    registries.studies[ACTT] = found["studies"][0]
    registries.studies["NCT06382129"] = json.loads((folder / "study_NCT06382129.json").read_bytes())


def look_up(nct):
    title = "Remdesivir for the Treatment of Covid-19" if nct == ACTT else None
    return anyio.run(resolve, [Citation(nct=nct, title=title)])[0]


def test_a_trial_shows_its_population_and_arms_and_whether_it_has_results():
    found = look_up(ACTT)
    assert "Population: COVID-19" in found.real_text
    assert "Arm: Placebo" in found.real_text
    assert "Inclusion Criteria" in found.full_text
    assert "no posted results" not in found.real_text
    assert "no posted results" in look_up("NCT06382129").real_text


@pytest.mark.parametrize(
    ("statement", "in_one_line"),
    [
        ("Median time to recovery was 15 days on placebo", ["Placebo: 15 (13 to 18) in 521"]),
        ("In Asian patients the hazard ratio was 1.07", ["Asian", "1.07", "0.73 to 1.58"]),
        ("Asian patients' time to recovery", ["Asian", "12.0 (9.0 to 15.0) in 56", "in 79"]),
        ("Fewer had any serious adverse event: 131 against 163", ["163 of 516", "131 of 532"]),
        ("Deaths from any cause", ["Placebo: 77 of 521", "Remdesivir: 59 of 541"]),
        ("Remdesivir did not raise serious adverse events", ["163 of 516", "131 of 532"]),
        ("Fewer patients died on remdesivir", ["Placebo: 77 of 521", "Remdesivir: 59 of 541"]),
        ("It enrolled women in pregnancy", ["exclusion", "Pregnancy or breast feeding"]),
        ("Haemoglobin decreased", ["Haemoglobin", "62 of 516", "48 of 532"]),
    ],
)
def test_a_result_reaches_judges_with_its_subgroup_and_denominators(statement, in_one_line):
    found = look_up(ACTT)
    shown = excerpt(Paper(found.real_text, found.full_text), statement, "", 6000).splitlines()
    assert any(all(words in line for words in in_one_line) for line in shown)


def test_only_exclusions_are_labelled_as_such(registries):
    written = ["Inclusion and exclusion criteria:", "* Meets no exclusion criteria", "* Adults"]
    written += ["Key Exclusion Criteria:", "", "1. Surgery in the month before inclusion"]
    written += ["2. Gout. Or lupus", "Part B inclusion criteria:", "* Children"]
    protocol = registries.studies[ACTT]["protocolSection"]
    protocol["eligibilityModule"]["eligibilityCriteria"] = "\n".join(written)
    lines = look_up(ACTT).full_text.splitlines()
    assert [line.partition(": ")[2] for line in lines if line.startswith("Under exclusion")] == [
        "Surgery in the month before inclusion.",
        "Gout, Or lupus.",
    ]
    assert {"* Adults", "* Children"} <= set(lines)


def test_a_stray_heading_among_the_inclusions_labels_nothing():
    assert look_up(ACTT).full_text.count("Under exclusion") == 5


def test_a_record_that_was_cached_without_its_harms_is_fetched_again(registries):
    async def as_before():
        return Work(title="Remdesivir", text="Old.")

    anyio.run(cache.read_or_fetch, f"{registries.url}/trials trial {ACTT}", as_before)
    assert "163 of 516" in look_up(ACTT).real_text
