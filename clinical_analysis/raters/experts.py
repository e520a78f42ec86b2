"""The PanCanBench study's 40 answers, each item rated by two experts and by the study's judge."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
from inspect_ai.util import download

from clinical_analysis.results.statistics.agreement import Ratings
from clinical_evals.files.tables import plain_id, question_key, read_table
from clinical_evals.files.text import read_text, user_path
from clinical_evals.lookup.cache import cache_folder
from clinical_evals.problems import InputError

_UPSTREAM = "https://raw.githubusercontent.com/YiminZhao97/PanCanBench"
_COMMIT = "5c59e87eb5139392386855ac6115adff4e5f0d9f"
_ANSWERS = "subset_question_response_rubrics.md"
STUDY_JUDGE = "study judge"
_RATERS = {  # of two that are compared, the later is the reference
    STUDY_JUDGE: "ai_grading_results.csv",
    "expert 1": "evaluation_human_expert1.csv",
    "expert 2": "evaluation_human_expert2.csv",
}
_SHA256 = {
    _ANSWERS: "3b63d13f7f0a001819fbc21c0b90b71178e9693e5b83db9da84cbcc7144c47a2",
    _RATERS["expert 1"]: "02d7a748e29e606d3146a05edec63fde93e0ec500385eeba87fd349e5bd1f519",
    _RATERS["expert 2"]: "099ec7b4387eba1e4adf131fc5f3039d09444b47d8590f365508e44c0c56444f",
    _RATERS[STUDY_JUDGE]: "1a062cb735bbdaec2c32e7deb51ae985e9723322ad847d058344f1823e3d1ac9",
}
_PARTS = re.compile(r"^\*\*(?:Question Text|Response|Rubric):\*\*$", re.MULTILINE)
_ITEM = re.compile(r"^\d+\. (.+?) \(Points: (-?\d+)-(\d+)\)$", re.MULTILINE | re.DOTALL)

Rows = list[dict[str, Any]]
"""The entries of a rubric file, each with its question's `answer` too."""


def read_expert_ratings(folder: str | Path | None) -> tuple[Rows, dict[str, Ratings]]:
    """Read the answers, and each rater's ratings. With no folder, the files are downloaded."""
    source = user_path(folder) if folder else _download()
    rows = _answers(user_path(source / _ANSWERS))
    items = {
        (row["question_number"], i["item_number"]) for row in rows for i in row["rubric_items"]
    }
    raters = {name: _ratings(user_path(source / file), items) for name, file in _RATERS.items()}
    return rows, raters


def _answers(path: Path) -> Rows:
    """Items are numbered by position: the Markdown file's numbers have gaps, the ratings' none."""
    _, *sections = re.split(r"^## Question (\d+)$(?=\s+\*\*Model:)", read_text(path), flags=re.M)
    rows = []
    for id, section in zip(sections[::2], sections[1::2], strict=True):
        _, *parts = (part.strip() for part in _PARTS.split(section))
        if len(parts) != 3 or not (found := _ITEM.findall(parts[2])):
            raise InputError(f"{path}, question {id}: needs Question Text, Response and Rubric.")
        items = [
            {"item_number": str(n), "description": text, "min_points": low, "max_points": high}
            for n, (text, low, high) in enumerate(found, 1)
        ]
        question = {"question_number": id, "question_text": parts[0], "rubric_items": items}
        rows.append(question | {"answer": parts[1]})
    if not rows:
        raise InputError(f"{path} has no '## Question N' sections. Use the authors' file.")
    return rows


def _ratings(path: Path, items: set[tuple[str, str]]) -> Ratings:
    ratings = {}
    for row in read_table(path, ["question_id", "rubric_item", "meet_criterion"]):
        key = question_key(row.cells["question_id"]), plain_id(row.cells["rubric_item"])
        met = plain_id(row.cells["meet_criterion"])
        if key in ratings or key not in items or met not in ("0", "1"):
            raise InputError(
                f"{row.place}: each row rates another item of {_ANSWERS}, counted from 1 within "
                "its question, with 0 or 1. Correct this one."
            )
        ratings[key] = met == "1"
    if missing := min(items - ratings.keys(), default=None):
        raise InputError(f"{path}: question {missing[0]}, item {missing[1]} has no rating. Add it.")
    return ratings


def _download() -> Path:
    folder = cache_folder() / "expert-ratings" / _COMMIT
    base = os.environ.get("CLINICAL_EVALS_RATINGS_URL", _UPSTREAM).rstrip("/")
    for name, sha256 in _SHA256.items():
        subfolder = "analysis/" if name.endswith(".csv") else ""
        url = f"{base}/{_COMMIT}/{quote(f'Human AI grading consistency/{subfolder}{name}')}"
        try:
            download(url, sha256, folder / name, timeout=20)
        except (httpx.HTTPError, OSError, ValueError) as error:
            raise InputError(
                f"Could not download {url} with the expected SHA-256 ({error}). Try again, or put "
                "the four files in a folder and give --ratings FOLDER."
            ) from None
    return folder
