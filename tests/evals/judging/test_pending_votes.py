from inspect_ai.util import Store

from clinical_evals.judging.pending_votes import PendingVotes
from clinical_evals.judging.verdicts import Vote


def test_a_vote_is_in_the_store_until_it_is_part_of_a_score():
    store, vote = Store(), Vote(judge="a", met=True, reason="So.", shortened_to=2000)
    PendingVotes(store, "jury").add("1", vote)
    resumed = PendingVotes(store, "jury")
    assert resumed.get("a", "1") == vote
    resumed.close()
    assert list(store.keys()) == []
