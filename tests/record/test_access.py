from replaygate.record.access import _FREE_SETTINGS, _REVIEWED_SETTINGS
from replaygate.stack.loading import Settings


def test_settings_that_choose_a_key_a_program_or_a_file_must_match_the_base_branch():
    assert {"api_key_env", "url", "command", "python", "system_prompt", "tools"} <= _REVIEWED_SETTINGS
    assert set(_FREE_SETTINGS) == set(Settings.__struct_fields__) - _REVIEWED_SETTINGS
