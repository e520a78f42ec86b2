from inspect_ai.model import GenerateConfig, ModelConfig

from clinical_evals.judging.panel import panel_of
from clinical_evals.judging.settings import reply_settings


def test_only_settings_that_change_replies_are_told():
    config = GenerateConfig(
        temperature=0,
        reasoning_effort="high",
        max_tokens=10,
        timeout=5,
        batch=True,
        extra_headers={"Authorization": "secret"},
        extra_body={"api_key": "secret", "chat_template_kwargs": {"enable_thinking": False}},
    )
    assert reply_settings(config) == {
        "temperature": 0,
        "reasoning_effort": "high",
        "extra_body": {"chat_template_kwargs": {"enable_thinking": False}},
    }


def test_a_judge_tells_its_settings_and_its_search_without_a_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    model = ModelConfig(model="openai/gpt-5.5", config=GenerateConfig(seed=1))
    (judge,) = panel_of("fact_checkers", [model])
    assert judge.settings == {"seed": 1}
    assert judge.searches
