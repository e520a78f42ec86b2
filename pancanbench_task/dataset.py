"""PanCanBench's questions and rubrics, from the Hub or from a user's files."""

import hashlib
from pathlib import Path
from typing import Literal

from inspect_ai.dataset import Sample

from clinical_evals.files import hub
from clinical_evals.files.text import read_bytes, user_path
from clinical_evals.problems import InputError
from clinical_evals.records import fingerprint
from clinical_evals.tasks.benchmark import Questions
from clinical_evals.tasks.provenance import Data
from pancanbench_task.rubrics import read_rubrics

REPOSITORY = "YiminZ07/PanCanBench"
SAMPLE = Path(__file__).parent / "sample"
CURRENT_RELEASE = "3,639 items"
CURRENT_FILE_SHA256 = "1110778292c21fa43feff078ec4f1b43d00ce1201b3e66d1c9274efe2a0946e9"
"""The 3,639-item file's SHA-256, from the authors' Data/input_manifest.json at commit 14b4656."""

Subset = Literal["all", "references"]

_FILE = "rubrics_all_questions_final_version.json"
_PREPRINT = "3,130 items"
_BY_CONTENT = {"8abecb178d317a568882d424af395d923d17622eb4083d0f648679dc907b78c5": _PREPRINT}
_BY_COUNTS = {(282, 3639): CURRENT_RELEASE, (282, 3130): _PREPRINT}
# The questions whose rubrics ask for sources, as Zhao et al. list them.
_REFERENCES = {
    *(58, 102, 113, 116, 122, 171, 173, 178, 179, 180, 181, 184, 185, 187, 193, 197, 198, 199),
    *(202, 203, 206, 207, 212, 219, 223, 226, 227, 229, 237, 239, 241, 242, 244, 252, 253, 255),
    *(259, 264, 276, 279),
}


def load_questions(
    data: str | Path | None, revision: str | None = None, subset: Subset = "all"
) -> Questions:
    kind: Literal["unknown_release", "sample", "own"]  # unless it is a known release
    if data is None:
        path, kind = hub.download(REPOSITORY, revision, ["README.md", "*.json"]), "unknown_release"
    elif revision:
        raise InputError("-T revision= is for the Hub's data. Leave it out, or leave out -T data=.")
    elif data == "sample":
        path, kind = SAMPLE / "rubrics.json", "sample"
    else:
        path, kind = user_path(data), "own"
    file = _file_in(path) if path.is_dir() else path
    samples, notes = read_rubrics(file)
    counts = len(samples), sum(len((sample.metadata or {})["rubric"]) for sample in samples)
    if subset == "references" and len(samples) != 282:
        raise InputError(
            f"subset=references picks from the benchmark's 282 questions, but {data or REPOSITORY} "
            f"has {len(samples)}. Leave it out, or pick questions with --sample-id."
        )
    sha256 = _content_hash(samples)
    file_sha256 = hashlib.sha256(read_bytes(file)).hexdigest()
    release = CURRENT_RELEASE if file_sha256 == CURRENT_FILE_SHA256 else _BY_CONTENT.get(sha256)
    if data is None:  # counts tell the Hub's releases apart, but a user's copy may be reworded
        release = release or _BY_COUNTS.get(counts)
    loaded = Data(
        origin=REPOSITORY if data is None else str(data),
        commit=path.name if data is None else None,
        kind="release" if release else kind,
        release=release or ("sample" if data == "sample" else "custom rubric"),
        questions=counts[0],
        items=counts[1],
        sha256=sha256,
        notes=tuple(notes),
    )
    return Questions(samples, loaded, subset, _REFERENCES if subset == "references" else None)


def _content_hash(samples: list[Sample]) -> str:
    """Hash the questions and rubrics. Runs compare only if it agrees, so it must never change."""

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
