import re
from collections import Counter

from pancanbench_task import pancanbench_task
from pancanbench_task.topics import TOPICS
from stand_ins.public_data import HUB, ROOT
from tests.needs import needs_data


def test_the_docs_state_each_topics_count_beside_the_authors():
    page = (ROOT / "docs/pancanbench.md").read_text()
    rows = re.findall(r"^\| (.+) \| (\d+) \| (\d+) \|$", page, re.M)
    assert {topic: int(ours) for topic, ours, _ in rows} == Counter(TOPICS.values())
    assert [int(theirs) for _, _, theirs in rows] == [79, 67, 53, 52, 20, 11]


@needs_data
def test_every_question_has_a_topic():
    assert {str(sample.id) for sample in pancanbench_task(HUB).dataset} == set(map(str, TOPICS))
