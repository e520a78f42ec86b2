"""A retry must finish a run with the data and prompts that it began with."""

from inspect_ai.log import EvalSpec
from pydantic import ValidationError

from clinical_evals.errors import InputError, first_problem
from clinical_evals.privacy import PRIVATE
from clinical_evals.tasks.provenance import Provenance, provenance_of


def refuse_changes(spec: EvalSpec, now: Provenance) -> None:
    """A retry inherits its log's metadata. In a new run that is `now`, so nothing differs."""
    try:
        then = provenance_of(spec)
    except ValidationError as error:
        raise InputError(
            f"The log has a format that this release does not know ({first_problem(error)}). "
            "Upgrade clinical-evals."
        ) from None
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
    refuse_other_look_ups(then, now.library, now.private)
    hashes = then.prompt_hashes | {now.scorer: then.instructions}
    if reworded := [name for name, h in now.prompt_hashes.items() if hashes.get(name, h) != h]:
        raise InputError(
            f"{' and '.join(reworded)} graded this run with another release's instructions, and "
            "old and new verdicts must not mix. `clinical-evals regrade LOG` grades it afresh, or "
            "gives the command that does. Then retry the log that it writes."
        )


def refuse_other_look_ups(then: Provenance, library: str | None, private: bool) -> None:
    if then.library != library:
        raise InputError(
            "The library of this run has changed since it was begun, and one log must not hold "
            "two versions. Put the earlier file back, or start a new run with `inspect eval`."
        )
    if then.private and not private:
        raise InputError(f"This run was begun in private mode. Set {PRIVATE}=1 to go on with it.")
