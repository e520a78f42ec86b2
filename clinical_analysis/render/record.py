"""The release record: the gate's decision as one page, to print and sign."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from clinical_analysis.output.table import Cell, Table
from clinical_analysis.raters.reference import YES_NO
from clinical_analysis.render import TEMPLATES, decision, wording
from clinical_analysis.render.publishing import stamp
from clinical_analysis.results.contrast import FullContrast
from clinical_analysis.results.faults import Check, FaultKind
from clinical_analysis.results.gate import Gate, Status
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.runs import setup
from clinical_analysis.runs.run import Run
from clinical_evals.answers.statements import statements

_RULES = (
    "On the {} questions that both builds were asked, no score may fall, and no share of answers "
    "with a fault may rise, by more than {:g} points out of 100. What is not known counts against "
    "the new build. An answer that did not change keeps its earlier grades unless people corrected "
    "them, and an empty one keeps its earlier faults."
)
_CRITICAL_LABELS = {
    Status.FAILED: "NEWLY FAILS",
    Status.NOT_SHOWN: "May newly fail",
    Status.PASSED: "Fails as before",
}


def write_record(path: Path, result: FullContrast, gate: Gate, shared: SharedQuestions) -> None:
    new, builds = shared.a.whole, {"New": shared.a.whole, "Old": shared.b.whole}
    explained = _RULES.format(gate.scores[0].n, gate.margin)
    page = TEMPLATES.get_template("record.html").stream(
        result=result,
        gate=gate,
        run=new,
        decision=decision.decision(gate, result.a, result.b),
        reservations=decision.reservations(gate, result) if gate.passed else (),
        stamp=stamp(new),
        today=datetime.now(UTC).date(),
        rules=decision.rules_table(gate)._replace(note=explained),
        critical=_critical_table(gate, new, result.added_questions),
        faults=_group_faults(result.new_faults),
        gains=list(_gains(gate)),
        runs=Table.from_rows("What was compared", (_describe(*build) for build in builds.items())),
        corrections=_corrections_table(builds),
        name_fault=wording.name_fault,
        nearest_sentence=_nearest_sentence,
    )
    page.dump(str(path), "utf-8", "replace")


def _critical_table(gate: Gate, run: Run, added: Sequence[str]) -> Table:
    rules, rows = sorted(gate.critical, key=lambda rule: rule.status.rank), []
    unmet = {
        label: decision.shortfalls(r for r in rules if r.status is s and not r.is_met)
        for s, label in _CRITICAL_LABELS.items()
    }
    why = {r.question_id: f"Judge: {r.reason}" for r in reversed(rules) if r.is_fault and r.reason}
    for id in dict.fromkeys(rule.question_id for rule in rules):
        answers = run.epochs_by_question[id]
        said = [] if any(result.answer for result in answers) else ["No answer."]
        said += [f"{label}: {own[id]}." for label, own in unmet.items() if id in own]
        outcome = Cell(" ".join(said) or "Passes", why.get(id, ""))
        rows.append((Cell(id, "new" if id in added else ""), answers[0].question, outcome))
    return Table("Critical questions", ["Id", "Question", "The new build"], rows)


def _group_faults(faults: Sequence[Check]) -> list[list[Check]]:
    """Group faults with the same words. What a critical answer omits is left to its own table."""
    groups = defaultdict(list)
    for fault in faults:
        if fault.kind is not FaultKind.CRITICAL or fault.is_penalty:
            groups[fault.kind, fault.text].append(fault)
    return list(groups.values())


def _nearest_sentence(penalty: Check, run: Run) -> str:
    """A penalty's judge quotes nothing, so find the sentence with most of the judge's words."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{4,}", text.casefold()))

    wanted = words(f"{penalty.text} {penalty.reason}")
    epochs = run.epochs_by_question[penalty.question_id]
    result = next(r for r in epochs for item in r.items if item.met and item.id == penalty.item_id)
    sentences = [statement.text for statement in statements(result.main.grading.answer)]
    return max(sentences, key=lambda sentence: len(words(sentence) & wanted), default="")


def _gains(gate: Gate) -> Iterator[str]:
    if (score := gate.scores[0]).wins:
        moved = f"{score.wins} of {score.n} questions score higher, and {score.losses} lower."
        yield moved if score.is_known else f"At worst, {moved}"
    mended = (rule for rule in gate.critical if rule.failed_before and rule.is_met)
    for id, unmet in decision.shortfalls(mended).items():
        yield f"Question {id} no longer has these faults: {unmet}."
    for fault in gate.faults:
        if round(fault.new + fault.undecided - fault.old, 9) < 0:
            yield f"{decision.describe_change(fault)}."


def _describe(build: str, run: Run) -> dict[str, object]:
    judges = (judge for grading in setup.gradings(run).values() for judge in grading.judges)
    graded = sum(not result.is_ungraded for result in run.answered)
    return {
        "Build": build,
        "System": Cell(run.system, Path(run.header.location).name),
        "Answered": "saved answers" if setup.is_saved(run) else setup.answering_days(run),
        "Graded": Cell(f"{graded} of {run.planned}", f"on {setup.last_grading_day(run)}"),
        "Questions": Cell(run.benchmark.name, f"data {run.provenance.data.sha256[:12]}"),
        "AI judges": ", ".join(dict.fromkeys(judges)),
    }


def _corrections_table(builds: dict[str, Run]) -> Table:
    rows = [
        (build, result.id, item.id, f"{YES_NO[fix.was]} to {YES_NO[item.met]}", fix.by, fix.reason)
        for build, run in builds.items()
        for result in run.results
        for item in result.items
        if (fix := item.correction)
    ]
    return Table("Corrections", ["Build", "Question", "Item", "Verdict", "By", "Reason"], rows)
