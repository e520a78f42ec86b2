"""Notes on a whole run: answers without a grade, missing votes, and doubtful answers."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from clinical_evals.problems import Cause, Note, Severity
from clinical_evals.scoring.stored import Scored

SCORER_LABELS = {"citation_check": "the citation check", "fact_check": "the fact check"}

_REGRADE, _RETRY = "`clinical-evals regrade {log}`", "`inspect eval-retry {log}`"
_CAUSES = {
    Cause.EMPTY: ("empty", "Each counts as nothing earned."),
    Cause.NO_REPLY: (
        "missing from the saved answers",
        "Add those replies to the file, and run again.",
    ),
    Cause.OUTAGE: (
        "lost to an outage of the system's provider",
        f"Once it is back, {_RETRY} asks only those again.",
    ),
    # To Inspect, a sample that met its limit is done. Regrading marks it to be asked again.
    Cause.OUTAGE_UNTIL_LIMIT: (
        "lost to an outage of the system's provider that outlasted the time limit",
        f"Once it is back, run {_REGRADE}, and then `inspect eval-retry` on the new log.",
    ),
    Cause.CRASH: (
        "lost to an error in the solver",
        f"Once that is mended, {_RETRY} asks only those again.",
    ),
    Cause.STOPPED: (
        "missing because the reply was stopped",
        "If a limit was the cause, raise it and run again.",
    ),
    Cause.OVER_LIMIT: (
        "ungraded for being over a limit",
        "No judge is asked about such an answer. Have the system write less, and run again.",
    ),
    Cause.UNJUDGEABLE: (
        "ungraded because the judge cannot take them",
        "The same judge would fail again. Choose another with `clinical-evals regrade {log} "
        "--judge MODEL`, for each run that you compare.",
    ),
    Cause.UNDECIDED: ("ungraded", f"{_REGRADE} asks for what is missing."),
}
"""What follows "3 of 20 answers are", and the remedy."""

_CAUTIONS = {
    "cut_off": (
        "were cut off by a token limit or a filter, and graded as they stand.",
        "Consider raising --max-tokens.",
    ),
    "dangling_markers": (
        "have citation markers that point to no source.",
        "If the system knows its sources, attach them with cite() or add_sources(), or in a "
        "sources column beside saved answers.",
    ),
    "unread_sources": (
        "may have been held back by sources that could not be read.",
        "To vouch for your own documents, give -T library=FILE. To take all sources as given, "
        "use -T evidence=as_cited.",
    ),
}
"""By kind of note, what follows "3 of 20 answers", and the remedy."""
_FEW_DANGLING = 0.1  # as a share of the answers


class RunTally:
    """Counts one answer at a time, so that a large log need not be in memory."""

    def __init__(self, is_regraded: bool = False) -> None:
        self._is_regraded = is_regraded
        self.answers = 0
        self.ungraded: dict[tuple[str, Cause], list[tuple[str, str]]] = defaultdict(list)
        """By scorer and cause, each question's id and its problem's detail."""
        self.votes_asked = Counter[tuple[str, str]]()
        """By scorer and judge."""
        self.votes_missing: dict[tuple[str, str], list[str]] = defaultdict(list)
        """By scorer and judge, the question of each vote that is missing."""
        self._fallback_votes: dict[tuple[str, str], list[str]] = defaultdict(list)
        """By judge and the fallback model that voted in its place, the question of each vote."""
        self._cautions: dict[str, list[str]] = defaultdict(list)

    def add(self, question: str, scores: Mapping[str, Scored]) -> None:
        """Count one answer's scores, which are by scorer, with the main one first."""
        self.answers += 1
        for position, (scorer, scored) in enumerate(scores.items()):
            grading, is_main = scored.grading, position == 0
            for kind in _cautions(scored) if is_main else ():
                self._cautions[kind].append(question)
            if (is_main or grading.answer.text) and (cause := scored.cause):
                if cause is Cause.OUTAGE_UNTIL_LIMIT and self._is_regraded:
                    cause = Cause.OUTAGE
                self.ungraded[scorer, cause].append((question, str(grading.problem)))
            for vote in (vote for verdict in grading.verdicts for vote in verdict.votes):
                if grading.judges[1:]:  # without a lone judge's vote, the answer is ungraded
                    self.votes_asked[scorer, vote.seat] += 1
                    if vote.met is None:
                        self.votes_missing[scorer, vote.seat].append(question)
                if vote.in_place_of:
                    self._fallback_votes[vote.seat, vote.judge].append(question)

    def notes(self, log: str) -> list[Note]:
        """The notes, worst first. A note on answers without a grade has their cause as its kind."""
        return sorted(self._notes(shlex.quote(log)), key=lambda note: note.rank)

    def _notes(self, log: str) -> Iterator[Note]:
        for (scorer, cause), answers in self.ungraded.items():
            ids, details = zip(*answers, strict=True)
            what, remedy = _CAUSES[cause]
            where = f"In {SCORER_LABELS[scorer]}, " if scorer in SCORER_LABELS else ""
            fact = f"{where}{len(answers)} of {self.answers} answers are {what}."
            if cause is not Cause.EMPTY:
                fact += f" Most often: {Counter(details).most_common(1)[0][0].rstrip('.')}."
            yield _note(cause, fact, remedy.format(log=log), ids, cause is not Cause.EMPTY)
        for (scorer, judge), questions in self.votes_missing.items():
            count = f"{len(questions)} of {self.votes_asked[scorer, judge]}"
            fact = f"{judge} is missing {count} votes, so those items are left to the other judges."
            remedy = _CAUSES[Cause.UNDECIDED][1].format(log=log)
            yield _note("missing_votes", fact, remedy, questions, is_serious=True)
        for (judge, fallback), questions in self._fallback_votes.items():
            why = f"by the fallback model {fallback}, because {judge} refused"
            yield _note("fallback_votes", f"{len(questions)} votes are {why}.", "", questions)
        for kind, questions in self._cautions.items():
            if kind != "dangling_markers" or len(questions) >= _FEW_DANGLING * self.answers:
                what, remedy = _CAUTIONS[kind]
                fact = f"{len(questions)} of {self.answers} answers {what}"
                yield _note(kind, fact, remedy, questions)


def _note(kind: str, fact: str, remedy: str, ids: Iterable[str], is_serious: bool = False) -> Note:
    severity = Severity.SERIOUS if is_serious else Severity.CAUTION
    questions = tuple(dict.fromkeys(ids))
    return Note(kind=kind, severity=severity, fact=fact, remedy=remedy, questions=questions)


def _cautions(main: Scored) -> Iterator[str]:
    """The kinds of caution that apply to one answer."""
    answer = main.grading.answer
    if answer.cut_off:
        yield "cut_off"
    if answer.dangling:
        yield "dangling_markers"
    # A record can be verified and still have no text, as many of Crossref's do.
    unread = any(s.status in ("verified", "unverified") and not s.was_read for s in answer.sources)
    if unread and main.values.get("top_rating") == 0:
        yield "unread_sources"
