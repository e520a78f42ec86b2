"""What the migration makes of the parts that the stored examples lack."""

import pytest
from inspect_ai.log import read_eval_log

from clinical_evals import InputError
from clinical_evals.judging.verdicts import Vote
from clinical_evals.problems import Cause
from clinical_evals.scoring.migrate import migrate
from clinical_evals.scoring.sample_store import PENDING_VOTES, REGRADE_FIRST
from clinical_evals.scoring.stored import scores_in
from clinical_evals.tasks.provenance import provenance_of
from stand_ins.public_data import ROOT


def old_log(name="format-3/pancanbench.eval"):
    return read_eval_log(str(ROOT / "tests/fixtures" / name))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"problem": "the answer is empty"}, Cause.EMPTY),
        ({"problem": "no reply was saved: none"}, Cause.NO_REPLY),
        ({"problem": "the solver failed: KeyError"}, Cause.CRASH),
        ({"problem": "a limit stopped the solver: tokens"}, Cause.STOPPED),
        ({"problem": "the model's provider was down: 503", "outage": True}, Cause.OUTAGE),
        ({"problem": "a limit stopped the solver while", "outage": True}, Cause.OUTAGE_UNTIL_LIMIT),
        ({"text": "A.", "problem": "it cites 301 sources; the limit is 300"}, Cause.OVER_LIMIT),
        ({"text": "A.", "problem": "PubMed is down"}, Cause.UNDECIDED),
    ],
)
def test_a_problems_words_become_its_kind(answer, cause):
    log = old_log()
    log.samples[0].scores["pancan_rubric"].metadata["answer"] = answer
    grading = scores_in(migrate(log).samples[0])["pancan_rubric"].grading
    assert grading.problem.kind is cause


def test_a_pending_vote_of_format_1_is_kept():
    log, key = old_log("format-1/pancanbench.eval"), PENDING_VOTES + "pancan_rubric"
    log.samples[0].store[key] = {"a": {"1": [False, "No."]}}
    stored = migrate(log).samples[0].store[key]["a"]["1"]
    assert Vote.model_validate(stored) == Vote(judge="a", met=False, reason="No.")


def test_a_private_log_marks_its_samples_private():
    log = old_log()
    log.eval.metadata["private"] = True
    assert {sample.metadata["privacy"] for sample in migrate(log).samples} == {"private"}


def test_a_later_format_is_refused_and_so_is_an_earlier_one_that_was_not_migrated():
    log = old_log()
    with pytest.raises(InputError) as refusal:
        provenance_of(log.eval)
    assert refusal.value.message == REGRADE_FIRST
    log.eval.metadata["format"] = 99
    with pytest.raises(InputError, match="99"):
        migrate(log)
