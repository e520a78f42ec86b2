"""Which items of the CHART reporting guideline these logs answer. The wording is ours."""

from collections.abc import Sequence

from clinical_analysis.render.section import Section
from clinical_analysis.runs import setup

_HEAD = """\
# CHART: what the logs answer

CHART is the reporting guideline for chatbot health advice studies (Huo et al., 2025,
doi:10.1186/s12916-025-04274-w). This table is an aid, in our own words, and not the checklist:
fill in the published one.

| Item | About | From the logs | Left to the authors |
|---|---|---|---|
"""
_ALL = "All"
_ELSEWHERE = "All, for answers that were made elsewhere"


def checklist(sections: Sequence[Section]) -> str:
    runs = [run for section in sections for run in section.runs]
    saved = [setup.is_saved(run) for run in runs]
    results = [result for run in runs for result in run.results]
    reviewed = any(section.agreement for section in sections)

    def if_asked_here(answered: str, left: str = "") -> tuple[str, str]:
        """The logs know how a system was asked only if the run asked it."""
        if all(saved):
            return "", _ELSEWHERE
        return answered, ". ".join(filter(None, [left, _ELSEWHERE if any(saved) else ""]))

    judging = "methods.txt: the judges, and that they were not told the system"
    harm = "verdicts.csv: penalties and unfaithful answers, where scored"
    if any(result.having("has_error") for result in results):
        harm += "; wrong claims"
    if any(result.having("confirmed") for result in results):
        harm += ". statements.csv: statements that their sources do not bear out"
    rows = [
        ("1", "Title and abstract", "", _ALL),
        ("2", "Background and aims", "", _ALL),
        (
            "3a",
            "Which model, in which version",
            *if_asked_here("methods.txt; prompts/ has the name that was served", "Release dates"),
        ),
        ("3b", "Open or proprietary", "", _ALL),
        ("4a, 4b", "Base or adapted model, and its citation", "", _ALL),
        (
            "4c",
            "Tuning and parameters",
            *if_asked_here("methods.txt: settings and solver arguments", "Any training data"),
        ),
        (
            "5a",
            "Where the prompts came from",
            "methods.txt: the questions' source",
            "Who wrote any prompts of your own, and whether patients took part",
        ),
        ("5b", "The prompts", *if_asked_here("prompts/", "Any sent from outside Inspect")),
        ("6a", "How the model was reached", *if_asked_here("repeat.sh: provider and solver")),
        ("6b", "When and where it was asked", *if_asked_here("methods.txt: dates", "The place")),
        (
            "6c",
            "Separate chats or one",
            *if_asked_here("prompts/: each question begins a new chat", "Any memory of its own"),
        ),
        ("6d", "The answers", "questions.csv", ""),
        ("7a", "The reference standard", "methods.txt; verdicts.csv has the items", "Why it fits"),
        (
            "7b",
            "Who evaluated, and how blind",
            f"{judging}; the clinicians' sheets" if reviewed else judging,
            "Who any clinicians were, and whether patients took part",
        ),
        ("8", "Sample size", "methods.txt: the number of questions", "Why that many"),
        ("9a", "Measures and statistics", "methods.txt", "Why these"),
        ("10a", "Performance", "The leaderboard's tables and figures", ""),
        ("10b", "How answers fell short", "verdicts.csv: each with its reason", "A summary"),
        (
            "10c",
            "Harmful, biased or misleading answers",
            harm,
            "Bias, and how severe any harm is",
        ),
        ("11", "Discussion", "", _ALL),
        ("12a to 12d", "Interests, funding, ethics, protocol", "", _ALL),
        (
            "12e",
            "Data and code",
            "methods.txt: versions and hashes; repeat.sh",
            "Where to get them",
        ),
    ]
    return _HEAD + "".join(f"| {' | '.join(row)} |\n" for row in rows)
