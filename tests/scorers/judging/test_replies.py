"""Reading a judge's reply."""

from hypothesis import given
from hypothesis import strategies as st

from clinical_scorers.judging.replies import read_verdicts
from stand_ins.providers import verdicts


@given(st.dictionaries(st.sampled_from("123"), st.booleans(), min_size=1), st.text(), st.text())
def test_no_prose_around_a_reply_changes_a_verdict(met, before, after):
    read = read_verdicts(f"{before}\n{verdicts(met)}\n{after}")
    assert {id: reading.met for id, reading in read.items()} == met


@given(st.text(alphabet='{}[]":,\\ idmetrufalsn1'))
def test_no_reply_breaks_the_parser_or_gives_a_verdict_it_does_not_hold(reply):
    assert "true" in reply or not any(reading.met for reading in read_verdicts(reply).values())
