"""The gate's decision and its reasons, in plain words."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from clinical_analysis.output.terminal import number
from clinical_analysis.render.wording import FAULT_NOUNS, join_words
from clinical_analysis.results.faults import Check, FaultKind
from clinical_analysis.results.gate import Gate
from clinical_analysis.results.gate.critical import CriticalRule
from clinical_analysis.results.gate.margins import FaultRule, ScoreRule, Status
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.runs.measures import CONFIRMED
from clinical_evals.errors import join_truncated

_REGRADE = "`clinical-evals regrade LOG` asks for missing grades."
_REMEDIES = {
    "data": "Grade the old build's answers on the new questions and rubric.",
    "library": "Grade the old build's answers with the new library.",
    "instructions": "`clinical-evals regrade LOG` brings an older log up to date.",
    "citation_check": "Run both with it. `clinical-evals regrade LOG --judge MODEL` sets a judge.",
    "fact_check": "Run both with the same fact checkers.",
}
_OTHER_REMEDY = (
    "Grade both the same way: `clinical-evals regrade LOG --judge MODEL` changes judges."
)


def decision(gate: Gate, new: str, old: str) -> str:
    """The decision in a sentence."""
    if gate.status is Status.FAILED:
        return f"Gate failed: {new} should not replace {old}."
    if gate.status is Status.NOT_SHOWN:
        return f"Gate not passed: it is not shown that {new} may replace {old}."
    if gate.same_answers:
        return f"Gate passed: {new} gives the same answers as {old}."
    return f"Gate passed: {new} is no worse than {old}, within a margin of {gate.margin:g} points."


def reservations(gate: Gate, new_faults: Sequence[Check]) -> Iterator[str]:
    """What a reader must not take the decision to say."""
    serious = [f for f in new_faults if f.kind.is_serious and f.question_id not in gate.unchanged]
    if gate.passed and serious:
        yield f"Read its new serious faults before you release it. It has {len(serious)}."
    if faults := join_words([FAULT_NOUNS[kind][1] for kind in gate.unchecked], "or"):
        yield f"Neither build was checked for {faults}."


def reasons(gate: Gate, shared: SharedQuestions) -> list[str]:
    """Why the gate failed, or else what is not shown and what would show it."""
    if gate.obstacles:
        return [describe_obstacle(setting, shared) for setting in gate.obstacles]
    found = [
        *((gate.status, reason) for reason in _critical_reasons(gate)),
        *((rule.status, _fault_reason(rule, gate.margin)) for rule in gate.faults),
        *((rule.status, " ".join(_score_reason(rule, gate, shared))) for rule in gate.scores),
    ]
    if gate.dropped:
        dropped = (
            f"The new build was not asked question {join_truncated(gate.dropped)}. Ask them all."
        )
        found.append((Status.FAILED, dropped))
    for system in gate.unfinished:
        found.append((Status.NOT_SHOWN, f"The run of {system} is unfinished or has no grades."))
    return [text for status, text in found if status is gate.status and not gate.passed]


def describe_obstacle(setting: str, shared: SharedQuestions) -> str:
    """How two runs differ so as not to be comparable, and what would mend it."""
    values = shared.differing_settings.get(setting)
    how = "" if not values else " ({} against {})".format(*values)
    if setting == "data":
        how = (
            f" (question {join_truncated(shared.edited)})"
            if shared.edited
            else " (no question is shared)"
        )
    return f"The runs differ in {setting}{how}. {_REMEDIES.get(setting, _OTHER_REMEDY)}"


def requirement(rule: CriticalRule) -> str:
    """What a critical question is held to."""
    if rule.kind is not FaultKind.CRITICAL:
        return f"having no {FAULT_NOUNS[rule.kind][0]}"
    if rule.item_id in (None, CONFIRMED.key):
        return f"the {'confirmed ' if rule.item_id else ''}top rating"
    return f'{"avoiding penalty" if rule.is_penalty else "item"} {rule.item_id}, "{rule.text}"'


def name_fault_share(rule: FaultRule) -> str:
    """Such as "Answers with 2 or more wrong claims"."""
    faults = FAULT_NOUNS[rule.kind][1]
    if rule.wording:
        return f'Answers with the penalty "{rule.wording}"'
    if rule.at_least <= 1:
        return f"Answers with {faults}"
    if rule.kind is FaultKind.PENALTY:
        return f"Answers with penalties that weigh {rule.at_least:g} or more"
    return f"Answers with {rule.at_least:g} or more {faults}"


def _critical_reasons(gate: Gate) -> Iterator[str]:
    unmet = defaultdict(list)
    for rule in gate.critical:
        if rule.status is gate.status:
            unmet[rule.question_id].append(requirement(rule))
    for id, requirements in unmet.items():
        if gate.status is Status.FAILED:
            yield f"Critical question {id} newly fails on {join_words(requirements)}."
        else:
            yield f"Critical question {id} is undecided on {join_words(requirements)}. {_REGRADE}"


def _fault_reason(rule: FaultRule, margin: float) -> str:
    old, new, most = (number(100 * s) for s in (rule.old, rule.new, rule.new + rule.undecided))
    rose = f"{name_fault_share(rule)} rose from {old}% to {new}%, more than {margin:g} points"
    if rule.status is Status.FAILED:
        return f"{rose}."
    if not rule.undecided:
        return f"{rose}, though chance or the old build's missing grades could explain that."
    return (
        f"{name_fault_share(rule)} may have risen from {old}% to {most}%, since what is undecided "
        f"or was not checked counts against the new build. {_REGRADE}"
    )


def _score_reason(rule: ScoreRule, gate: Gate, shared: SharedQuestions) -> Iterator[str]:
    new, is_confirmed = shared.a, rule is gate.confirmed_gap
    measure = f"The {rule.label.lower()}"
    if rule.status is Status.FAILED:
        yield f"{measure} is worse: it fell by more than the {gate.margin:g} points allowed."
    elif math.isnan(rule.margin_shown):
        yield f"{measure} has no interval with only {rule.n} questions."
    else:
        yield (
            f"{measure} may be up to {number(rule.margin_shown)} points worse, so these {rule.n} "
            f"questions can show only a margin above that, not {gate.margin:g}."
        )
    if rule.questions_needed and (rule.questions_needed > rule.n + 1 or not rule.unknown):
        yield f"It would take about {rule.questions_needed} questions."
    if empty := sum(result.is_empty for result in new.results):
        yield f"Empty replies count as zero: {new.system} has {empty}."
    if is_confirmed and (lacking := [r.system for r in (new, shared.b) if not r.statement_check]):
        yield f"The statements of {join_words(lacking)} were not checked by today's citation check."
    elif rule.unknown:
        yield f"Answers without a grade count against the new build: {rule.unknown}. {_REGRADE}"
