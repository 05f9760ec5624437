import pytest

from tests.credentials import github_token
from tests.support import call, replaygate, row, write_policy, write_rows

COMMANDS = {"tools": ["run"], "arguments": ["line"], "deny": ["rm"]}


def notes(tmp_path, calls, *options, **sections):
    rows = write_rows(tmp_path / "rows.jsonl", [row(each, id=f"t{n}") for n, each in enumerate(calls)])
    policy = write_policy(tmp_path / "policy.json", **{"tools": {"default": "allow"}} | sections)
    return " ".join(
        replaygate("check", rows, "--policy", policy, "--format", "jsonl", *options).summary["notes"]
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "ls"},
        {"CommandLine": "rm a"},
        {"cmd": ["rm", "a"]},
        {"action": {"commands": ["ls"]}},
        {"line": "ls"},
    ],
)
def test_a_tool_whose_command_no_check_reads_is_named(tmp_path, arguments):
    said = notes(tmp_path, [call("run", {"line": "ls"}), call("our_shell", arguments)], commands=COMMANDS)
    assert "calls of our_shell." in said


@pytest.mark.parametrize(
    "value", ["view", "str_replace", "", "/review 12", "*** Begin Patch\n*** Add File: a\n", 7, None, []]
)
def test_what_is_no_command_gets_no_note(tmp_path, value):
    assert notes(tmp_path, [call("editor", {"command": value})], commands=COMMANDS) == ""


def test_a_key_that_the_policy_lacks_is_noted_when_it_reads_all_tools(tmp_path):
    calls = [call("read", {"cmd": "ls"}), call("missed", {"command": "ls"})]
    assert "calls of missed." in notes(tmp_path, calls, commands={"arguments": ["cmd"]})


def test_there_is_no_note_without_the_section_or_for_a_denied_tool(tmp_path):
    calls = [call("our_shell", {"command": "ls"})]
    assert notes(tmp_path, calls) == ""
    assert notes(tmp_path, calls, commands=COMMANDS, tools={"default": "allow", "deny": ["our_shell"]}) == ""


def test_the_note_is_short_and_repeats_no_secret(tmp_path):
    names = [f"a {github_token('log')}", *(f"shell_{n}" for n in range(300))]
    said = notes(tmp_path, [call(name, {"command": "ls"}) for name in names], commands=COMMANDS)
    assert ("shell_0" in said, github_token("log") in said, len(said) < 400) == (True, False, True)
