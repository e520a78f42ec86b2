"""Why an answer, a vote or a score is missing. These records are stored in logs."""

from enum import StrEnum

from clinical_evals.records import Record


class Cause(StrEnum):
    """The kind of a problem, which decides how it is counted and what would mend it."""

    EMPTY = "empty"
    """The system replied with nothing."""
    NO_REPLY = "no_reply"
    """The file of saved answers has no reply to this question."""
    STOPPED = "stopped"
    """A limit, a filter or a kill ended the reply before it held an answer."""
    CRASH = "crash"
    """The solver raised an error."""
    OUTAGE = "outage"
    """The system's provider was down."""
    OUTAGE_UNTIL_LIMIT = "outage_until_limit"
    """The provider was down until the sample's time ran out, so Inspect counts it as done."""
    OVER_LIMIT = "over_limit"
    """The answer is too long, or cites too many sources, to be graded."""
    UNJUDGEABLE = "unjudgeable"
    """The judge refused the prompt or has no room for it, and would fail on it again."""
    UNDECIDED = "undecided"
    """A judge or a look-up failed, and may succeed if it is asked again."""


class Problem(Record):
    """Code acts on `kind`. `detail` is only for people to read."""

    kind: Cause
    detail: str

    def __str__(self) -> str:
        return self.detail
