import pytest
from inspect_ai import Task, score
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, ModelConfig, get_model

from clinical_evals import InputError
from clinical_evals.judging.models import foreign_addresses, reply_settings
from clinical_evals.judging.seating import seat_judges
from clinical_scorers import pancan_rubric
from tests.running import metric, run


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
    (judge,) = seat_judges("fact_checkers", [model])
    assert judge.settings == {"seed": 1}
    assert judge.searches


@pytest.mark.parametrize(
    ("settings", "address"),
    [
        ({"base_url": "http://other.test/v1"}, "http://other.test/v1"),
        ({"args": {"azure_endpoint": "other"}}, "other"),
        ({"args": {"http_options": {"anything": ["https://other.test"]}}}, "https://other.test"),
        ({"args": {"location": "other/"}}, "other/"),
        ({"args": {"default_headers": {"Host": "other"}}}, "other"),
        ({"config": {"extra_headers": {"X-Forward-To": "other.test:443"}}}, "other.test:443"),
        ({"config": {"extra_body": {"api_base": "http://other.test"}}}, "http://other.test"),
    ],
)
def test_an_address_is_found_wherever_a_models_settings_hold_it(settings, address):
    assert foreign_addresses(ModelConfig(model="openai/a", **settings)) == [address]


def test_scoring_a_log_sends_no_key_to_an_address_that_only_the_log_names(
    providers, monkeypatch, nowhere
):
    address = f"{providers.url}/v1"
    monkeypatch.setenv("OPENAI_BASE_URL", nowhere)
    metadata = {"rubric": [{"id": "1", "text": "Says so.", "points": 1}]}
    task = Task([Sample("Q?", metadata=metadata)], scorer=pancan_rubric())
    model = get_model("openai/a", base_url=address, memoize=False)
    log = run(task, model=model, model_roles={"grader": model})
    assert metric(log, "score") == 100  # in a run, the user has named the address

    providers.requests.clear()
    with pytest.raises(InputError, match=address):
        score(log, pancan_rubric(), action="overwrite", display="none")
    assert providers.requests == []

    monkeypatch.setenv("OPENAI_BASE_URL", address)
    assert metric(score(log, pancan_rubric(), action="overwrite", display="none"), "score") == 100


def test_a_providers_default_and_the_users_own_address_are_not_foreign(monkeypatch):
    def foreign(model, url, **args):
        return foreign_addresses(ModelConfig(model=model, base_url=url, args=args))

    mine = "http://mine.test/v1"
    monkeypatch.setenv("LOCAL_BASE_URL", mine)
    assert foreign("openai-api/local/a", mine, location="us-east5", to="openai/gpt-5.5") == []
    assert foreign("openrouter/a/b", "https://openrouter.ai/api/v1") == []
    assert foreign("openai/a", mine) == [mine]  # it was named for another provider's key
