from types import SimpleNamespace

from clinical_evals.judging.ledger import Ledger
from inspect_ai.util import Store

from clinical_evals.judging.verdicts import Vote


def test_each_vote_is_told_as_it_is_entered_and_read_back_whole():
    told, vote = [], Vote(judge="a", met=True, reason="So.", shortened_to=2000)
    ledger = Ledger(SimpleNamespace(store=Store()), "jury", lambda *entry: told.append(entry))
    ledger.enter("1", vote)
    assert told == [("1", vote)]
    assert ledger.vote("a", "1") == vote


def test_an_entry_of_format_1_is_read():
    store = Store({"clinical_evals:votes:jury": {"a": {"1": [False, "No."]}}})
    vote = Ledger(SimpleNamespace(store=store), "jury").vote("a", "1")
    assert vote == Vote(judge="a", met=False, reason="No.")
