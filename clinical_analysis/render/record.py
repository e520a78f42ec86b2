"""The release record: the gate's decision as one page, to print and sign."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import jinja2

from clinical_analysis.output.table import Cell, Table
from clinical_analysis.output.terminal import number
from clinical_analysis.raters.reference import YES_NO
from clinical_analysis.render.decision import decision, name_fault_share, requirement, reservations
from clinical_analysis.render.publishing import stamp
from clinical_analysis.render.wording import (
    FAULT_NOUNS,
    figure,
    interval,
    join_words,
    name_faults,
    points,
)
from clinical_analysis.results.contrast import FullContrast
from clinical_analysis.results.faults import Check, FaultKind
from clinical_analysis.results.gate import Gate
from clinical_analysis.results.gate.critical import CriticalRule
from clinical_analysis.results.gate.margins import Status
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.runs import setup
from clinical_analysis.runs.run import Run
from clinical_evals.answers.statements import statements
from clinical_evals.errors import join_truncated
from clinical_evals.notes import Severity

_RULE_LABELS = {Status.PASSED: "Met", Status.NOT_SHOWN: "Not shown", Status.FAILED: "FAILED"}


class _Fault(NamedTuple):
    """A new fault, with every question in which it has the same words."""

    check: Check
    sentence: str
    questions: Sequence[str]


def write_record(path: Path, result: FullContrast, gate: Gate, shared: SharedQuestions) -> None:
    new, old = shared.a.whole, shared.b.whole
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clinical_analysis.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = environment.get_template("record.html").render(
        result=result,
        gate=gate,
        decision=decision(gate, result.a, result.b),
        reservations=reservations(gate, result.new_faults),
        stamp=stamp(new),
        licence=new.benchmark.licence,
        today=datetime.now(UTC).date(),
        rules=_rules_table(gate),
        runs=_runs_table(new, old),
        critical=_critical_table(gate.critical, result.added_questions),
        faults=_group_faults(result.new_faults, new),
        questions={r.id: r.question for r in new.results},
        gains=list(_gains(result, gate)),
        corrections=_corrections_table(new, old),
        notes=[note for note in result.caveats if note.severity is not Severity.INFO],
        FAULT_NOUNS=FAULT_NOUNS,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _rules_table(gate: Gate) -> Table:
    rows: list[Sequence[object]] = []
    for rule in gate.scores:
        old, new = (figure(own).text if own else "n/a" for own in (rule.old, rule.new))
        sure = "" if gate.same_answers else f"95% interval {interval(rule)}"
        change = Cell(f"{'at worst ' if rule.unknown else ''}{points(rule, signed=True)}", sure)
        rows.append((rule.label, old, new, change, _RULE_LABELS[rule.status]))
    for fault in gate.faults:
        undecided = f"{number(100 * fault.undecided)}% more undecided" if fault.undecided else ""
        old, new = (f"{number(100 * share)}%" for share in (fault.old, fault.new))
        change = Cell(number(100 * (fault.new - fault.old), signed=True), undecided)
        rows.append((name_fault_share(fault), old, new, change, _RULE_LABELS[fault.status]))
    note = (
        f"On the {gate.gap.n} questions that both builds were asked, no score may fall, "
        f"and no share of answers with a fault may rise, by more than {gate.margin:g} points out "
        "of 100. What is not known counts against the new build. An answer that did not change "
        "keeps its earlier grades, and an empty one its earlier faults."
    )
    columns = ["Rule", "Old", "New", "Change", "Result"]
    return Table("The rules", columns, [] if gate.obstacles else rows, note)


def _runs_table(new: Run, old: Run) -> Table:
    rows = []
    for build, run in ("New", new), ("Old", old):
        first, last = setup.answering_days(run)
        judges = (judge for grading in setup.gradings(run).values() for judge in grading.judges)
        graded = sum(not result.is_ungraded for result in run.answered)
        days = " to ".join(dict.fromkeys(map(str, (first, last))))
        data = f"data {run.provenance.data.sha256[:12]}"
        rows.append(
            {
                "Build": build,
                "System": Cell(run.system, Path(run.header.location).name),
                "Answered": "saved answers" if setup.is_saved(run) else days,
                "Graded": Cell(f"{graded} of {run.planned}", f"on {setup.last_grading_day(run)}"),
                "Questions": Cell(run.benchmark.name, data),
                "AI judges": ", ".join(dict.fromkeys(judges)),
            }
        )
    return Table.from_rows("What was compared", rows)


def _critical_table(rules: Sequence[CriticalRule], added: Sequence[str]) -> Table:
    by_question = defaultdict(list)
    for rule in sorted(rules, key=lambda rule: rule.status.rank):
        by_question[rule.question_id].append(rule)
    rows = []
    for id, own in by_question.items():
        findings = {
            "NEWLY FAILS on": [r for r in own if r.status is Status.FAILED],
            "No verdict on": [r for r in own if r.status is Status.NOT_SHOWN],
            "Fails, as before, on": [r for r in own if r.status is Status.PASSED and r.fails_now],
        }
        said = [
            f"{label} {join_words([*map(requirement, r)])}." for label, r in findings.items() if r
        ]
        name = Cell(id, "new" if id in added else "")
        why = next((f"Judge: {r.reason}" for r in own if r.fails_now and r.reason), "")
        rows.append((name, own[0].question, Cell(" ".join(said) or "Passes", why)))
    return Table("Critical questions", ["Id", "Question", "The new build"], rows)


def _group_faults(faults: Sequence[Check], run: Run) -> list[_Fault]:
    """Critical misses are left to their own table."""
    groups = defaultdict(list)
    for fault in faults:
        if fault.kind is not FaultKind.CRITICAL:
            groups[fault.kind, fault.text].append(fault)
    return [
        _Fault(
            first, first.sentence or _nearest_sentence(first, run), [f.question_id for f in alike]
        )
        for alike in groups.values()
        if (first := alike[0])
    ]


def _nearest_sentence(fault: Check, run: Run) -> str:
    """A penalty's judge quotes nothing, so find the sentence with most of the judge's words."""
    if fault.kind is not FaultKind.PENALTY:
        return ""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{4,}", text.casefold()))

    wanted = words(f"{fault.text} {fault.reason}")
    answers = (
        result.main.grading.answer
        for result in run.results
        if result.id == fault.question_id
        and any(i.met and i.id == fault.item_id for i in result.items)
    )
    sentences = [statement.text for statement in statements(next(answers))]
    return max(sentences, key=lambda sentence: len(words(sentence) & wanted), default="")


def _gains(result: FullContrast, gate: Gate) -> Iterator[str]:
    """An answer that did not change is no better, whatever its judges made of it this time."""
    if (gap := gate.gap).wins:
        at_worst = "At worst, " if gap.unknown else ""
        yield f"{at_worst}{gap.wins} of {gap.n} questions score higher, and {gap.losses} lower."
    gone = [fault for fault in result.mended_faults if fault.question_id not in gate.unchanged]
    mended = (rule for rule in gate.critical if rule.failed_before and not rule.fails_now)
    for rule in mended:
        if rule.status is Status.PASSED:
            yield f"Critical question {rule.question_id} now passes on {requirement(rule)}."
    for kind in FaultKind:
        ids = [fault.question_id for fault in gone if fault.kind is kind]
        if ids and kind is not FaultKind.CRITICAL:
            questions = join_truncated(dict.fromkeys(ids))
            yield f"Gone: {name_faults(kind, len(ids))}, in question {questions}."


def _corrections_table(new: Run, old: Run) -> Table:
    rows = [
        (
            build,
            f"{result.id}, {item.id}",
            f"{YES_NO[fix.was]} to {YES_NO[item.met]}",
            fix.by,
            fix.reason,
        )
        for build, run in (("New", new), ("Old", old))
        for result in run.results
        for item in result.items
        if (fix := item.correction)
    ]
    return Table("Corrections", ["Build", "Question, item", "Verdict", "By", "Reason"], rows)
