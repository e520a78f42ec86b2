"""How judges agree with a reference, in tables and words for the terminal and the page."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from clinical_analysis.output.table import Cell, Table
from clinical_analysis.output.terminal import number, print_table, say
from clinical_analysis.raters.agreement import Agreement
from clinical_analysis.raters.known_cases import CaseCount, CheckedJudges
from clinical_analysis.raters.reference import YES_NO, Disagreement
from clinical_analysis.render.wording import figure, span
from clinical_analysis.results.statistics.agreement import RaterPair

_MOST_LISTED = 5


def scores_table(check: Agreement) -> Table:
    """Each system's result as the clinicians would have it, beside the judge's."""
    rows = [
        {
            "System": s.system,
            "Clinicians' result (95% interval)": figure(s.corrected_with_empty or s.corrected),
            "Without empty replies": figure(s.corrected_with_empty and s.corrected),
            "The judge's mean": number(s.judged and check.scale * s.judged),
            "Judge minus clinicians": figure(s.gap, signed=True),
            "Answers they graded": f"{s.corrected.n} of {s.corrected.questions}",
        }
        for s in check.systems
    ]
    note = "The judge's mean leaves out empty replies. A score needs all an answer's items marked."
    title = "The result by clinicians, estimated from the answers they read"
    return Table.from_rows(title, rows, note)


def favouritism(check: Agreement) -> Iterator[str]:
    """A sentence for each pair of systems to which the judge is shown not to be even-handed."""
    for pair in check.gap_differences:
        if pair.ci_low > 0 or pair.ci_high < 0:
            favoured, other = (pair.a, pair.b) if pair.mean > 0 else (pair.b, pair.a)
            by = f"by {number(abs(pair.scale * pair.mean))} points more than the clinicians do"
            yield f"The judge favours {favoured} over {other} {by}."


def pairs_table(title: str, pairs: Sequence[RaterPair]) -> Table:
    rows = (
        {
            "Who": p.a,
            "Against": p.b,
            "Items": p.n,
            "Undecided": p.undecided or "",
            "Kappa (95% interval)": Cell(number(p.kappa, 3), span(p.kappa_low, p.kappa_high, 2)),
            "F1": number(p.f1, 3),
            "Sensitivity": number(p.sensitivity, 2),
            "Specificity": number(p.specificity, 2),
            "More lenient": p.more_lenient or "",
        }
        for p in pairs
    )
    return Table.from_rows(title, rows)


def print_agreement(result: Agreement) -> None:
    for pair in result.of_the_verdicts:
        agreed = pair.table.both + pair.table.neither
        say(f"The judge agreed with {pair.b} on {agreed} of {pair.n} items.")
    print_table(scores_table(result))
    if result.gap_differences:
        even = "The sheets do not show that the judge favours any of these systems."
        say("\n".join(favouritism(result)) or even)
    print_table(pairs_table("Agreement with the review sheets", result.pairs))
    if unfilled := [f"{count} in {sheet}" for sheet, count in result.unfilled.items() if count]:
        say(f"Items left empty: {', '.join(unfilled)}.")
    say(f"\nItems on which a clinician differs from the judge: {len(result.disagreements)}.")
    for item in result.disagreements[:_MOST_LISTED]:
        _print_disagreement(item, name_system=bool(result.systems[1:]))
    if result.disagreements[_MOST_LISTED:]:
        say(f"\nThese are the first {_MOST_LISTED}. --output writes them all to a sheet.")


def _print_disagreement(item: Disagreement, name_system: bool) -> None:
    system = f" of {item.system}" if name_system else ""
    kind = "penalty" if (item.points or 0) < 0 else "item"
    lines = [
        f"Question {item.question_id}{system}, {kind} {item.item_id}: {item.criterion}",
        f"Judge: {YES_NO[item.judge_met]}. {item.judge_reason}",
        *(f"{mark.sheet}: {YES_NO[mark.met]}. {mark.comment}" for mark in item.clinicians),
    ]
    if item.correction:
        lines.append(f"Since corrected by {item.correction.by}.")
    say("\n" + "\n  ".join(" ".join(line.split()) for line in lines))


def print_next_step(result: Agreement, output: str) -> None:
    if not result.disagreements:
        say(f"There is nothing to correct, so {output} was not written.")
        return
    say(f"\nWrote {output}. Sign the rows that overrule the judge, and delete the others. Then:")
    disputed = {item.system for item in result.disagreements}
    for log in (system.log for system in result.systems if system.system in disputed):
        say(shlex.join(["clinical-evals", "regrade", log, "--corrections", output]))


def print_check(result: CheckedJudges) -> None:
    print_table(pairs_table(f"Agreement on items, with grading={result.grading}", result.pairs))
    if result.kinds:
        print_table(_kinds_table(result.kinds))
    say()
    for model, used in result.usage.items():
        sent, received = number(used.input_tokens, 0), number(used.output_tokens, 0)
        say(f"{model}: {sent} tokens in, {received} out.")
    if wrong := Counter(item.judge for item in result.disagreements):
        counts = ", ".join(f"{judge} {count}" for judge, count in wrong.items())
        say(f"Verdicts against every reference: {counts}. --json lists them, with the reasons.")
    say(f"Log: {result.log}")


def _kinds_table(judges: dict[str, dict[str, CaseCount]]) -> Table:
    """A row for all cases, and one for each kind in which some judge was not always right."""
    rows = {"all": {judge: _count(kinds.values()) for judge, kinds in judges.items()}}
    for kind in (kind for own in judges.values() for kind, c in own.items() if c.right < c.n):
        rows[kind] = {judge: _count([own[kind]]) for judge, own in judges.items() if kind in own}
    return Table.from_rows(
        "Model-written cases that were judged rightly",
        ({"Kind of case": kind, **cells} for kind, cells in rows.items()),
        "The cases are clear-cut. A judge that fails them is unfit; one that passes may still err "
        "on real answers.",
    )


def _count(counts: Collection[CaseCount]) -> str:
    right = f"{sum(count.right for count in counts)} of {sum(count.n for count in counts)}"
    undecided = sum(count.undecided for count in counts)
    return f"{right}, {undecided} undecided" if undecided else right
