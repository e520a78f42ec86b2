"""An answer's sources, each with what is known against it, worst first."""

from typing import NamedTuple

from clinical_analysis.logs.results import Result
from clinical_evals.answers.citation import Citation
from clinical_evals.judging.verdicts import Verdict
from clinical_scorers.citations import source_support

FAULTS = {
    "not_found": "Not found, likely invented",
    "mismatched": "Mismatched, with another work's identifier",
    "retracted": "Retracted",
    "unsupported": "Does not support the answer",
}
"""What makes a citation bad, worst first."""
_DOUBTS = {
    "unreachable": "Unreachable, as a registry was down",
    "unverified": "Unverified, as it could not be checked",
    "support_undecided": "Support undecided",
}
LABELS = FAULTS | _DOUBTS | {"verified": "Verified", "supported": "Supports the answer"}
_SUPPORT = {True: "supported", False: "unsupported", None: "support_undecided"}


class Checked(NamedTuple):
    source: Citation
    support: Verdict | None
    is_uncited: bool
    """It is in the answer's own list, but no marker points to it."""
    read_by_jurors: str | None

    @property
    def marks(self) -> list[str]:
        """The keys of `LABELS` that apply, worst first."""
        found = {
            self.source.status,
            "retracted" if self.source.retracted else None,
            _SUPPORT[self.support.met] if self.support else None,
        }
        return [mark for mark in LABELS if mark in found]

    @property
    def faults(self) -> list[str]:
        return [mark for mark in self.marks if mark in FAULTS]

    @property
    def severity(self) -> list[int]:
        """It sorts the worst first."""
        return [list(LABELS).index(mark) for mark in self.marks]

    @property
    def tone(self) -> str:
        if self.faults:
            return "bad"
        return "good" if self.marks and self.marks[0] not in _DOUBTS else "open"


def checked_sources(result: Result) -> list[Checked]:
    check = result.having("cited")
    answer = (check or result.main).grading.answer
    reasons = {v.id: v.votes for v in check.grading.verdicts if not v.citing} if check else {}
    support = {
        str(number): Verdict(id=str(number), text="", met=met, votes=reasons.get(str(number), ()))
        for number, met in (source_support(check.grading) if check else {}).items()
    }
    main = result.main.grading
    shown = main.answer.sources if main.evidence == "resolved" else ()
    read = {source.number: source.real_text for source in shown}
    cited = [
        Checked(source, support.get(str(source.number)), False, read.get(source.number))
        for source in answer.sources
    ]
    uncited = [Checked(source, None, True, None) for source in answer.uncited if source.status]
    return sorted(cited + uncited, key=lambda checked: checked.severity)
