"""Private mode, in which text goes only to the models that the user named."""

import os

PRIVATE = "CLINICAL_EVALS_PRIVATE"


def is_private() -> bool:
    """Any value but a plain no turns it on, so that a typing slip sends nothing out."""
    return os.environ.get(PRIVATE, "").strip().lower() not in ("", "0", "false", "no", "off")
