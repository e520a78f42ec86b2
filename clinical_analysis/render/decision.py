"""The gate's decision and its reasons, in plain words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from clinical_analysis.output.table import Cell, Table
from clinical_analysis.output.terminal import number
from clinical_analysis.render import wording
from clinical_analysis.render.wording import FAULT_NOUNS, join_words
from clinical_analysis.results.contrast import FullContrast
from clinical_analysis.results.faults import Check, FaultKind
from clinical_analysis.results.gate import CriticalRule, FaultRule, Gate, ScoreRule, Status
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.runs.benchmarks import CONFIRMED, RUBRIC
from clinical_evals.problems import join_truncated

_RULE_LABELS = {Status.PASSED: "Met", Status.NOT_SHOWN: "Not shown", Status.FAILED: "FAILED"}
_REMEDIES = {
    "data": "Grade the old build's answers on the new questions and rubric.",
    "library": "Grade the old build's answers with the new library.",
    "instructions": "`clinical-evals regrade LOG` brings an older log up to date.",
    "citation_check": "Run both with it. `clinical-evals regrade LOG --judge MODEL` sets a judge.",
    "fact_check": "Run both with the same fact checkers.",
}
_GRADE_ALIKE = "Grade both the same way: `clinical-evals regrade LOG --judge MODEL` changes judges."


def decision(gate: Gate, new: str, old: str) -> str:
    """The decision in a sentence."""
    if gate.status is Status.FAILED:
        return f"Gate failed: {new} should not replace {old}."
    if gate.status is Status.NOT_SHOWN:
        return f"Gate not passed: it is not shown that {new} may replace {old}."
    if gate.same_answers:
        return f"Gate passed: {new} gives the same answers as {old}, where both were asked."
    return f"Gate passed: {new} is no worse than {old}, within a margin of {gate.margin:g} points."


def reasons(gate: Gate, shared: SharedQuestions) -> list[str]:
    """Why the gate failed, or else what is not shown and what would show it."""
    if gate.obstacles:
        return [describe_obstacle(setting, shared) for setting in gate.obstacles]
    explain = _failures if gate.status is Status.FAILED else _doubts
    return [] if gate.passed else list(explain(gate, shared))


def reservations(gate: Gate, result: FullContrast) -> Iterator[str]:
    """What a reader must not take a pass to say."""
    if gate.is_older:
        yield f"{result.a} was run before {result.b}. Make sure that it is the new build."
    if new := changed_faults(result):
        ids = join_truncated(dict.fromkeys(fault.question_id for fault in new))
        yield f"Before a release, read what is new in question {ids}: {wording.count_by_name(new)}."
    if failing := dict.fromkeys(rule.question_id for rule in gate.critical if rule.is_fault):
        yield f"Critical question {join_truncated(failing)} still fails, as before."
    checked = {rule.kind for rule in gate.faults}
    if FaultKind.CONTRADICTED not in checked:
        yield "Neither build's citations were checked. To do so, add -T citation_check=true."
    if FaultKind.WRONG_CLAIM not in checked and result.measure == RUBRIC.headline.key:
        yield "Neither build's facts were checked. To do so, add -T fact_check=true."


def changed_faults(result: FullContrast) -> list[Check]:
    """The new faults, less those that a gate knows to be in the very same answers as before."""
    unchanged = result.gate.unchanged if result.gate else ()
    return [fault for fault in result.new_faults if fault.question_id not in unchanged]


def rules_table(gate: Gate) -> Table:
    """A row for each rule, unless the runs are not comparable."""
    rows: list[Sequence[object]] = []
    for rule in gate.scores:
        old, new = [wording.figure(build).text for build in rule.builds] or ["n/a", "n/a"]
        sure = "" if gate.same_answers else f"95% interval {wording.interval(rule)}"
        moved = wording.points(rule, signed=True)
        change = Cell(moved if rule.is_known else f"at worst {moved}", sure)
        rows.append((rule.label, old, new, change, _RULE_LABELS[rule.status]))
    for fault in gate.faults:
        undecided = f"{number(100 * fault.undecided)}% more undecided" if fault.undecided else ""
        old, new = (f"{number(100 * share)}%" for share in (fault.old, fault.new))
        change = Cell(number(100 * (fault.new - fault.old), signed=True), undecided)
        rows.append((name_fault_share(fault), old, new, change, _RULE_LABELS[fault.status]))
    if gate.critical:
        status = min((rule.status for rule in gate.critical), key=lambda status: status.rank)
        rows.append(("Critical questions", "", "", "", _RULE_LABELS[status]))
    columns = ["Rule", "Old", "New", "Change", "Result"]
    return Table("The rules", columns, [] if gate.obstacles else rows)


def describe_obstacle(setting: str, shared: SharedQuestions) -> str:
    """How two runs differ so as not to be comparable, and what would mend it."""
    how = " against ".join(shared.differing_settings.get(setting, ()))
    if setting == "data":
        how = f"question {join_truncated(shared.edited)}" if shared.edited else "nothing is shared"
    differ = f"{setting} ({how})" if how else setting
    return f"The runs differ in {differ}. {_REMEDIES.get(setting, _GRADE_ALIKE)}"


def shortfalls(rules: Iterable[CriticalRule]) -> dict[str, str]:
    """By critical question, the ways in which an answer would break these rules."""
    found = defaultdict(list)
    for rule in rules:
        if rule.kind is not FaultKind.CRITICAL:
            said = FAULT_NOUNS[rule.kind][0]
        elif rule.item_id in (None, CONFIRMED.key):
            found[rule.question_id].append("no confirmation" if rule.item_id else "no top rating")
            continue
        else:
            said = f"{'penalty' if rule.is_penalty else 'missed item'} {rule.item_id}"
        found[rule.question_id].append(f"{said} “{rule.text.rstrip('.')}”" if rule.text else said)
    return {id: "; ".join(own) for id, own in found.items()}


def name_fault_share(rule: FaultRule) -> str:
    """Such as "Answers with 2 or more wrong claims"."""
    faults = FAULT_NOUNS[rule.kind][1]
    if rule.wording:
        return f'Answers with the penalty "{rule.wording}"'
    if rule.only_new:
        return "Answers with a penalty that the old build never had"
    if rule.at_least <= 1:
        return f"Answers with {faults}"
    if rule.kind is FaultKind.PENALTY:
        return f"Answers with penalties that weigh {rule.at_least:g} or more"
    return f"Answers with {rule.at_least:g} or more {faults}"


def describe_change(rule: FaultRule) -> str:
    """Such as "Answers with penalties rose from 0.0% to 25.0%"."""
    moved = "rose" if rule.new > rule.old else "fell"
    old, new = number(100 * rule.old), number(100 * rule.new)
    return f"{name_fault_share(rule)} {moved} from {old}% to {new}%"


def _failures(gate: Gate, shared: SharedQuestions) -> Iterator[str]:
    allowed = f"more than the {gate.margin:g} points allowed"
    for id, unmet in shortfalls(r for r in gate.critical if r.status is Status.FAILED).items():
        yield f"Critical question {id} newly fails: {unmet}."
    for rule in gate.faults:
        if rule.status is Status.FAILED:
            yield f"{describe_change(rule)}, {allowed}."
    for score in gate.scores:
        if score.status is Status.FAILED:
            by, fall = "by" if score.is_known else "by up to", -score.scale * score.mean
            yield f"The {score.label.lower()} fell {by} {fall:.3g}, {allowed}."
    if shared.dropped:
        yield f"The new build must also be asked question {join_truncated(shared.dropped)}."


def _doubts(gate: Gate, shared: SharedQuestions) -> Iterator[str]:
    """Yield what is not shown. Each run's notes have the command that mends a missing grade."""
    for system in gate.unfinished:
        yield f"The run of {system} is unfinished or has no grades."
    for run in shared.a.whole, shared.b:
        if lacking := {r.id: r for r in run.results if r.is_ungraded or r.known_value is None}:
            yield (
                f"{run.system} lacks an answer or a grade for question {join_truncated(lacking)}. "
                "What is not known counts against the new build."
            )
        if gate.scores[1:] and not run.statement_check:
            yield f"The statements of {run.system} were not checked by today's citation check."
    for id, unmet in shortfalls(r for r in gate.critical if r.status is Status.NOT_SHOWN).items():
        yield f"Critical question {id} may newly fail: {unmet}."
    doubtful = [rule for rule in gate.faults if rule.status is Status.NOT_SHOWN]
    for rule in (rule for rule in doubtful if not rule.undecided):
        doubt = "others went away" if rule.only_new else "chance or missing grades could explain it"
        yield f"{describe_change(rule)}, though {doubt}."
    if undecided := [FAULT_NOUNS[rule.kind][1] for rule in doubtful if rule.undecided]:
        yield f"Answers that are not fully checked may have {join_words(undecided, 'or')}."
    unverified = {r.id: r for r in shared.a.results for s in r.sources if s.status == "unverified"}
    if unverified and any(rule.kind is FaultKind.INVENTED for rule in doubtful):
        ids = join_truncated(unverified)
        yield f"No look-up could verify a source of question {ids}. Add it to the library."
    if scores := [rule for rule in gate.scores if rule.status is Status.NOT_SHOWN]:
        weakest = max(scores, key=lambda rule: (math.isnan(rule.margin_shown), rule.margin_shown))
        yield _describe_margin(weakest, gate.margin)


def _describe_margin(rule: ScoreRule, margin: float) -> str:
    """The margin that these questions can show, and how many would show the one asked for."""
    said = f"has no interval with only {rule.n} questions."
    if not math.isnan(rule.margin_shown):
        said = f"may be up to {number(rule.margin_shown)} points worse, so these {rule.n} "
        said += f"questions can show only a margin above that, not {margin:g}."
    if rule.questions_needed:
        said += f" It would take about {rule.questions_needed} questions."
    return f"The {rule.label.lower()} {said}"
