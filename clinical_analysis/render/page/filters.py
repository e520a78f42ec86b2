"""The marks that the table of questions can be filtered by, in a reader's words."""

from collections.abc import Mapping, Sequence

from clinical_analysis.render.page.questions import Question
from clinical_analysis.render.page.replies import items_mark, lost_mark, note_mark
from clinical_analysis.render.page.sources import LABELS
from clinical_analysis.render.wording import MISSED_LABELS
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.losses import CAUSES
from clinical_analysis.runs.results import Run
from clinical_scorers.citations import SUPPORT_LABELS

_FAULTS = {
    "statements": ("said-contradicted", "With a contradicted statement"),
    "penalties": ("penalty", "With a penalty"),
    "citations": ("bad-citation", "With a bad citation"),
    "claims": ("wrong-claim", "With a wrong claim"),
}


def filters(
    runs: Sequence[Run],
    board: Leaderboard,
    questions: Sequence[Question],
    graders: Mapping[str, str],
) -> dict[str, dict[str, str]]:
    """Labels by heading and mark. Each fault that was looked for, and any other that is present."""
    scorer = runs[0].measure
    further = {
        "Statements": {
            "confirmed": "Confirmed",
            "not-confirmed": "Not confirmed",
            "top-confirmed": "Top rating, and confirmed",
            "top-not-confirmed": "Top rating, but not confirmed",
            **{
                f"said-{support or 'undecided'}": f"With a statement: {label.lower()}"
                for support, label in SUPPORT_LABELS.items()
                if support != "contradicted"
            },
        },
        "The matching study": {
            **{f"missed-{cause}": label for cause, label in MISSED_LABELS.items()},
            "none-known": "None known",
            "matched-alone": "Found by no other system",
        },
        "Epochs": {"varies": "Varies between epochs"},
        "Rubric items": {
            items_mark(group): f"Missed an item ({board.by}: {group})"
            for standing in board.standings
            for group in standing.missed_items
        },
        "Grading": {
            "unanswered": "Unanswered",
            "missing": "Missing from an unfinished run",
            "ungraded": "Ungraded in any part",
            "partly-graded": "Partly graded",
            "undecided-penalty": "With an undecided penalty",
            "missing-vote": "With a judge's vote missing",
            "fallback-vote": "With a fallback model's vote",
            "draft": "With draft rubric items",
            "undecided-claim": "With an undecided claim",
            "corrected": "Corrected by a person",
            "counted": f"{board.label} known",
            "uncounted": f"{board.label} not known",
            **{f"ungraded-{name}": f"Ungraded by the {label}" for name, label in graders.items()},
            **{f"graded-{name}": f"Graded by the {label}" for name, label in graders.items()},
        },
        "Notes": {
            note_mark(note): note.kind.replace("_", " ").capitalize() for note in board.notes
        },
        "Rating": {f"rated-{n}": f"Rated {n}: {label}" for n, label in scorer.ratings.items()},
        "Why the top rating was lost": {lost_mark(c): c.capitalize() for c in CAUSES},
        "The jury said yes": {f"yes-{key}": label for key, label in scorer.items.items()},
        "Sources": {"cited": "With any source", "invented": "Not found or mismatched", **LABELS},
        "Against the first in the ranking": {m: m.title() for m in ("ahead", "level", "behind")},
    }
    present = {mark for question in questions for cell in question.cells for mark in cell.marks}
    if not runs[1:]:
        present -= {"level", "matched-alone"}
    found = {
        heading: {mark: label for mark, label in labels.items() if mark in present}
        for heading, labels in further.items()
    }
    faults = dict(
        _FAULTS[kind] for kind in _FAULTS if any(kind in s.faults for s in board.standings)
    )
    faults["incomplete"] = "Ungraded or unanswered"
    return {"Faults": faults} | {heading: labels for heading, labels in found.items() if labels}
