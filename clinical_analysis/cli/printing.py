"""Each command's result, for a person at a terminal."""

import textwrap
from collections.abc import Sequence

from clinical_analysis.commands.agreement import Agreement
from clinical_analysis.commands.check_judge import JudgeCheck
from clinical_analysis.commands.compare import Comparison
from clinical_analysis.commands.estimate import Estimate
from clinical_analysis.commands.regrade import Regraded
from clinical_analysis.output.terminal import number, say, span, table
from clinical_analysis.reporting.page import Report
from clinical_analysis.statistics.agreement import Pair
from clinical_analysis.statistics.differences import Difference
from clinical_evals.errors import some


def print_report(report: Report) -> None:
    for board in report.leaderboards:
        scale, measure = (100, "Top rating %") if board.measure == "top_rating" else (1, "Score")
        caveat = "" if board.benchmark_result else ", not a benchmark result"
        table(
            f"{board.benchmark} ({board.release}{caveat})",
            ["System", measure, "95% interval", "Graded", "Bounds", "Words", "Not told apart from"],
            [
                (
                    s.system,
                    number(scale * s.mean),
                    span(scale * s.ci_low, scale * s.ci_high),
                    f"{s.graded} of {s.planned}",
                    span(scale * s.worst_case, scale * s.best_case)
                    if s.graded < s.answered
                    else "",
                    number(s.words, 0),
                    some(s.not_told_apart_from, 3),
                )
                for s in board.standings
            ],
        )
        shown = {k: board.settings[k] for k in ("judges", "grading", "evidence", "subset")}
        say("; ".join(f"{k}: {v}" for k, v in shown.items() if v not in ("none", "all")))
        for note in dict.fromkeys(note for standing in board.standings for note in standing.notes):
            say(note)
    if not report.complete:
        say("\nSome answers are ungraded or missing. `clinical-evals regrade LOG` grades the rest.")


def print_comparison(result: Comparison) -> None:
    scale, unit = (100, "percentage points") if result.items else (1, "points")

    def row(name: str, d: Difference) -> Sequence[object]:
        return (
            name,
            d.n,
            number(scale * d.difference, 2, signed=True),
            number(scale * d.stderr, 2),
            span(scale * d.ci_low, scale * d.ci_high, 2),
            f"{d.wins}/{d.ties}/{d.losses}",
        )

    table(
        f"{result.a} minus {result.b}, in {unit}",
        ["Measure", "Questions", "Difference", "Std. error", "95% interval", "Win/tie/loss"],
        [row(result.measure, result), *(row(*item) for item in result.items.items())],
    )
    leader = result.a if result.difference > 0 else result.b
    verdict = f"{leader} is ahead" if result.p_value < 0.05 else "These runs cannot be told apart"
    say(f"\n{verdict} (paired, p = {result.p_value:.2g}).")
    if result.detectable > 0:
        say(
            "The smallest gap that this sample would detect 4 times in 5 is "
            f"{scale * result.detectable:.1f}."
        )
    if result.left_out:
        say(f"Questions left out because they are not graded in both runs: {result.left_out}.")
    for name, (a, b) in result.differing_settings.items():
        say(f"Not comparable: the runs differ in {name} ({a} against {b}).")
    for kind, movers in {"Questions": result.moved_questions, "Items": result.moved_items}.items():
        table(
            f"{kind} that moved most",
            ["Question" if kind == "Questions" else "Question, item", "A", "B", "Text"],
            [
                (
                    ", ".join(filter(None, [m.question_id, m.item_id])),
                    number(scale * m.a),
                    number(scale * m.b),
                    textwrap.shorten(m.text, 110),
                )
                for m in movers
            ],
        )


def print_regraded(result: Regraded) -> None:
    say(
        f"Wrote {result.log}\nOf {result.planned}: {result.graded} graded, "
        f"{result.ungraded} ungraded, {result.unanswered} unanswered."
    )
    for reason in result.reasons[:5]:
        say(f"Ungraded: {reason}")
    if result.unfinished:
        say(
            f"{result.unfinished} were never answered. Finish with: inspect eval-retry {result.log}"
        )


def print_estimate(result: Estimate) -> None:
    priced = any(usage.cost is not None for usage in result.grading["item"])
    for grading, usages in result.grading.items():
        rows = [
            [u.role, u.model, *(f"{n:,}" for n in counts)]
            + [number(u.cost, 2), number(u.cached_cost, 2)] * priced
            for u in usages
            if (counts := (u.calls, u.input_tokens, u.cacheable_tokens, u.output_tokens))
        ]
        table(
            f"{result.task}, {result.questions} questions, -T grading={grading}",
            ["Role", "Model", "Calls", "Tokens in", "Cacheable", "Tokens out"]
            + ["$", "$ if cached"] * priced,
            rows,
        )
    say("\nAssumptions:\n" + "\n".join(f"- {assumption}" for assumption in result.assumptions))


def print_judge_check(result: JudgeCheck) -> None:
    for judge in result.judges:
        table(
            f"Where {judge.judge} differs from both experts",
            ["Question, item", "Judge", "Criterion", "Judge's reason"],
            [
                (
                    f"{d.question_id}, {d.item_id}",
                    "met" if d.met else "not met",
                    d.criterion,
                    d.reason,
                )
                for d in judge.against_both_experts
            ],
        )
    _print_pairs(f"Agreement on {result.items} items, grading={result.grading}", result.pairs)
    table(
        "Judges",
        ["Judge", "Undecided", "Against both experts", "Tokens in", "Tokens out"],
        [
            (
                j.judge,
                j.undecided,
                len(j.against_both_experts),
                f"{j.input_tokens:,}",
                f"{j.output_tokens:,}",
            )
            for j in result.judges
        ],
    )
    for line in [*(f"Log: {judge.log}" for judge in result.judges), *result.failures]:
        say(line)


def print_agreement(result: Agreement) -> None:
    _print_pairs("Agreement with the review sheets", result.pairs)
    say()
    for sheet, empty in result.unfilled.items():
        if empty:
            say(f"Items left empty in {sheet}: {empty}.")
    gap, scale = result.gap, 100 if result.measure == "top_rating" else 1
    say(
        f"Judge minus clinicians on {result.measure}, over {gap.n} fully reviewed questions: "
        f"{number(scale * gap.difference, signed=True)} points "
        f"(95% interval {span(scale * gap.ci_low, scale * gap.ci_high)})."
    )


def _print_pairs(title: str, pairs: Sequence[Pair]) -> None:
    table(
        title,
        ["A", "B", "Items", "Undecided", "Kappa", "95% interval", "F1", "Same", "More lenient"],
        [
            (
                *(p.a, p.b, p.n, p.undecided),
                number(p.kappa, 3),
                span(p.kappa_low, p.kappa_high, 2),
                number(p.f1, 3),
                f"{number(100 * p.agreement, 0)}%",
                {p.a: "A", p.b: "B"}.get(p.more_lenient or "", "neither"),
            )
            for p in pairs
        ],
    )
