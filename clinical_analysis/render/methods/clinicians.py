"""The methods text's paragraph on the clinicians' check."""

import functools
from collections.abc import Iterator

from clinical_analysis.raters.agreement import Agreement
from clinical_analysis.render.terminal import number, span, with_interval


def clinicians_check(check: Agreement) -> Iterator[str]:
    points = functools.partial(with_interval, scale=check.scale)
    sheets = len(check.unfilled)
    yield (
        f"Clinicians filled in {sheets} review sheet{'s' if sheets > 1 else ''} of randomly drawn "
        "answers, with neither the systems' names nor the verdicts shown."
    )
    for place, pair in enumerate(check.of_the_verdicts, 1):
        yield (
            f"Against sheet {place}, over {pair.n} items, the judging had a Cohen's kappa of "
            f"{number(pair.kappa, 2)} (95% interval {span(pair.kappa_low, pair.kappa_high, 2)}), "
            f"a sensitivity of {number(pair.sensitivity, 2)} and a specificity of "
            f"{number(pair.specificity, 2)}."
        )
    scored = [system for system in check.systems if system.corrected.n]
    if scored:
        yield (
            "The score that they would give to all answers was estimated by prediction-powered "
            "inference (Angelopoulos et al., arXiv:2311.01453), with a Student's t interval whose "
            "variance has a floor for small samples."
        )
    for system in scored:
        score = system.corrected
        yield (
            f"For {system.system} it was {points(score.mean, score.ci_low, score.ci_high)}, from "
            f"{score.n} of {score.questions} answered questions."
        )
    for gap in check.gap_differences:
        yield (
            f"The judge's gap to the clinicians for {gap.a}, minus that for {gap.b}, was "
            f"{points(gap.difference, gap.ci_low, gap.ci_high)}."
        )
