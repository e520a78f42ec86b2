"""The three ways to say that something is wrong: an error, a stored problem, and a note."""

from collections.abc import Iterable
from enum import StrEnum

import click
from pydantic import ValidationError

from clinical_evals.keys import without_keys
from clinical_evals.records import Record


class InputError(click.ClickException, ValueError):
    """A mistake that the user can mend. `inspect` and `clinical-evals` print it untraced."""

    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(without_keys(message))


def first_problem(error: ValidationError) -> str:
    """One line on the first thing that pydantic refused."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        return f"{field} is missing"
    return f"{field} is {problem['input']!r:.60}: {message}" if field else message


def join_truncated(names: Iterable[object], most: int = 8) -> str:
    """Join the names with commas, keeping the list short enough for a message."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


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
    """Why an answer is missing or ungraded. Code acts on `kind`, and `detail` is for people."""

    kind: Cause
    detail: str

    def __str__(self) -> str:
        return self.detail


class Severity(StrEnum):
    """How much a note should worry a reader, worst first."""

    SERIOUS = "serious"
    """A figure rests on missing or doubtful grades."""
    CAUTION = "caution"
    """The figures are right, but are easily read as more than they are."""
    INFO = "info"
    """A fact about how the input was read or the run was set up."""


class Note(Record):
    """Something that a reader should know. Code selects notes by `kind`, never by their words."""

    kind: str
    severity: Severity = Severity.CAUTION
    fact: str
    """A sentence that stands alone. It holds no path, so it can be published."""
    remedy: str = ""
    """What the user can do about it."""
    system: str = ""
    """The system that it is about, if it is about one."""
    questions: tuple[str, ...] = ()
    """The ids of the questions that it is about."""

    @property
    def rank(self) -> int:
        """A sorting key that puts the worst first."""
        return list(Severity).index(self.severity)

    def __str__(self) -> str:
        return f"{self.fact} {self.remedy}".strip()
