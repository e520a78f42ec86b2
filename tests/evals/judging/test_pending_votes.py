from inspect_ai.model import ModelName
from inspect_ai.solver import TaskState

from clinical_evals.judging.verdicts import Vote
from clinical_evals.scoring.sample_store import pending_votes
from tests.running import grade


def test_a_vote_is_in_the_store_until_it_is_part_of_a_score(providers):
    state = TaskState(ModelName("none/none"), 1, 1, "", [])
    vote = Vote(judge="a", met=True, reason="So.", shortened_to=2000)
    pending_votes(state, "jury")["a"] = {"1": vote}
    assert pending_votes(state, "jury") == {"a": {"1": vote}}
    assert list(grade([10]).samples[0].store) == ["clinical_evals:answer"]
