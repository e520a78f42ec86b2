"""The PanCanBench study's 40 answers, each item rated by two experts and by the study's judge."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import httpx

from clinical_analysis.render.files import writing
from clinical_analysis.results.statistics.agreement import Ratings
from clinical_evals.errors import InputError
from clinical_evals.files.tables import plain_id, question_key, read_table
from clinical_evals.files.text import read_text, user_path
from clinical_evals.lookup.cache import cache_folder, write_whole

_UPSTREAM = "https://raw.githubusercontent.com/YiminZhao97/PanCanBench"
_COMMIT = "5c59e87eb5139392386855ac6115adff4e5f0d9f"
_ANSWERS = "subset_question_response_rubrics.md"
_RATERS = {
    "expert 1": "evaluation_human_expert1.csv",
    "expert 2": "evaluation_human_expert2.csv",
    "study judge": "ai_grading_results.csv",
}
_SHA256 = {
    _ANSWERS: "3b63d13f7f0a001819fbc21c0b90b71178e9693e5b83db9da84cbcc7144c47a2",
    _RATERS["expert 1"]: "02d7a748e29e606d3146a05edec63fde93e0ec500385eeba87fd349e5bd1f519",
    _RATERS["expert 2"]: "099ec7b4387eba1e4adf131fc5f3039d09444b47d8590f365508e44c0c56444f",
    _RATERS["study judge"]: "1a062cb735bbdaec2c32e7deb51ae985e9723322ad847d058344f1823e3d1ac9",
}
_PARTS = re.compile(r"^\*\*(?:Question Text|Response|Rubric):\*\*$", re.MULTILINE)
_ITEM = re.compile(r"^\d+\. (.+?) \(Points: (-?\d+)-(\d+)\)$", re.MULTILINE | re.DOTALL)


class RatedAnswer(NamedTuple):
    id: str
    question: str
    answer: str
    items: list[tuple[str, int, int]]
    """Description, min_points and max_points."""


def read_expert_ratings(folder: str | Path | None) -> tuple[list[RatedAnswer], dict[str, Ratings]]:
    """Items are numbered by position: the Markdown file's numbers have gaps, the ratings' none."""
    source = user_path(folder) if folder else _downloaded()
    answers = _answers(user_path(source / _ANSWERS))
    items = {(a.id, str(n)) for a in answers for n in range(1, len(a.items) + 1)}
    raters = {name: _ratings(user_path(source / file), items) for name, file in _RATERS.items()}
    return answers, raters


def _answers(path: Path) -> list[RatedAnswer]:
    _, *sections = re.split(r"^## Question (\d+)$(?=\s+\*\*Model:)", read_text(path), flags=re.M)
    answers = []
    for id, section in zip(sections[::2], sections[1::2], strict=True):
        _, *parts = (part.strip() for part in _PARTS.split(section))
        if len(parts) != 3 or not (items := _ITEM.findall(parts[2])):
            raise InputError(f"{path}, question {id}: needs Question Text, Response and Rubric.")
        answers.append(
            RatedAnswer(id, parts[0], parts[1], [(t, int(lo), int(hi)) for t, lo, hi in items])
        )
    if not answers:
        raise InputError(f"{path} has no '## Question N' sections. Use the authors' file.")
    return answers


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
    if missing := sorted(items - ratings.keys()):
        raise InputError(
            "{}: question {}, item {} has no rating. Add it.".format(path, *missing[0])
        )
    return ratings


def _downloaded() -> Path:
    folder = cache_folder() / "expert-ratings" / _COMMIT
    base = os.environ.get("CLINICAL_EVALS_RATINGS_URL", _UPSTREAM).rstrip("/")
    for name, sha256 in _SHA256.items():
        file = folder / name
        if file.exists() and hashlib.sha256(file.read_bytes()).hexdigest() == sha256:
            continue
        subfolder = "analysis/" if name.endswith(".csv") else ""
        upstream = f"Human AI grading consistency/{subfolder}{name}"
        url = f"{base}/{_COMMIT}/{quote(upstream)}"
        advice = "Try again, or put the four files in a folder and give --ratings FOLDER."
        try:
            content = httpx.get(url, timeout=20, follow_redirects=True).raise_for_status().content
        except httpx.HTTPError as error:
            raise InputError(
                f"Could not download {url} ({type(error).__name__}). {advice}"
            ) from None
        if hashlib.sha256(content).hexdigest() != sha256:
            raise InputError(f"{url} does not have the expected SHA-256. {advice}")
        with writing(file):
            write_whole(file, content)
    return folder
