"""A retry must finish a run with the data and the settings that it began with."""

from inspect_ai.log import EvalSpec

from clinical_evals.errors import InputError
from clinical_evals.privacy import PRIVATE
from clinical_evals.tasks.provenance import Provenance, provenance_of


def refuse_changes(spec: EvalSpec, now: Provenance) -> None:
    """A retry inherits its log's metadata. In a new run that is `now`, so nothing differs."""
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
