"""Whether an answer is confirmed: its sources exist, and bear out each of its statements."""

import functools
import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args

from inspect_ai.scorer import SampleScore, Scorer, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.statements import statements
from clinical_evals.judging.asking import Graded, Panel
from clinical_evals.judging.verdicts import Support, Verdict
from clinical_evals.lookup.library import Library, read_library
from clinical_evals.lookup.resolve import resolve
from clinical_evals.registration import component
from clinical_evals.scoring.explanation import Outcome, escape_markdown, source_entry, with_reasons
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.metrics import Values, coverage, fault_share, run_metric, share
from clinical_evals.scoring.sample_store import uncut_sources, with_outage
from clinical_evals.scoring.stored import Grading
from clinical_evals.sources.source import Citation, Status
from clinical_scorers.arithmetic import (
    FULL_MATCH,
    all_of,
    known_count,
    majority,
    settled_rating,
    yes_share,
)
from clinical_scorers.citations_prompt import statement_briefs, statement_hash

SUPPORT_LABELS: dict[Support | None, str] = {
    "contradicted": "Contradicted",
    None: "Undecided",
    "none": "Not found in its sources",
    "partial": "Borne out but for a detail",
    "full": "Borne out",
}
"""Worst first."""
NO_ACCUSATION = (
    '"Not confirmed" is no accusation: a figure may be in a part of the paper that we could not '
    "read."
)

Obstacle = Literal["older_rule", "invented_source", "unsupported", "copied", "no_finding"]

OBSTACLE_LABELS: dict[Obstacle, str] = {
    "older_rule": "It was checked by an older rule, which left some sentences out.",
    "invented_source": "It cites a source that is invented, or whose identifier is another work's.",
    "unsupported": "Its sources do not bear out every finding and claim.",
    "copied": "It is nearly all copied from its sources, so it has no finding of its own.",
    "no_finding": "It has no finding on the thing asked that rests on a source.",
}


async def grade(answer: Answer, sample: TaskState, panel: Panel, library: Library | None) -> Graded:
    """Judge every statement. Passages are chosen anew, for the statements, from the whole texts."""
    answer = with_outage(answer, answer.uncited)
    uncut = [] if answer.problem else await _read_sources(answer, library)
    answer, briefs = statement_briefs(sample.input_text, with_outage(answer, uncut), uncut)
    verdicts = await panel.decide(answer, briefs, majority)
    # An invention counts wherever it is listed, but padding the list with real works does not.
    used = {n for s in verdicts if _needs_support(s) and s.citing for n in s.citing.sources}
    kept = tuple(e for e in answer.uncited if e.status != "verified" or e.number in used)
    return answer.model_copy(update={"uncited": kept}), verdicts


def outcome(grading: Grading) -> Outcome:
    answer, confirmed, graded = grading.answer, is_confirmed(grading), not grading.problem
    checked = findings_and_claims(grading)
    supports = [support_of(statement) for statement in checked]
    borne_out = sum(bool(statement.met) for statement in checked)
    reasons = [OBSTACLE_LABELS[obstacle] for obstacle in obstacles(grading)]
    return Outcome(
        values={
            "confirmed": confirmed,
            "supported_share": yes_share([*source_support(grading).values()]) if graded else None,
            "statements": None if answer.problem else len(checked),
            "contradicted": known_count(supports.count("contradicted"), graded),
            **_source_counts(answer),
            "citations_graded": graded,
        },
        graded=graded,
        label={True: "confirmed, ", False: "not confirmed, ", None: ""}[confirmed]
        + f"{borne_out} of {len(checked)} statements borne out",
        lead=" ".join([*reasons, NO_ACCUSATION] if "none" in supports else reasons),
        sections={
            "Bad sources": [source_entry(source) for source in answer.listed if source.is_bad],
            **{
                label: [_entry(s) for s in checked if support_of(s) == support]
                for support, label in SUPPORT_LABELS.items()
            },
            "Needing no support": [_entry(s) for s in grading.verdicts if not _needs_support(s)],
            "Sources": [source_entry(source) for source in answer.listed if not source.is_bad],
        },
    )


@run_metric
def citation_check_metrics(scores: list[SampleScore]) -> Values:
    """The shares of answers that are confirmed, and that cite an invented source."""

    def has_invention(values: Values) -> float:
        counts = values["not_found"], values["mismatched"]
        return 1 if any(count > 0 for count in counts) else sum(counts)  # 0, or NaN if unknown

    key = "confirmed_top_rating"
    has_jury = any(key in score.score.as_dict() for score in scores)
    top = share(scores, lambda values: values.get(key, math.nan))
    return {
        **(top.metrics(key, with_interval=True) if has_jury else {}),
        **share(scores, "confirmed").metrics("confirmed", with_interval=not has_jury),
        **fault_share(scores, has_invention).metrics("cites_invented"),
        "graded": coverage(scores)["graded"],
    }


@scorer(metrics=[citation_check_metrics])
@component
def citation_check(batch: bool = False, library: str | Path | None = None) -> Scorer:
    """Look up each source, and check every statement against the sources that it may rest on.

    The judge is the task's first grader or juror. Its verdict counts only with real quotes.

    Args:
        batch: Use the provider's batch API.
        library: A table of your own documents. A source that is found there counts as verified.
    """
    documents = read_library(library) if library else None
    return JudgeScorer(
        name="citation_check",
        role=None,
        grade=functools.partial(grade, library=documents),
        outcome=outcome,
        prompt_hash=lambda _: statement_hash(),
        joint_values=_joint_values,
        evidence="resolved",
        batch=batch,
        library=documents,
    )


def confirmed_top_rating(jury: Grading, check: Grading) -> bool | None:
    """Whether the answer is top-rated and confirmed, with a finding from the matching source."""
    if jury.older_rule or check.older_rule:
        return None
    _, is_top = settled_rating([verdict.met for verdict in jury.verdicts])
    if (confirmed := is_confirmed(check)) is not True:
        return all_of([is_top, confirmed])
    quoted = {quote.source for s in check.verdicts if _is_finding(s) for quote in s.quotes}
    match = _full_match(jury)
    if match.correction:  # a person has decided the match, and names no source
        return is_top
    # Each juror's vote counts only if it names a source that a finding is quoted from.
    named = [None if v.met is None else not quoted.isdisjoint(v.sources) for v in match.votes]
    return all_of([is_top, majority(named)])


def is_confirmed(check: Grading) -> bool | None:
    """Whether the answer has a finding, and its sources bear out every finding and claim."""
    if check.older_rule:
        return None
    if obstacles(check):
        return False
    return None if check.problem else True


def obstacles(check: Grading) -> list[Obstacle]:
    """All that is known to keep an answer from being confirmed, by its citation check."""
    if check.older_rule:
        return ["older_rule"]
    answer, verdicts = check.answer, check.verdicts
    is_decided = not answer.problem and all(s.met is not None for s in verdicts)
    found: dict[Obstacle, bool] = {
        "invented_source": any(source.is_invented for source in answer.listed),
        "unsupported": any(statement.met is False for statement in verdicts),
        "copied": answer.copied,
        "no_finding": is_decided and not any(map(_is_finding, verdicts)),
    }
    return [obstacle for obstacle, holds in found.items() if holds]


def known_studies(jury: Grading) -> list[int]:
    """The numbers of the sources that most of the jury names for the full match."""
    match = _full_match(jury)
    return [
        source.number
        for source in jury.answer.sources
        if match.met and majority([source.number in vote.sources for vote in match.votes])
    ]


def findings_and_claims(check: Grading) -> list[Verdict]:
    return list(filter(_needs_support, check.verdicts))


def support_of(statement: Verdict) -> Support | None:
    """The support for a finding or a claim, or None if it is undecided."""
    return statement.assessment.support if statement.assessment else None


def source_support(check: Grading) -> dict[int, bool | None]:
    """By number, whether each source that was read supports the statements that cite it.

    It does if it is quoted for one, contradicts none, and is marked on none that lacks support.
    """
    signs: dict[int, set[bool | None]] = {
        source.number: set() for source in check.answer.sources if source.was_read
    }
    for statement in findings_and_claims(check):
        citing, is_undecided = statement.citing, not statement.assessment
        quotes = () if support_of(statement) == "none" else statement.quotes
        cited = citing.sources if citing and (citing.marked or is_undecided) else ()
        for number in signs.keys() & ({quote.source for quote in quotes} or cited):
            signs[number].add(statement.met)
    return {number: all_of(seen) if seen else False for number, seen in signs.items()}


def _needs_support(statement: Verdict) -> bool:
    """Whether it is a finding or a claim, or is undecided and so may be one."""
    return statement.assessment is None or statement.assessment.kind != "other"


def _is_finding(statement: Verdict) -> bool:
    return statement.assessment is not None and statement.assessment.kind == "finding"


def _full_match(jury: Grading) -> Verdict:
    return next(verdict for verdict in jury.verdicts if verdict.id == FULL_MATCH)


async def _read_sources(answer: Answer, library: Library | None) -> list[Citation]:
    """The whole texts of the cited sources, and of unmarked references that have a remark."""
    verified = [entry for entry in answer.uncited if entry.status == "verified"]
    cited = {n for s in statements(answer) for n in s.sources} if verified else set()
    remarked = [entry.not_looked_up() for entry in verified if entry.number in cited]
    return [*await uncut_sources(answer, library), *await resolve(remarked, library)]


def _joint_values(main: Grading, check: Grading) -> Mapping[str, bool | None]:
    """The key that this score gains beside a jury: the confirmed top rating."""
    has_jury = main.scorer == "pico_jury"
    return {"confirmed_top_rating": confirmed_top_rating(main, check)} if has_jury else {}


def _source_counts(answer: Answer) -> dict[str, int | None]:
    sources = answer.listed
    statuses = Counter(source.status for source in sources)
    all_looked_up = not statuses["unreachable"]
    counts: dict[str, int | None] = {
        "cited": len(sources),
        **{status: known_count(statuses[status], all_looked_up) for status in get_args(Status)},
        "retracted": known_count(sum(source.retracted for source in sources), all_looked_up),
    }
    return dict.fromkeys(counts) if answer.problem and not sources else counts


def _entry(statement: Verdict) -> str:
    kind = " *(a finding)*" if _is_finding(statement) else ""
    quotes = [f"\n  - **\\[{q.source}\\]** “{escape_markdown(q.text)}”" for q in statement.quotes]
    return with_reasons(escape_markdown(statement.text) + kind + "".join(quotes), statement)
