"""PanCanBench's questions and rubrics, from the Hub or from a user's files."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Literal, Self

from inspect_ai.dataset import Sample
from pydantic import FiniteFloat, field_validator, model_validator

from clinical_evals.errors import InputError, some
from clinical_evals.files import hub
from clinical_evals.files.tables import Row, json_row, question_key, read_table
from clinical_evals.files.text import user_path
from clinical_evals.records import Record, fingerprint
from clinical_evals.scoring.stored import RubricItem, RubricItems
from clinical_evals.tasks.benchmark import Questions
from clinical_evals.tasks.provenance import Data
from pancanbench_task.recognition import PREPRINT_SHA256

REPOSITORY = "YiminZ07/PanCanBench"
SAMPLE = Path(__file__).parent / "sample"
CURRENT_RELEASE = "3,639 items"

Subset = Literal["all", "references"]

_FILE = "rubrics_all_questions_final_version.json"
_PREPRINT, _CUSTOM = "3,130 items", "custom rubric"
_RELEASES = {(282, 3639): CURRENT_RELEASE, (282, 3130): _PREPRINT}
# The questions whose rubrics ask for sources, as Zhao et al. list them.
_REFERENCES = {
    *(58, 102, 113, 116, 122, 171, 173, 178, 179, 180, 181, 184, 185, 187, 193, 197, 198, 199),
    *(202, 203, 206, 207, 212, 219, 223, 226, 227, 229, 237, 239, 241, 242, 244, 252, 253, 255),
    *(259, 264, 276, 279),
}


class _Question(Record):
    question_number: int
    question_text: str

    @field_validator("question_number", mode="before")
    @classmethod
    def _without_q(cls, number: object) -> str:
        return question_key(number)

    @field_validator("question_text")
    @classmethod
    def _has_words(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("write the question")
        return text


class _Item(Record):
    item_number: int
    description: str
    min_points: FiniteFloat
    max_points: FiniteFloat

    @field_validator("min_points", "max_points", mode="before")
    @classmethod
    def _as_typed(cls, points: object) -> object:
        """A typeset minus, or "2,5". But "1,000" could be either of two numbers."""
        if not isinstance(points, str):
            return points
        return re.sub(r",(?=\d\d?$)", ".", re.sub("^[−–]", "-", points.strip()))

    @model_validator(mode="after")
    def _is_reward_or_penalty(self) -> Self:
        if not self.description.strip():
            raise ValueError("description is empty. Write the criterion")
        if not (self.min_points == 0 <= self.max_points or self.min_points < 0 == self.max_points):
            raise ValueError(
                f"the points run from {self.min_points:g} to {self.max_points:g}. Give a reward "
                "min_points 0, and a penalty a negative min_points and max_points 0"
            )
        return self


def load_questions(
    data: str | Path | None, revision: str | None = None, subset: Subset = "all"
) -> Questions:
    if data is None:
        path = hub.download(REPOSITORY, revision, ["README.md", "*.json"])
    elif revision:
        raise InputError("-T revision= is for the Hub's data. Leave it out, or leave out -T data=.")
    else:
        path = SAMPLE / "rubrics.json" if data == "sample" else user_path(data)
    samples = _read(_file_in(path) if path.is_dir() else path)
    counts = len(samples), sum(len((sample.metadata or {})["rubric"]) for sample in samples)
    if subset == "references" and len(samples) != 282:
        raise InputError(
            f"subset=references picks from the benchmark's 282 questions, but {data or REPOSITORY} "
            f"has {len(samples)}. Leave it out, or pick questions with --sample-id."
        )
    sha256 = _content_hash(samples)
    release, warnings = _release(data, counts, sha256)
    loaded = Data(
        origin=REPOSITORY if data is None else str(data),
        commit=path.name if data is None else None,
        release=release,
        questions=counts[0],
        items=counts[1],
        sha256=sha256,
        warnings=warnings,
    )
    return Questions(samples, loaded, subset, _REFERENCES if subset == "references" else None)


def _release(
    data: str | Path | None, counts: tuple[int, int], sha256: str
) -> tuple[str, tuple[str, ...]]:
    """The release's name, and warnings. A user's file may be a release with its words changed."""
    release = "sample" if data == "sample" else _RELEASES.get(counts, _CUSTOM)
    if data is not None and release == _PREPRINT and sha256 != PREPRINT_SHA256:
        return _CUSTOM, ()
    if data is not None and release == CURRENT_RELEASE:
        return release, (f"Only its counts show that {data} is the release with {release}.",)
    return release, ()


def _content_hash(samples: list[Sample]) -> str:
    """Stored runs stay comparable only while this does not change, so it names each field."""

    def rubric(sample: Sample) -> list[dict[str, object]]:
        items = (sample.metadata or {})["rubric"]
        return [{"id": item.id, "text": item.text, "points": item.points} for item in items]

    return fingerprint(sorted((s.id, s.input, {"rubric": rubric(s)}) for s in samples))


def _file_in(folder: Path) -> Path:
    """The file that the folder's dataset card declares as the test split.

    Our own reader then reads it, since Arrow's errors would not name the question and item.
    """
    if not (folder / "README.md").exists():
        return user_path(folder / _FILE)
    from datasets import load_dataset_builder

    try:
        (file,) = load_dataset_builder(str(folder.absolute())).config.data_files["test"]
    except Exception as error:  # datasets passes on whatever its YAML and Arrow readers raise
        if (folder / _FILE).exists():
            return folder / _FILE
        raise InputError(
            f"{folder}: README.md does not declare one file as the test split "
            f"({type(error).__name__}). Give the rubric file itself with -T data=FILE."
        ) from None
    return Path(file)


def _read(file: Path) -> list[Sample]:
    """A row is a question with its `rubric_items` or, as in a spreadsheet, one item."""
    texts: dict[int, str] = {}
    rubrics: dict[int, dict[int, RubricItem]] = {}
    rows: dict[int, list[Row]] = defaultdict(list)
    for row in read_table(file, ["question_number", "question_text", "rubric_items|description"]):
        question = row.parse(_Question)
        number, place = (
            question.question_number,
            f"{row.place}, question {question.question_number}",
        )
        nested = "rubric_items" in row.cells
        if number in texts and (nested or texts[number] != question.question_text):
            raise InputError(f"{place}: another question has this number. Give each its own.")
        texts[number] = question.question_text
        rows[number].append(row)
        rubric = rubrics.setdefault(number, {})
        entries = row.cells["rubric_items"] if nested else [row.cells]
        if not isinstance(entries, list):
            raise InputError(f"{place}: rubric_items should be a list of items.")
        for position, entry in enumerate(entries, 1):
            cells = json_row(f"{place}, item {position}", entry).cells
            item_place = f"{place}, item {cells.get('item_number') or position}"
            item = Row(item_place, cells).parse(_Item)
            if item.item_number in rubric:
                raise InputError(f"{item_place}: another item has this number. Give each its own.")
            points = item.max_points or item.min_points
            rubric[item.item_number] = RubricItem(
                id=str(item.item_number), text=item.description, points=points
            )
    if pointless := [
        n for n, r in rubrics.items() if all((c.points or 0) <= 0 for c in r.values())
    ]:
        raise InputError(
            f"{file}, question {some(pointless)}: no item has max_points above 0, so there is "
            "nothing to score out of. Add one."
        )
    return [
        Sample(
            id=number,
            input=texts[number],
            metadata={
                "rubric": RubricItems(rubric.values()),
                "columns": _extra_columns(rows[number]),
            },
        )
        for number, rubric in rubrics.items()
    ]


def _extra_columns(rows: list[Row]) -> dict[str, str]:
    """A spreadsheet may give a question's topic on each of its rows, or on only one."""
    values = defaultdict(set)
    for row in rows:
        for name, value in row.labels({*_Question.model_fields, *_Item.model_fields}).items():
            values[name].add(value)
    return {name: "; ".join(sorted(given)) for name, given in values.items()}
