"""Every list of providers and APIs agrees, so that a forgotten entry fails here."""

import json
from pathlib import Path
from typing import get_args

import pytest

from replaygate.providers.client import APIS
from replaygate.record.replay.agents import AGENTS
from replaygate.stack.fingerprint import fingerprint
from replaygate.stack.loading import SCHEMA_FILE, Settings, Stack
from replaygate.stack.providers import PROVIDERS, ApiName, ProviderName

KEYS = json.loads(Path(SCHEMA_FILE).read_text())["properties"]


def test_each_provider_is_declared_validated_and_runnable():
    assert set(get_args(ProviderName)) == set(PROVIDERS) == set(AGENTS) == set(KEYS["provider"]["enum"])


def test_each_api_can_be_chosen_and_has_a_module():
    implied = {provider.api for provider in PROVIDERS.values() if provider.api}
    assert set(get_args(ApiName)) == set(APIS) == implied | set(KEYS["api"]["enum"])


def test_each_key_of_a_stack_file_is_a_setting():
    assert set(KEYS) == {"format", *Settings.__struct_fields__}
    for provider in PROVIDERS.values():
        assert {provider.required_key, *provider.own_keys} <= set(KEYS)


OTHER_VALUES = {
    "provider": "anthropic",
    "base_url": "https://models.example/v1",
    "api": "responses",
    "model": "other",
    "command": ("agent",),
    "python": "agent:run",
    "agent": "app:agent",
    "deps": "app:deps",
    "run_tools": ("calculator",),
    "headers": {"anthropic-beta": "new"},
    "watch": ("prompts",),
    "params": {"temperature": 1},
    "max_steps": 1,
}
# The key does not change an answer, the interpreter's path differs between machines,
# and the two files count by their content.
NOT_IN_THE_FINGERPRINT = {"api_key_env", "interpreter", "system_prompt", "tools"}


@pytest.mark.parametrize("name", sorted(set(Settings.__struct_fields__) - NOT_IN_THE_FINGERPRINT))
def test_each_setting_changes_the_fingerprint(name, tmp_path):
    def of(**given):
        settings = Settings(**{"provider": "openai"} | given)
        return fingerprint(Stack(str(tmp_path / "stack.yaml"), settings, None, None, None))

    assert of(**{name: OTHER_VALUES[name]}) != of()
