from clinical_analysis.runs.usage import model_calls
from tests.running import answering, pancan


def test_a_model_call_is_traced_to_the_system_or_to_its_scorer(providers):
    answering(providers, "An answer.")
    (sample,) = pancan().samples
    calls = [(scorer, call.model) for scorer, call in model_calls(sample.events)]
    assert calls == [(None, "openai/tested"), ("pancan_rubric", "openai/grader")]
