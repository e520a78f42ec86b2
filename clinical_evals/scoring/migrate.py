"""Bringing a log of an earlier format up to today's. Nothing else knows of an old format.

Each part says its own format, or shows it by its shape, since `inspect score` adds new scores to
an old log.
"""

import math
from typing import Any

from inspect_ai.log import EvalLog, EvalSample, EvalSpec, HeadlineMetric
from inspect_ai.scorer import Score, ScoreEdit

from clinical_evals.judging.models import reply_settings
from clinical_evals.privacy import PRIVACY
from clinical_evals.problems import Cause, InputError
from clinical_evals.scoring.sample_store import ANSWER, LOOKED_UP, PENDING_VOTES, first_set_in
from clinical_evals.scoring.stored import FORMAT
from clinical_evals.sources.source import Citation

_Json = dict[str, Any]

# Before format 4, only a problem's words told its kind.
_CAUSES = {
    "the answer is empty": Cause.EMPTY,
    "no reply was saved": Cause.NO_REPLY,
    "the solver failed": Cause.CRASH,
}
_UNJUDGEABLE = ("moderation refused this prompt", "too long for its context window")
_KINDS_OF_DATA = {
    **dict.fromkeys(("custom rubric", "unofficial rubric", "local rubric"), "own"),
    "own questions, official rubric": "own_questions",
}
_ROLES = {"pancan_rubric": "grader", "pico_jury": "jurors", "fact_check": "fact_checkers"}


def migrate(log: EvalLog) -> EvalLog:
    """Change the log in place, and return it."""
    if (found := (log.eval.metadata or {})["format"]) > FORMAT:
        raise InputError(
            f"{log.location} has format {found}, which this release does not know. "
            "Upgrade clinical-evals."
        )
    if found == FORMAT:
        return log
    _migrate_header(log.eval)
    for sample in log.samples or []:
        _migrate_sample(sample, log.eval)
    return log


def _migrate_header(spec: EvalSpec) -> None:
    header = spec.metadata = dict(spec.metadata or {})
    is_pancanbench = header["benchmark"] == "PanCanBench"
    main = header.get("scorer") or ("pancan_rubric" if is_pancanbench else "pico_jury")
    hashes = header.pop("prompt_hashes", {})
    if header["format"] < 3:  # a retry has filled newer fields from the task of its day
        hashes = {s.name: "older" for s in spec.scorers or [] if s.name == "citation_check"}
        header |= {"reader_version": 1, "private": False}
    options = {name: header.pop(name, None) for name in ("grading", "evidence", "library")}
    looked_up = {"evidence": "resolved", "library": options["library"]}
    settings = {
        scorer: {"prompt_hash": hash} | (looked_up if scorer == "citation_check" else {})
        for scorer, hash in hashes.items()
    }
    settings[main] = options | {"prompt_hash": header.pop("instructions")}
    if options["evidence"] != "resolved":
        settings[main]["library"] = None
    for each in settings.values():
        each["private"] = header.get("private", False) and each.get("evidence") == "resolved"

    data = header["data"] = dict(header["data"])
    data["notes"] = [{"kind": "data", "fact": fact} for fact in data.pop("warnings", ())]
    is_sample = data["origin"] == "sample"
    data["kind"] = "sample" if is_sample else _KINDS_OF_DATA.get(data["release"], "release")
    for derived in ("benchmark_result", "warnings"):
        header.pop(derived, None)
    header |= {"format": FORMAT, "scorer": main, "settings": settings}
    headline = "score" if main == "pancan_rubric" else "top_rating"
    spec.headline_metric = HeadlineMetric(scorer=main, metric=headline)
    reducers = spec.config.epochs_reducer or []
    spec.config.epochs_reducer = [r for r in reducers if r not in ("qmean", "question")] or None
    spec.scorers = spec.scorers and [
        s.model_validate(dict(s) | {"metrics": [{"name": f"{s.name}_metrics"}]})
        if s.name in (*_ROLES, "citation_check")
        else s
        for s in spec.scorers
    ]


def _migrate_sample(sample: EvalSample, spec: EvalSpec) -> None:
    header = spec.metadata or {}
    is_public = header["data"]["kind"] in ("release", "sample")
    privacy = "private" if header.get("private") else "public" if is_public else "own"
    sample.metadata.setdefault(PRIVACY, privacy)

    for score in (sample.scores or {}).values():
        _migrate_score(score, spec)
        for edit in score.history:
            _migrate_score(edit, spec)
    for store in (sample.store, first_set_in(sample.events, [ANSWER, LOOKED_UP])):
        for key, value in store.items():
            if key in (ANSWER, LOOKED_UP):
                _migrate_answer(value)
            if key == ANSWER:  # format 1 kept its look-ups with the answer itself
                bare = (Citation(**source).not_looked_up() for source in value.get("sources", []))
                value["sources"] = [s.model_dump(mode="json", exclude_defaults=True) for s in bare]
            if key.startswith(PENDING_VOTES):
                _migrate_pending_votes(value)


def _migrate_score(score: Score | ScoreEdit, spec: EvalSpec) -> None:
    grading, values = score.metadata, score.value
    if not isinstance(grading, dict) or not {"format", "scorer", "instructions"} <= grading.keys():
        return
    scorer, verdicts = grading["scorer"], grading.get("verdicts", [])
    grading["prompt_hash"] = grading.pop("instructions")
    if grading.get("judge_settings") is None:
        grading["judge_settings"] = _judge_settings(grading["judges"], scorer, spec)
    _migrate_answer(grading["answer"])
    for vote in (vote for verdict in verdicts for vote in verdict["votes"]):
        _migrate_vote(vote)
    if scorer == "citation_check" and grading["format"] < 3:
        for verdict in verdicts:
            _make_statement(verdict)
    grading |= {"format": FORMAT, "older_rule": scorer in ("citation_check", "pico_jury")}

    if isinstance(values, dict) and values.get("answered"):
        if scorer == "citation_check":
            values["confirmed"] = math.nan
        if scorer == "fact_check":
            values["graded"] = int(all(v["met"] is not None for v in verdicts) and values["graded"])
        if any(v["met"] is None and (v.get("points") or 0) < 0 for v in verdicts):
            values["graded"] = 0


def _judge_settings(judges: list[str], scorer: str, spec: EvalSpec) -> _Json:
    """Format 1 has them only in the header."""
    role = _ROLES.get(scorer) or _ROLES[(spec.metadata or {})["scorer"]]
    seated = (spec.model_roles or {}).get(role, [])
    configs = seated if isinstance(seated, list) else [seated]
    by_model = {config.model: reply_settings(config.config) for config in configs}
    return {judge: by_model.get(judge.partition("#")[0], {}) for judge in judges}


def _migrate_answer(answer: _Json) -> None:
    words, is_outage = answer.get("problem"), answer.pop("outage", False)
    if not isinstance(words, str):
        return
    if is_outage:
        kind = Cause.OUTAGE_UNTIL_LIMIT if words.startswith("a limit stopped") else Cause.OUTAGE
    elif not answer.get("text"):
        kind = next((c for start, c in _CAUSES.items() if words.startswith(start)), Cause.STOPPED)
    elif "; the limit is" in words:
        kind = Cause.OVER_LIMIT
    else:
        kind = Cause.UNJUDGEABLE if _is_unjudgeable(words) else Cause.UNDECIDED
    answer["problem"] = {"kind": kind.value, "detail": words}


def _migrate_pending_votes(by_judge: _Json) -> None:
    for judge, votes in by_judge.items():
        for id, vote in votes.items():
            if isinstance(vote, list):
                fields = zip(("met", "reason", "shortened_to"), vote, strict=False)
                votes[id] = dict(fields, judge=judge)
            _migrate_vote(votes[id])


def _migrate_vote(vote: _Json) -> None:
    if vote["met"] is None and _is_unjudgeable(vote["reason"]):
        vote["cause"] = Cause.UNJUDGEABLE.value
    if finding := vote.pop("finding", None):
        kind = "finding" if finding.pop("answers_question") else "claim"
        vote["assessment"] = finding | {"kind": kind}


def _make_statement(verdict: _Json) -> None:
    """Make a verdict on a whole source into one on a claim that cites it, with no place."""
    verdict["citing"] = {"start": 0, "end": 0, "sources": [int(verdict["id"])], "marked": True}
    for vote in verdict["votes"]:
        if vote["met"] is not None:
            vote["assessment"] = {"kind": "claim", "support": "full" if vote["met"] else "none"}


def _is_unjudgeable(reason: str) -> bool:
    return any(words in reason for words in _UNJUDGEABLE)
