"""An answer's sources, each with what is known against it, worst first."""

from typing import NamedTuple

from clinical_analysis.runs.results import Result
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.sources.citation import Citation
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
    support: str | None = None
    """One of `LABELS`, if the citation check read it."""
    verdict: Verdict | None = None
    """Logs of formats 1 and 2 have one for each source, in place of statements."""
    read_by_jurors: str | None = None
    is_uncited: bool = False
    """It is in the answer's own list, but no marker points to it."""

    @property
    def marks(self) -> list[str]:
        """The keys of `LABELS` that apply, worst first."""
        found = {self.source.status, self.source.retracted and "retracted", self.support}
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
    check = result.citation_check
    answer = (check or result.main).grading.answer
    verdicts = {v.id: v for v in check.grading.verdicts if not v.citing} if check else {}
    support = (
        {n: _SUPPORT[met] for n, met in source_support(check.grading).items()} if check else {}
    )
    main = result.main.grading
    shown = main.answer.sources if main.evidence == "resolved" else ()
    read = {source.number: source.real_text for source in shown}
    cited = [
        Checked(s, support.get(s.number), verdicts.get(str(s.number)), read.get(s.number))
        for s in answer.sources
    ]
    uncited = [Checked(source, is_uncited=True) for source in answer.uncited if source.status]
    return sorted(cited + uncited, key=lambda checked: checked.severity)
