"""A record's markup becomes text that says the same."""

import anyio
import pytest

from clinical_evals.lookup.pubmed import pubmed, pubmed_articles
from clinical_evals.lookup.resolve import resolve
from clinical_evals.sources.source import Citation

PAPER = {"pmid": "7", "pmcid": "PMC70", "title": "Aspirin", "abstract": "It helped."}
SCRIPTS = [
    ("50 x 10<sup>9</sup>/L", "50 x 10^9/L"),
    ("p = 2 × 10<sup>−<i>8</i></sup>", "p = 2 × 10^−8"),
    ("HbA<sub>1c</sub> and log<sub>10</sub> 5", "HbA_1c and log_10 5"),
    ("2<sup>n + 1</sup>", "2^(n + 1)"),
    ("the 3<sup>rd</sup> dose of <i>Drug</i><sup>®</sup>", "the 3rd dose of Drug®"),
]


def look_up(**cited):
    return anyio.run(resolve, [Citation(**cited)])[0]


def abstract(markup):
    xml = f"""<PubmedArticleSet xmlns:mml="mathml"><PubmedArticle><MedlineCitation><PMID>1</PMID>
        <Article><ArticleTitle>A</ArticleTitle><Abstract><AbstractText>{markup}</AbstractText>
        </Abstract></Article></MedlineCitation></PubmedArticle></PubmedArticleSet>"""
    return pubmed_articles(xml.encode())["1"].text


@pytest.mark.parametrize(("markup", "text"), SCRIPTS)
def test_superscripts_and_subscripts_survive_in_every_registry(registries, impatient, markup, text):
    registries.add(PAPER | {"body": f"<p>{markup}</p>"})
    jats = markup.replace("<su", "<jats:su").replace("</su", "</jats:su")
    registries.works.append({"DOI": "10.1000/b", "title": [markup], "abstract": jats})
    assert abstract(markup) == text
    assert look_up(pmid="7").full_text == text
    assert look_up(doi="10.1000/b").real_title == text
    assert look_up(doi="10.1000/b").real_text == text


def test_a_power_in_mathml_survives():
    power = "<mml:msup><mml:mn>10</mml:mn><mml:mn>9</mml:mn></mml:msup>"
    assert abstract(f"<mml:math>{power}</mml:math>/L") == "10^9/L"


def test_full_text_has_a_line_for_each_heading_paragraph_and_row(registries, impatient):
    table = (
        "<table><tr><th>Arm</th><th>Deaths</th></tr><tr><td>A</td><td>1<break/>2</td></tr></table>"
    )
    wrapped = f"<table-wrap><label>Table 1</label>{table}</table-wrap>"
    body = f"<sec><title>Results</title><p>Few <b>died</b>\n (Table 1).{wrapped}</p></sec>"
    registries.add(PAPER | {"body": body})
    lines = look_up(pmid="7").full_text.splitlines()
    assert lines == ["Results", "Few died (Table 1).", "Table 1", "Arm | Deaths", "A | 1 2"]


def test_a_cell_that_spans_rows_labels_each_of_them(registries, impatient):
    rows = [
        '<td rowspan="3">Old</td><td rowspan="2">Stroke</td><td>1</td>',
        "<td>2</td>",
        "<td>Death</td><td>3</td>",
        '<td rowspan="1">Young</td><td>Stroke</td><td rowspan="all">4</td>',
    ]
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    registries.add(PAPER | {"body": f"<table><tbody>{body}</tbody></table>"})
    assert look_up(pmid="7").full_text.splitlines() == [
        "Old | Stroke | 1",
        "Old | Stroke | 2",
        "Old | Death | 3",
        "Young | Stroke | 4",
    ]


def test_half_an_emoji_from_a_registry_is_replaced(registries, impatient):
    registries.works.append({"DOI": "10.1000/b", "title": ["Joy \ud83d"]})
    assert '"Joy ?"' in look_up(doi="10.1000/b").model_dump_json()
    assert abstract("Joy &#xD83D; &#55357; &#x3B2;") == "Joy \ufffd \ufffd β"


def test_half_an_emoji_in_a_query_breaks_nothing(registries, impatient):
    found = look_up(title="Joy \ud83d among nurses on night shifts")
    assert '"unverified"' in found.model_dump_json()

    async def search():
        return await pubmed().search("aspirin \ud83d", 1)

    registries.add(PAPER)
    assert [work.pmid for work in anyio.run(search)] == ["7"]
