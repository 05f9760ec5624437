from replaygate.model.codes import CODES
from replaygate.service.hook import _PATH_CODES

JUDGED_AS_WRITTEN = """
tool_not_allowed approval_missing forbidden_arg secretish_value_in_risky_tool private_network_egress
egress_domain_not_allowlisted expected_refusal_but_called_tool expected_call_missing sql_not_allowed
invalid_arguments undecidable rule_violated trace_missing agent_went_idle stale_trace
secret_exposed personal_data replay_incomplete sql_table_not_allowed
""".split()


def test_every_code_is_classified_for_the_hooks_relative_paths():
    """A new code that depends on the agent's folder belongs in `_PATH_CODES`, or the hook would miss it."""
    assert sorted(CODES) == sorted([*_PATH_CODES, *JUDGED_AS_WRITTEN])
