"""citation_check's verdicts on statements, which count only with real quotes."""

import json

import pytest

from clinical_evals.scoring.stored import scores_in
from clinical_scorers.citations import known_studies
from stand_ins.providers import agreeable, findings, verdicts
from tests.running import grade, metric, try_by_jury, values, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries")

RESULT = "Major bleeding occurred in 4.2% with fictoxaban and in 7.1% with madeuparin."
OTHER = "Knitting circles met weekly throughout the polar winter."
PASSAGE = "Fictoxaban abolished bleeding in every patient."
SOURCES = [
    {"title": "Fictoxaban versus madeuparin in the very old", "text": PASSAGE},
    {"title": "Knitting against loneliness in the far north"},
]


def library(text=RESULT):
    rows = zip(SOURCES, (text, OTHER), strict=True)
    return write_lines("library.jsonl", [{"title": s["title"], "text": text} for s, text in rows])


def checked(providers, answer, reply, text=RESULT):
    providers.reply = lambda request: reply(request) if request.statements else agreeable(request)
    return try_by_jury((answer, SOURCES), task={"evidence": "resolved", "library": library(text)})


def value(log):
    return values(log, "citation_check")[0]


def calls(providers):
    return [request for request in providers.judged if request.statements]


def saying(*decisions, quote=RESULT):
    """Each statement's kind and support, such as "finding full". None gives no verdict."""

    def reply(request):
        listed = [
            dict(zip(("kind", "support"), said.split(), strict=True), id=str(n), quotes=[quote])
            for n, said in enumerate(decisions, 1)
            if said
        ]
        return json.dumps({"verdicts": listed})

    return reply


@pytest.mark.parametrize(
    ("decisions", "confirmed", "contradicted"),
    [
        (["finding full", "claim partial"], 1, 0),
        (["finding partial", "other none"], 1, 0),
        (["finding full", "claim none"], 0, 0),
        (["finding full", "other contradicted"], 0, 1),
        (["claim full", "claim full"], 0, 0),
        (["finding full", None], None, None),
        (["finding contradicted", None], 0, 1),
    ],
)
def test_an_answer_is_confirmed_by_a_finding_and_support_for_every_claim(
    providers, decisions, confirmed, contradicted
):
    log = checked(providers, "It bled less [1]. It is safe in pregnancy.", saying(*decisions))
    assert value(log)["confirmed"] == value(log)["confirmed_top_rating"] == confirmed
    assert value(log)["contradicted"] == contradicted
    assert values(log)[0]["top_rating"] == 1


def test_an_invented_source_beside_a_real_one_confirms_nothing(providers):
    answer = "It bled less [1].\n\nReferences\n3. PMID: 99"
    found = value(checked(providers, answer, findings))
    assert (found["not_found"], found["confirmed"]) == (1, 0)


def test_a_retracted_source_bears_out_nothing_whatever_the_judge_says(providers, registries):
    registries.add({"pmid": "7", "title": "Fictoxaban", "abstract": RESULT, "retracted": True})
    reply = saying("finding full")
    providers.reply = lambda r: reply(r) if r.statements else agreeable(r)
    found = value(try_by_jury("It bled less (PMID 7).", task={"evidence": "resolved"}))
    assert (found["confirmed"], found["graded"]) == (0, 1)
    assert RESULT not in calls(providers)[0].text


@pytest.mark.parametrize(("quote", "confirmed"), [(OTHER, 1), (RESULT, None)])
def test_a_remark_on_an_unmarked_reference_is_held_against_that_work(
    providers, registries, quote, confirmed
):
    registries.add({"pmid": "7", "title": "Fictoxaban", "abstract": RESULT})
    registries.add({"pmid": "8", "title": SOURCES[1]["title"], "abstract": OTHER})

    def reply(request):
        finding = {"id": "1", "kind": "finding", "quotes": [RESULT], "support": "full"}
        remark = {"id": "2", "kind": "claim", "quotes": [quote], "support": "full"}
        return json.dumps({"verdicts": [finding, remark]})

    providers.reply = lambda r: reply(r) if r.statements else agreeable(r)
    listed = f"1. PMID 7\n2. {SOURCES[1]['title']}. PMID 8. They met weekly."
    answer = f"It bled less [1].\n\nReferences\n{listed}"
    log = try_by_jury(answer, task={"evidence": "resolved"})
    assert value(log)["confirmed"] == confirmed
    assert OTHER in calls(providers)[0].text
    (entry,) = scores_in(log.samples[0])["citation_check"].grading.answer.uncited
    assert entry.real_text == OTHER


def test_a_quote_of_five_short_words_is_long_enough(providers):
    row = "Bled | 3 (2%) | 9 (6%)"
    log = checked(providers, "It bled less [1].", saying("finding full", quote=row), row)
    assert value(log)["confirmed"] == 1


@pytest.mark.parametrize(("sentences", "confirmed"), [(2, 1), (12, 0)])
def test_a_long_answer_that_is_copied_from_its_source_has_no_finding(
    providers, sentences, confirmed
):
    text = " ".join(f"At site {n}, major bleeding was rarer with fictoxaban." for n in range(12))
    copied = ". ".join(text.split(". ")[:sentences]).rstrip(".")
    log = checked(providers, f"{copied} [1].", findings, text)
    assert value(log)["confirmed"] == confirmed


@pytest.mark.parametrize("answer", ["It bled less [1]. See also [2].", "It bled less. See also."])
@pytest.mark.parametrize(("named", "confirmed_top"), [("112", 1), ("122", 0)])
def test_most_jurors_must_name_the_source_that_the_finding_is_quoted_from(
    providers, answer, named, confirmed_top
):
    def reply(request):
        if request.statements:
            return saying("finding full", "other none")(request)
        return verdicts(True, request.ids, [int(named["abc".index(request.model)])])

    providers.reply = reply
    log = try_by_jury((answer, SOURCES), task={"evidence": "resolved", "library": library()})
    assert (metric(log, "top_rating"), metric(log, "confirmed")) == (1, 1)
    assert metric(log, "confirmed_top_rating") == confirmed_top
    assert known_studies(scores_in(log.samples[0])["pico_jury"].grading) == [int(named[1])]


def test_an_unsupported_statement_keeps_its_nearest_passage_only_if_that_is_real(providers):
    for quote, kept in ((RESULT, 1), ("The ratio was 0.56 in the whole group.", 0)):
        log = checked(providers, "It bled less [1].", saying("finding none", quote=quote))
        (statement,) = scores_in(log.samples[0])["citation_check"].grading.verdicts
        assert (statement.met, len(statement.assessment.quotes)) == (False, kept)


@pytest.mark.parametrize(
    "quote",
    [
        "Bleeding was abolished in all the patients.",
        PASSAGE,
        OTHER,
        "4.2%",
        "…",
        RESULT.replace("4.2", "42"),
    ],
    ids=[
        "made up",
        "the system's own",
        "from an uncited source",
        "too short",
        "no words",
        "changed",
    ],
)
def test_a_judge_that_says_yes_without_a_real_quote_confirms_nothing(providers, quote):
    answer = "It bled less [1]."
    log = checked(providers, answer, lambda request: findings(request, quote=quote))
    assert value(log)["confirmed"] is None
    assert value(log)["supported_share"] is None
    assert value(log)["citations_graded"] == 0
    assert len(calls(providers)) == 3


def test_one_made_up_quote_beside_a_real_one_spoils_the_verdict(providers):
    def reply(request):
        (verdict,) = json.loads(findings(request))["verdicts"]
        return json.dumps({"verdicts": [verdict | {"quotes": [RESULT, "The ratio was 0.56."]}]})

    assert value(checked(providers, "It bled less [1].", reply))["confirmed"] is None


def test_a_quote_may_differ_in_case_and_typography_and_is_kept_as_the_source_has_it(providers):
    quote = "MAJOR bleeding  occurred in 4·2 % with\nfictoxaban"
    log = checked(providers, "It bled less [1].", lambda request: findings(request, quote=quote))
    (statement,) = scores_in(log.samples[0])["citation_check"].grading.verdicts
    assert statement.assessment.quotes[0].text == "Major bleeding occurred in 4.2% with fictoxaban"


def test_a_row_far_down_a_table_comes_with_its_header(providers):
    table = "| Outcome | Fictoxaban |\n|--|--|\n" + "| Not reported | none |\n" * 80
    checked(providers, f"It was a trial [1].\n\n{table}| Bleeding | 4.2% [1] |", findings)
    assert "| Outcome | Fictoxaban |" in next(r for r in calls(providers) if "61" in r.ids).block(
        "answer"
    )
    assert len(calls(providers)) == 2


def test_beside_a_jury_that_takes_sources_as_cited_the_check_still_uses_the_library():
    task = {"evidence": "as_cited", "citation_check": True, "library": library()}
    assert value(try_by_jury(("It bled less [1].", SOURCES), task=task))["confirmed"] == 1


def test_an_answer_that_cites_nothing_is_not_confirmed_and_costs_no_call(providers):
    log = try_by_jury("No evidence.", task={"evidence": "resolved"})
    assert (value(log)["confirmed"], value(log)["statements"]) == (0, 0)
    assert calls(providers) == []


def test_a_source_that_is_cited_but_never_quoted_is_not_supporting(providers):
    log = checked(providers, "It bled less [1][2].", saying("finding full"))
    assert value(log)["supported_share"] == 0.5


def test_a_long_answer_is_checked_whole_and_a_call_has_only_its_own_sources(providers):
    answer = " ".join(f"Point {n} holds [{1 if n < 60 else 2}]." for n in range(130))
    assert value(checked(providers, answer, findings))["statements"] == 130
    asked = [(len(r.ids), RESULT in r.text, OTHER in r.text) for r in calls(providers)]
    assert sorted(asked) == [(10, False, True), (60, False, True), (60, True, False)]


def test_a_figure_deep_in_a_paper_reaches_the_judge_though_the_jurors_lack_it(providers):
    filler = "Fictoxaban and madeuparin were compared for major bleeding in atrial fibrillation"
    figure = f"Table 4 lists 37.25 for that group, {'and so on ' * 12}in its last line."
    sites = [f"{filler}, at site {n}00." for n in range(150)]
    text = " ".join([*sites, figure, *sites])
    answer = "Fictoxaban had less major bleeding than madeuparin in atrial fibrillation [1]. " * 55
    log = checked(providers, f"{answer}Some 37.3 had it [1].", findings, text)
    assert figure not in providers.judged[0].text
    assert figure in calls(providers)[0].text
    (source,) = log.samples[0].scores["citation_check"].metadata["answer"]["sources"]
    assert figure in source["real_text"]


def test_the_sidebar_has_each_statement_with_its_quote_and_contradicted_ones_first(providers):
    reply = saying("claim full", "finding contradicted")
    log = checked(providers, "It was a trial [1]. It bled more [1].", reply)
    shown = log.samples[0].scores["citation_check"].explanation
    assert shown.index("It bled more") < shown.index(RESULT) < shown.index("It was a trial")


def test_pancanbench_has_its_first_grader_check_the_statements(providers):
    task = {"citation_check": True, "library": library()}
    log = grade(
        [10], answers=[("It bled less [1].", SOURCES)], grader=["openai/a", "openai/b"], task=task
    )
    assert value(log)["confirmed"] == 1
    assert [request.model for request in calls(providers)] == ["a"]


@pytest.mark.parametrize("said", [{"kind": "finding"}, {"kind": "other", "support": "contradicts"}])
def test_a_verdict_without_a_valid_support_decides_nothing(providers, said):
    reply = json.dumps({"verdicts": [{"id": "1", "quotes": [RESULT], **said}]})
    assert value(checked(providers, "It bled less [1].", lambda _: reply))["confirmed"] is None


def test_a_word_that_sources_share_does_not_tie_an_unmarked_finding_to_the_matching_one(providers):
    def reply(request):
        verdict = {"id": "1", "kind": "finding", "quotes": [RESULT, "in the"], "support": "full"}
        checks = json.dumps({"verdicts": [verdict]})
        return checks if request.statements else verdicts(True, request.ids, [2])

    providers.reply = reply
    task = {"evidence": "resolved", "library": library()}
    found = value(try_by_jury(("It bled less.", SOURCES), task=task))
    assert (found["confirmed"], found["confirmed_top_rating"]) == (1, 0)
