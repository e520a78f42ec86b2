"""Which column of a rubric holds what, under the headings that people give them."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from clinical_evals.files.tables import Row, column_name
from clinical_evals.problems import InputError

_RELEASED_ITEM = {"item_number", "description", "min_points", "max_points"}
_ID = ("id", "number", "no", "nr", "num")

# Each role's headings, in ranks. A later rank counts only if the file has none of an earlier one,
# so "Item" is the criterion when it stands alone, and the item's id beside "Criterion".
_HEADINGS = {
    "question": (
        "question_text",
        "question questions patient_question patient_s_question clinical_question question_asked",
        "prompt query",
        "scenario clinical_scenario vignette case",
    ),
    "criterion": (
        "rubric_items",
        "criterion criteria description criterion_text criterion_description item_text "
        "item_description rubric_criterion rubric_criteria grading_criterion grading_criteria "
        "scoring_criterion scoring_criteria marking_criterion marking_criteria assessment_criteria",
        "rubric_item checklist_item requirement key_point key_points expected_content",
        "item items rubric rubrics checklist",
    ),
    "must": (
        "must_mention must_include must_say must_contain must_cover must_have must "
        "should_mention should_include should_say should_contain should_cover",
    ),
    "must_not": (
        "must_not_say must_not_mention must_not_include must_not_contain must_not_do must_not "
        "mustn_t_say should_not_say should_not_mention should_not_include should_not_contain "
        "should_not shouldn_t_say must_never_say must_avoid should_avoid do_not_say avoid",
    ),
    "points": (
        "points point pts weight weights weighting marks mark point_value signed_points "
        "points_available points_possible points_if_met",
    ),
    "score": ("score value",),
    "min_points": ("min_points", "minimum_points min_score minimum_score min minimum"),
    "max_points": ("max_points", "maximum_points max_score maximum_score max maximum"),
    "question_id": (
        "question_number",
        " ".join(f"{word}_{id}" for word in ("question", "q") for id in _ID) + " qid",
        " ".join(f"{word}_{id}" for word in ("case", "scenario") for id in _ID) + " q question",
    ),
    "item_id": (
        "item_number",
        " ".join(f"{word}_{id}" for word in ("item", "criterion", "criteria") for id in _ID),
        "item",
    ),
    "id": ("id", "number no nr num"),
}
_NAMES = {role: " ".join(ranks).split() for role, ranks in _HEADINGS.items()}
_CRITERIA = ("criterion", "must", "must_not")

KNOWN_HEADINGS = {name for names in _NAMES.values() for name in names}
PENALTY_HEADINGS = {*_NAMES["must_not"], "penalties", "unacceptable"}
QUESTION_COLUMN = "|".join(["question", *_NAMES["question"]])
_OF_CRITERIA = [name + end for role in _CRITERIA for name in _NAMES[role] for end in ("", "_1")]
CRITERION_COLUMN = "|".join(["criterion", *_OF_CRITERIA])


class CriterionColumn(NamedTuple):
    name: str
    sign: int
    """1 for "Must mention", -1 for "Must not say", and 0 where the points give the sign."""
    points: tuple[str, ...]
    """Its columns of points: none, one with signed points, or a minimum and a maximum."""


class Layout(NamedTuple):
    """A file's column names, by role."""

    question: str | None
    question_id: str | None
    item_id: str | None
    id: str | None
    """A bare "ID" or "No.", which may number either questions or items."""
    criteria: list[CriterionColumn]
    others: list[str]
    is_released: bool = False
    """The benchmark's own layout, whose text is taken exactly as it stands."""

    @property
    def has_released_questions(self) -> bool:
        """Whether the questions have the benchmark's own headings, whatever the items have."""
        return (self.question, self.question_id) == ("question_text", "question_number")


@functools.lru_cache(typed=True)  # JSON repeats its headings for each item
def heading_name(heading: object) -> str:
    """A heading's column name, without the words that people add to a known heading.

    `Points (+/-)` is `points`, `The answer must say` is `must_say`, and `Q #` is `q_number`.
    """
    text = "" if heading is None else str(heading)
    bare = column_name(re.sub(r"#\s*$", " number", re.split(r"[(\[]", text, maxsplit=1)[0]))
    bare = re.sub(r"^(the_)?(answer|response|reply)_(?=must|should)", "", bare)
    return bare if _strip_number(bare) in KNOWN_HEADINGS else column_name(text)


def find_layout(place: str, rows: Sequence[Row]) -> Layout:
    columns = dict.fromkeys(name for row in rows for name in row.cells)  # JSON's rows may differ
    free = columns.copy()

    def take(role: str, number: str = "") -> str | None:
        for rank in _HEADINGS[role]:
            found = [name + number for name in dict.fromkeys(rank.split()) if name + number in free]
            if len(found) > 1:
                raise InputError(
                    f"{place}: the columns {' and '.join(found)} seem to hold the same thing. "
                    "Rename or remove all but one."
                )
            if found:
                del free[found[0]]
                return found[0]
        return None

    def take_points(number: str) -> tuple[str, ...]:
        for roles in (["points"], ["min_points", "max_points"], ["score"]):
            if found := tuple(name for role in roles if (name := take(role, number))):
                return found
        return ()

    question = take("question")
    if _RELEASED_ITEM.issubset(free):
        question_id = take("question_id")
        only = CriterionColumn("description", 0, ("min_points", "max_points"))
        id = None if question_id else take("id")
        others = [name for name in free if name not in _RELEASED_ITEM]
        return Layout(question, question_id, "item_number", id, [only], others, is_released=True)
    criteria = []
    # "Criterion 2" goes with "Points 2".
    for number in dict.fromkeys(name.removeprefix(_strip_number(name)) for name in columns):
        names = {sign: take(role, number) for sign, role in zip((0, 1, -1), _CRITERIA, strict=True)}
        if any(names.values()):
            points = take_points(number)
            # "Must mention" needs no points, and an empty Score may be there for a reviewer.
            is_filled = any(row.cells.get(name) is not None for row in rows for name in points)
            criteria += [
                CriterionColumn(name, sign, points if is_filled or not sign else ())
                for sign, name in names.items()
                if name
            ]
    question_id, item_id = take("question_id"), take("item_id")
    id = None if question_id and item_id else take("id")
    return Layout(question, question_id, item_id, id, criteria, list(free))


def _strip_number(name: str) -> str:
    return re.sub(r"_\d{1,2}$", "", name)
