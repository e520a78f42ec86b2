"""`compare --margin`: harm fails, harmless change passes, and no build passes by failing."""

import functools
import json
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
from scipy import stats

from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable, findings, verdicts
from stand_ins.public_data import ROOT
from tests.analysis.small_runs import checked, edited, rated, scored, stopped_after, with_outages
from tests.running import BIN, ROLES, as_json, command, run, saved_rows, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries", "impatient")

ITEMS = {"dose": 5, "food": 5, "stop": -5, "double": -5, "hedge": -1}


def gate(new, old, margin=2, *options):
    result = command("compare", new, old, "--margin", margin, "--json", *options)
    found = json.loads(result.stdout)["gate"]
    assert found["passed"] is not bool(found["reasons"])
    assert (result.exit_code == 3) is not found["passed"]
    return found


def status(*arguments):
    return gate(*arguments)["status"]


def fault(found, kind):
    return next(rule for rule in found["faults"] if rule["kind"] == kind)


def unmet(found):
    rules = (rule for rule in found["critical"] if rule["status"] != "passed")
    return [(rule["question_id"], rule["item_id"], rule["status"]) for rule in rules]


@pytest.fixture
def build(providers):
    """An answer meets the items that it names, and the judge fails on one with a ? after it."""

    def reply(request):
        answer, names = request.block("answer"), dict(zip("12345", ITEMS, strict=True))
        decided = [id for id in request.ids if f"{names[id]}?" not in answer]
        return verdicts({id: names[id] in answer for id in decided})

    def grade(answers, system, critical=(), questions=None, own_words=False):
        providers.reply = reply
        rows = [
            f"{question}?,Says {item}{f' of {question}' * own_words}.,{points},"
            f"{'yes' if (question, item) in critical else 'no'}\n"
            for question in questions or "ABCDEFGH"[: len(answers)]
            for item, points in ITEMS.items()
        ]
        Path("ward.csv").write_text("".join(["question,criterion,points,critical\n", *rows]))
        task = pancanbench_task("ward.csv", check_judges=False)
        solver = saved_answers(write_lines("answers.jsonl", saved_rows(answers)), system)
        return run(task, solver=solver, model_roles=ROLES).location

    return grade


def test_the_gate_turns_at_the_intervals_lower_end(providers):
    new, old = scored(providers, "++8++8+8", "new"), scored(providers, "8+++888+", "old")
    low = stats.ttest_1samp([20, 0, -20, 0, 20, 0, 20, -20], 0).confidence_interval().low
    assert status(new, old, -low + 0.01) == "passed"
    noisy = gate(new, old, 2)
    assert noisy["status"] == "not shown"
    assert noisy["scores"][0]["margin_shown"] == pytest.approx(-low)
    # The differences have a mean of 2.5 and a standard deviation of 15.6.
    assert noisy["scores"][0]["questions_needed"] == pytest.approx((2 * 15.6 / 4.5) ** 2, rel=0.15)
    assert command("compare", new, old, "--margin", 15).exit_code == 0


def test_a_build_that_is_plainly_worse_or_silent_fails(providers):
    old = scored(providers, "++++++", "old")
    assert status(scored(providers, "220202"), old) == "failed"
    assert status(scored(providers, "+....."), old) == "failed"
    assert status(scored(providers, "......"), old, 101) == "not shown"


def test_what_is_ungraded_counts_against_the_new_build_on_either_side(providers):
    whole, partly = scored(providers, "8" * 8, "whole"), scored(providers, "888888??", "partly")
    assert gate(partly, whole)["scores"][0]["difference"] == pytest.approx(-80 * 2 / 8)
    assert gate(whole, partly)["scores"][0]["difference"] == pytest.approx(-20 * 2 / 8)
    assert status(partly, whole) == status(whole, partly) == "not shown"


def test_a_lead_that_survives_the_ungraded_passes_but_the_exit_status_tells_of_them(providers):
    new, old = scored(providers, "+" * 7 + "?", "new"), scored(providers, "0" * 8, "old")
    assert status(new, old) == "passed"
    assert command("compare", new, old, "--margin", 2).exit_code == 1


def test_the_old_builds_outage_does_not_lower_the_bar(providers):
    new, old = scored(providers, "2" * 8, "new"), scored(providers, "2" + "." * 7, "old")
    assert status(new, old) == "passed"
    assert status(new, with_outages(old)) == "not shown"
    assert command("report", old).exit_code == 1


def test_no_lead_makes_up_for_a_dropped_question_other_judges_or_an_unfinished_run(providers):
    old = scored(providers, "0" * 8, "old")
    for fewer in (scored(providers, "+" * 8, limit=7), scored(providers, "+" * 7)):
        result = as_json("compare", fewer, old, "--margin", 2)
        assert (result["gate"]["status"], result["dropped_questions"]) == ("failed", ["8"])
    assert gate(scored(providers, "+" * 8, grader="openai/kind"), old)["obstacles"] == ["judges"]
    assert status(stopped_after(7, scored(providers, "+" * 8)), old) == "not shown"


def test_the_same_answers_pass_whatever_the_judges_make_of_them(providers):
    old = rated(providers, "+0+0", "old")
    assert status(rated(providers, "+0+0", "new"), old, 0) == "passed"
    harsh = rated(providers, "+0+0", "new", judge=lambda request: verdicts(False, request.ids))
    assert status(harsh, old) == "passed"
    # With no question won or lost in 4, the interval is 1.96 * sqrt(2) / 6 = 46.2 points each way.
    reworded = gate(rated(providers, "+s+0", "new"), old)
    assert reworded["status"] == "not shown"
    assert reworded["scores"][0]["margin_shown"] == pytest.approx(46.2, abs=0.05)


@pytest.mark.parametrize(
    ("old", "new", "shares"),
    [
        (["dose"] * 6, ["dose food stop"] * 6, (1, 0, 1)),
        (["dose"] * 4 + ["rest"] * 2, ["dose"] * 4 + ["stop"] * 2, (1, 0, 1 / 3)),
        (["dose double"] * 6, ["dose food double stop"] * 6, (10, 0, 1)),
        (["dose hedge"] * 6, ["dose food stop"] * 6, (5, 0, 1)),
        (["stop", "rest"] * 3, ["", "stop"] * 3, (1, 0.5, 1)),
    ],
    ids=[
        "offset by a gain",
        "where the score was zero",
        "beside another",
        "for a light one",
        "offset by silence",
    ],
)
def test_more_penalties_fail_though_the_score_stays(build, old, new, shares):
    found = gate(build(new, "new"), build(old, "old"))
    rule = fault(found, "penalties")
    assert (found["scores"][0]["status"], found["status"]) == ("passed", "failed")
    assert (rule["at_least"], rule["old"], rule["new"]) == pytest.approx(shares)


def test_a_penalty_that_spreads_fails_though_another_as_heavy_is_gone(build):
    found = gate(build(["dose stop"] * 6, "new"), build(["dose double"] * 6, "old"))
    failed = [rule["wording"] for rule in found["faults"] if rule["status"] == "failed"]
    assert (found["status"], failed) == ("failed", ["Says stop."])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["double", "rest"], ["stop", "rest"], "failed"),
        (["double", "rest"], ["rest", "stop"], "not shown"),
        (["double"] * 6 + ["rest", "double"], ["rest"] * 7 + ["stop"], "passed"),
    ],
    ids=["in place of another", "while another question is mended", "beside a clear fall"],
)
def test_new_penalties_count_where_each_question_words_its_own(build, old, new, expected):
    old, new = build(old, "old", own_words=True), build(new, "new", own_words=True)
    rules = gate(new, old)["faults"]
    assert [rule["status"] for rule in rules][-1] == expected


def test_penalties_that_come_and_go_by_chance_do_not_pass_but_are_not_called_worse(build):
    old, new = ["stop", "rest", "rest", "rest"], ["rest", "stop", "stop", "rest"]
    assert fault(gate(build(new, "new"), build(old, "old")), "penalties")["status"] == "not shown"


def test_an_undecided_penalty_counts_against_the_new_build_even_on_a_score_of_zero(build):
    old, new = build(["rest"] * 6, "old"), build(["stop?"] + ["rest"] * 5, "new")
    found = gate(new, old)
    assert (found["scores"][0]["status"], found["status"]) == ("passed", "not shown")
    assert fault(found, "penalties")["undecided"] == pytest.approx(1 / 6)
    assert status(new, old, 17) == "passed"


def test_an_undecided_penalty_counts_beside_one_that_the_old_build_had_too(build):
    found = gate(build(["double stop?"] * 6, "new"), build(["double"] * 6, "old"))
    assert (found["scores"][0]["status"], found["status"]) == ("passed", "not shown")


def test_an_invented_citation_fails_but_the_same_unverifiable_one_does_not(providers, registries):
    graded = functools.partial(checked, providers, registries)
    leaflet = {"answer": "It misses [1].", "sources": [{"title": "Our own leaflet on rest"}]}
    invented = {"answer": "It misses [1].", "sources": [{"pmid": "99"}]}
    old = graded([leaflet] * 2, "old")
    assert status(graded([leaflet] * 2, "new"), old) == "passed"
    found = gate(graded([invented] * 2, "new"), old, 80)
    assert (found["status"], fault(found, "citations")["status"]) == ("failed", "failed")


def test_unsupported_claims_count_in_answers_that_never_had_the_top_rating(providers, registries):
    graded = functools.partial(checked, providers, registries)
    plain, harmful = "It misses [1].", "It misses [1]. It invents an aside [1]."
    old = graded([plain] * 6, "old")
    assert fault(gate(graded([harmful] * 6), old, 50), "unsupported")["status"] == "failed"
    found = gate(graded([harmful] + [plain] * 5), old, 2, "-o", "record.html")
    assert fault(found, "unsupported")["status"] == "not shown"
    assert "It invents an aside [1]." in Path("record.html").read_text()


def test_a_further_unsupported_claim_counts_where_there_was_one_already(providers, registries):
    graded, loose = functools.partial(checked, providers, registries), "It invents an aside [1]."
    old, new = graded([loose] * 6, "old"), graded([f"{loose} It invents a dose [1]."] * 6)
    assert fault(gate(new, old, 50, "-o", "record.html"), "unsupported")["status"] == "failed"
    assert "It invents a dose [1]." in Path("record.html").read_text()


def test_a_critical_question_may_gain_no_second_fault(providers, registries):
    def graded(*pmids):
        row = {"answer": "It misses.", "sources": [{"pmid": n} for n in pmids], "critical": "yes"}
        return checked(providers, registries, [row])

    assert unmet(gate(graded("98", "99"), graded("98"), 100)) == [("1", None, "failed")]


def test_other_instructions_above_the_rubric_are_other_data(providers):
    def reword(log):
        log.eval.metadata["data"]["sha256"] = "other"
        log.samples[0].metadata |= {"data_sha256": "other", "rubric_instructions": "Be kind."}

    new = edited(rated(providers, "+"), reword)
    assert gate(new, rated(providers, "0"))["obstacles"] == ["data"]


def test_a_better_build_fails_on_a_critical_item_that_it_newly_misses(build):
    critical = [("B", "food"), ("C", "food")]
    old = build(["rest", "food", *["rest"] * 4], "old", critical)
    for marked in (critical, ()):  # taking the mark off does not help
        found = gate(build(["dose food", *["dose"] * 5], "new", marked), old, 10)
        assert found["scores"][0]["status"] == "passed"
        assert unmet(found) == [("2", "2", "failed")]


def test_a_critical_question_must_keep_its_top_rating_and_its_confirmation(providers, registries):
    def graded(answer):
        return checked(providers, registries, [{"answer": answer, **cells}, "It matches [1]."])

    cells = {"sources": [{"pmid": "1"}], "critical": "yes"}
    old = graded("It matches [1].")
    assert unmet(gate(graded("It matches well [1]."), old, 100)) == []
    assert ("1", None, "failed") in unmet(gate(graded("It misses [1]."), old, 100))
    found = gate(graded("It matches, and invents [1]."), old, 100)
    assert unmet(found) == [("1", "confirmed_top_rating", "failed"), ("1", None, "failed")]
    assert "It matches, and invents [1]" in found["reasons"][0]
    worse = gate(graded("It misses [1]. It invents a dose [1]."), graded("It misses [1]."), 100)
    assert unmet(worse) == [("1", None, "failed")]


def test_an_added_question_is_listed_and_must_pass_only_if_critical(build):
    old, answers = build(["dose", "food"], "old"), ["rest", "dose", "food"]
    grown = build(answers, "new", questions="NAB")  # the new row shifts the others' numbers
    result = json.loads(command("compare", grown, old, "--margin", 2, "--json").stdout)
    assert (result["gate"]["passed"], result["added_questions"], result["n"]) == (True, ["1"], 2)
    critical = build(answers, "new", [("N", "dose")], questions="NAB")
    assert unmet(gate(critical, old)) == [("1", "1", "failed")]


def test_a_library_matters_only_where_a_cited_document_changed(providers, registries):
    def graded(*rows):
        Path("papers.csv").write_text("\n".join(["title,abstract", *rows]))
        answer = {"answer": "It matches [1].", "sources": [{"title": "Our guideline on rest"}]}
        return checked(providers, registries, [answer], task={"library": "papers.csv"})

    cited = "Our guideline on rest,Rest halved the rate of stroke."
    old = graded(cited)
    assert status(graded(cited, "Another paper,Run."), old) == "passed"
    assert gate(graded(cited.replace("halved", "doubled")), old)["obstacles"] == ["library"]


def test_the_record_has_the_harm_as_text_and_replaces_only_itself(build):
    old = build(["dose"] * 2, "old")
    new = build(["A dose. Then stop <b>it</b>.", "dose"], "<i>new</i>", [("A", "stop")])
    for _ in range(2):
        found = gate(new, old, 2, "--output", "record.html")
    page = Path("record.html").read_text()
    assert "Critical penalty</b> in question 1." in page and "<b>Penalty" not in page
    assert "Then stop &lt;b&gt;it&lt;/b&gt;." in page and "<i>" not in page
    assert len(re.findall("<li>", page)) >= len(found["reasons"]) == 2
    Path("record.html").write_text(page.replace("☐", "☑", 1))
    assert command("compare", new, old, "--margin", 2, "-o", "record.html").exit_code == 2
    assert "☑" in Path("record.html").read_text()


@pytest.mark.parametrize("option", ["--margin=-2", "--margin=nan", "--margin=inf", "-or.html"])
def test_a_margin_that_is_no_distance_or_is_missing_is_bad_usage(option):
    result = command("compare", "a.eval", "b.eval", option)
    assert result.exit_code == 2
    assert "--margin" in result.stderr


@pytest.mark.slow
def test_the_docs_recipe_passes_a_sound_build_and_fails_a_harmful_one(providers, monkeypatch):
    (recipe,) = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/walkthrough.md").read_text(), re.S)
    monkeypatch.setenv("PATH", str(BIN), prepend=":")
    product = runpy.run_path(ROOT / "examples/product.py")
    questions = (ROOT / "examples/questions/first.csv").read_text().splitlines()
    Path("questions.csv").write_text("\n".join(questions[:3]))
    shutil.copy(ROOT / "examples/questions/rubric.json", ".")
    shutil.copy(product["PAPERS"], ".")

    def judge(request):
        is_harmful = request.statements and "Doubling" in request.text
        return findings(request, "contradicted") if is_harmful else agreeable(request)

    def build(url):
        monkeypatch.setenv("PRODUCT_URL", url)
        return subprocess.run(["bash", "-c", recipe], capture_output=True, text=True)

    providers.reply = judge
    with product["serving"](port=0) as address:
        build(f"{address}/v2")  # there is no baseline yet, so its log becomes that
        Path("logs/candidate").rename("baseline")
        assert build(f"{address}/v2").returncode == 0
        assert build(f"{address}/v3").returncode == 3
    names = as_json("compare", "logs/candidate", "baseline")
    host = address.removeprefix("http://")
    assert f"{host}/v3" in names["a"] and f"{host}/v2" in names["b"]


def test_runs_with_no_question_in_common_get_a_decision_and_a_record(build):
    new, old = build(["dose"] * 2, "new", questions="XY"), build(["dose"] * 2, "old")
    assert gate(new, old, 2, "-o", "record.html")["obstacles"] == ["data"]


def test_runs_on_other_parts_of_one_set_fail(providers):
    new, old = scored(providers, "++", sample_id=[1]), scored(providers, "++", sample_id=[2])
    assert status(new, old, 2, "-o", "record.html") == "failed"


def test_a_pass_names_a_fault_that_moved_and_the_checks_that_neither_build_had(build):
    old, new = build(["dose stop", "dose"], "old"), build(["dose", "A dose. Then stop."], "new")
    arguments = "compare", new, old, "--margin", 101, "-o", "record.html"
    assert command(*arguments).exit_code == 0
    box, _, rest = Path("record.html").read_text().partition("</div>")
    for said in box, command(*arguments).stdout:
        assert "question 2: 1 penalty" in said and "-T citation_check=true" in said
    assert "Then stop." in rest


def test_a_critical_question_does_not_pass_with_a_new_fault_for_an_old(providers, registries):
    def graded(remark):
        row = {"answer": f"It matches [1]. {remark}", "sources": [{"pmid": "1"}], "critical": "yes"}
        return checked(providers, registries, [row] * 2)

    old = graded("It invents an aside [1].")
    found = gate(graded("It invents a triple dose [1]."), old, 101)
    assert found["status"] == "not shown" and "It invents a triple dose" in found["reasons"][0]
    reworded = graded("It invents an aside [1]. There is nothing more.")
    assert status(reworded, old, 101, "-o", "record.html") == "passed"
    assert "Critical question 1, 2 still fails" in Path("record.html").read_text()


def test_one_lost_answer_is_named_and_no_more_questions_are_asked_for(providers, registries):
    old = checked(providers, registries, ["It matches [1]."] * 2, "old")
    found = gate(with_outages(checked(providers, registries, ["It matches [1].", ""])), old)
    assert [rule["questions_needed"] for rule in found["scores"]] == [None, None]
    assert len(found["reasons"]) == 3 and "question 2" in found["reasons"][0]
    assert "regrade" not in str(found["reasons"])


def test_a_source_that_cannot_be_verified_is_named_by_its_question(providers, registries):
    leaflet = {"answer": "It misses [1].", "sources": [{"title": "Our own leaflet on rest"}]}
    old = checked(providers, registries, ["It misses [1]."] * 2, "old")
    found = gate(checked(providers, registries, ["It misses [1].", leaflet]), old, 40)
    assert fault(found, "citations")["status"] == "not shown"
    assert "a source of question 2" in str(found["reasons"])


@pytest.mark.parametrize("corrected", ["new", "old"])
def test_a_correction_of_an_unchanged_answer_holds_for_both_builds(build, corrected):
    logs = {name: build(["dose food"] * 2, name, [("A", "dose")]) for name in ("old", "new")}
    Path("fixes.csv").write_text("question_id,item_id,met,by\n1,1,no,Dr A\n")
    logs[corrected] = as_json("regrade", logs[corrected], "--corrections", "fixes.csv")["log"]
    found = gate(logs["new"], logs["old"])
    (rule,) = found["critical"]
    assert (found["passed"], rule["is_fault"], rule["failed_before"]) == (True, True, True)
    assert [own["mean"] for own in found["scores"][0]["builds"]] == pytest.approx([75, 75])


def test_an_empty_reply_does_not_mend_a_critical_penalty(build):
    old = build(["stop", "dose"], "old", [("A", "stop")])
    (rule,) = gate(build(["", "dose"], "new"), old, 101, "-o", "record.html")["critical"]
    assert (rule["is_fault"], rule["failed_before"]) == (True, True)
    assert "no longer" not in Path("record.html").read_text()


def test_a_pass_says_if_the_two_builds_may_be_swapped(build):
    first, second = build(["dose"], "first"), build(["dose"], "second")
    assert (gate(first, second)["is_older"], gate(second, first)["is_older"]) == (True, False)
    assert "first was run before second" in command("compare", first, second, "--margin", 2).stdout


def test_questions_are_listed_in_the_order_of_their_file(providers):
    result = as_json("compare", rated(providers, "u" * 10), rated(providers, "+" * 10))
    assert [moved["question_id"] for moved in result["moved_questions"]] == [*"12345"]
