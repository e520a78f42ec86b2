"""The one form of every caveat: in a run's warnings, the terminal, the report and JSON."""

from enum import StrEnum

from clinical_evals.records import Record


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
