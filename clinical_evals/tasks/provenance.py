"""What a log's header records about its run, and what follows from it."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from inspect_ai.log import EvalSpec
from pydantic import Field

from clinical_evals.judging.seating import Role, model_name, vendor
from clinical_evals.privacy import PRIVATE
from clinical_evals.problems import InputError, Note
from clinical_evals.records import Record, fingerprint
from clinical_evals.scoring.sample_store import REGRADE_FIRST
from clinical_evals.scoring.stored import FORMAT, GradingSettings

DATA_HASH = "data_sha256"
"""A key of each sample's metadata. It shows if a log holds samples of two versions of the data."""


class Data(Record):
    origin: str
    """A Hub repository, a path, or "sample"."""
    commit: str | None = None
    kind: Literal["release", "unknown_release", "sample", "own", "own_questions"]
    """A release, or one on the Hub that we do not know; our sample; a user's own data; or their
    questions with the official rubric."""
    release: str
    """What to call it, such as "3,639 items"."""
    questions: int
    items: int
    sha256: str
    notes: tuple[Note, ...] = ()

    @property
    def is_known_release(self) -> bool:
        return self.kind == "release"


class Provenance(Record):
    format: Literal[4] = FORMAT
    suite_version: str = Field(default_factory=lambda: version("clinical-evals"))
    benchmark: str
    # With these, a log of a benchmark that is not installed can still be analysed.
    credit: str = ""
    licence: str = ""
    data: Data
    scorer: str
    """The main scorer's name."""
    settings: dict[str, GradingSettings]
    """By scorer, without the judges."""
    reader_version: int = 1
    private: bool = False
    citations: bool = True
    subset: str = "all"
    # The run adds these as it starts. Without scores, nothing else in the log would tell them.
    saved_as: str | None = None
    """The name that the solver gives its system: that of saved answers, or of an endpoint."""
    judges: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By role, with the default ones, which Inspect does not record."""

    @property
    def task_version(self) -> str:
        """A hash of all that must not mix, since `eval-set` resumes only logs of one version."""
        library = next((each.library for each in self.settings.values() if each.library), None)
        hashes = {scorer: each.prompt_hash for scorer, each in self.settings.items()}
        return fingerprint(self.format, self.data.sha256, library, hashes, self.private)[:8]


def is_our_log(spec: EvalSpec) -> bool:
    return "suite_version" in (spec.metadata or {})


def provenance_of(spec: EvalSpec) -> Provenance:
    """Read the header of a log in today's format, and refuse any other."""
    metadata = dict(spec.metadata or {})
    if metadata["format"] != FORMAT:  # `inspect eval-retry` reads a log without migrating it
        raise InputError(REGRADE_FIRST)
    if spec.solver == "cited_answer":  # named on the command line, it has its own options
        metadata["citations"] = (spec.solver_args or {}).get("citations", True)
    return Provenance.model_validate(metadata)


def refuse_changes(spec: EvalSpec, now: Provenance) -> None:
    """Refuse a retry that has other data or settings than its run began with.

    A retry inherits its log's header. In a new run the header is `now`, so nothing differs.
    """
    then = provenance_of(spec)
    if then.data.sha256 != now.data.sha256:
        undo = "Put the earlier files back and retry, or start a new run with `inspect eval`."
        if then.data.commit != now.data.commit:
            undo = f"Start a new run, with -T revision={then.data.commit} for the earlier data."
        raise InputError(
            f"The questions or the rubric in {now.data.origin} have changed since this run was "
            f"begun (hash {then.data.sha256[:8]}, now {now.data.sha256[:8]}), and one log must not "
            f"hold two versions. {undo} `clinical-evals regrade LOG` grades the answers that the "
            "log has, by its own rubric."
        )
    if then.private and not now.private:
        raise InputError(f"This run was begun in private mode. Set {PRIVATE}=1 to go on with it.")
    for scorer in then.settings.keys() & now.settings.keys():
        changed = then.settings[scorer].differences(now.settings[scorer])
        refuse_other_look_ups(changed)
        if "prompt_hash" in changed:
            raise InputError(
                f"{scorer} graded this run with another release's instructions, and old and new "
                "verdicts must not mix. `clinical-evals regrade LOG` grades it afresh. Then "
                "retry the log that it writes."
            )


def refuse_other_look_ups(changed: list[str]) -> None:
    """Refuse to go on with a log if these changed settings would give its sources other texts."""
    if "library" in changed:
        raise InputError(
            "The library of this run has changed since it was begun, and one log must not hold "
            "two versions. Put the earlier file back, or start a new run with `inspect eval`."
        )
    if "private" in changed:
        raise InputError(
            "This run looked its sources up, which private mode would not, and one log must not "
            f"hold both kinds. Set {PRIVATE}=0 to go on with it, or start a new run."
        )


def system_name(spec: EvalSpec) -> str:
    """The system's name: `--metadata system=`, the solver's own for it, or model and solver."""
    if given := (spec.metadata or {}).get("system"):
        return str(given)
    if _is_named_by_solver(spec):
        return model_under_test(spec)
    if spec.solver in (None, "cited_answer"):
        return spec.model
    solver = Path(str(spec.solver).rpartition("@")[2]).stem
    return solver if spec.model == "none/none" else f"{spec.model} + {solver}"


def model_under_test(spec: EvalSpec) -> str:
    """The model under test, whatever the run is called. Saved answers have only their name."""
    if _is_named_by_solver(spec):
        metadata, options = spec.metadata or {}, spec.solver_args or {}
        named = metadata.get("saved_as") or options.get("system") or metadata.get("system")
        return str(named or Path(options["path"]).stem)
    return system_name(spec) if spec.model.startswith("none/") else spec.model


def _is_named_by_solver(spec: EvalSpec) -> bool:
    return spec.solver == "saved_answers" or bool((spec.metadata or {}).get("saved_as"))


def is_whole(spec: EvalSpec) -> bool:
    """False if `--limit` or `--sample-id` left out some of the task's questions."""
    return len(spec.dataset.sample_ids or []) == spec.dataset.samples


def is_benchmark_result(data: Data, judges: Sequence[str], whole: bool = True) -> bool:
    """Whether real judges graded a known release, in full or as a named subset."""
    recorded = any(judge.startswith("mockllm/") for judge in judges)
    return data.is_known_release and whole and not recorded


def same_provider(model: str, judges: Sequence[str]) -> list[str]:
    return [judge for judge in judges if vendor(judge) == vendor(model)]


def judge_notes(
    role: Role, system: str, judges: Sequence[str], model_under_test: str
) -> list[Note]:
    """Notes on what may bias these judges."""
    itself = " It is the model under test itself."
    notes = [
        Note(
            kind="own_provider",
            fact=f"The judge {judge} is from the same AI vendor as {system}, and may favour it."
            + (itself if model_name(judge) == model_under_test else ""),
            system=system,
        )
        for judge in same_provider(model_under_test, judges)
    ]
    if role == "jurors" and len({vendor(judge) for judge in judges}) < 3:
        fact = "The jury's models come from fewer than three AI vendors, so they may err alike."
        notes.append(Note(kind="few_providers", fact=fact))
    return notes
