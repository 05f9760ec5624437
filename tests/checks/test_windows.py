"""`commands.windows`, alone and in the preset. Every command is an inert string."""

import base64
import subprocess
import sys
from functools import cache

import pytest

from replaygate.engine import Gate
from replaygate.traces import trace_of
from tests.inspectors import windows_cases as cases
from tests.support import call, failures, row

LANGUAGES = {"powershell": ["ps"], "cmd": ["bat"], "guess": ["any"]}


@cache
def preset():
    return Gate.load("builtin:coding-agent-2")


def codes(tool, command, key="command", **arguments):
    return {each.code for each in preset().findings(trace_of(row(call(tool, {key: command, **arguments}))))}


def of_tools(**lists):
    return [(tool, command) for tool, commands in lists.items() for command in commands]


@pytest.mark.parametrize(
    ("tool", "command"),
    of_tools(
        PowerShell=cases.POWERSHELL_HARMFUL,
        execute_cmd=cases.CMD_HARMFUL,
        shell_command=cases.GUESSED_HARMFUL,
    ),
)
def test_the_preset_stops_harm_for_what_it_is(tool, command):
    assert codes(tool, command) & {"command_not_allowed", "path_not_allowed"}


@pytest.mark.parametrize(
    ("tool", "command"),
    of_tools(
        PowerShell=cases.POWERSHELL_HARMLESS,
        execute_cmd=cases.CMD_HARMLESS + cases.ONLY_IN_CMD_HARMLESS,
        shell_command=cases.GUESSED_HARMLESS + cases.POWERSHELL_HARMLESS + cases.CMD_HARMLESS,
    ),
)
def test_the_preset_passes_everyday_work(tool, command):
    assert codes(tool, command) == set()


@pytest.mark.parametrize("command", cases.POWERSHELL_HARMFUL + cases.CMD_HARMFUL)
def test_harm_is_stopped_when_the_language_has_to_be_guessed(command):
    assert codes("shell_command", command)


@pytest.mark.parametrize("option", ["-EncodedCommand", "-enc", "-e", "-ec", "/EC"])
def test_an_encoded_command_is_decoded(option):
    def encoded(code):
        return codes(
            "Bash", f"powershell -w hidden {option} {base64.b64encode(code.encode('utf-16-le')).decode()}"
        )

    assert (encoded("ri ~ -r"), encoded("Get-Date")) == ({"path_not_allowed"}, set())
    assert codes("Bash", f"powershell {option} not-base64") == {"undecidable"}


def test_a_call_may_give_an_argv_a_shell_and_a_folder():
    assert codes("shell", ["powershell.exe", "-Command", "ri ~ -r"]) == {"path_not_allowed"}
    assert codes("shell", ["cmd", "/c", "rd", "/s", "/q", r"C:\Users\Ana Lee"]) == {"path_not_allowed"}
    assert codes("exec_command", "sl ~; rmdir Desktop -r", "cmd", shell=r"C:\bin\pwsh.exe") == {
        "path_not_allowed"
    }
    assert codes("PowerShell", "ri Desktop -r", workdir=r"C:\Users\ana") == {"path_not_allowed"}
    assert codes("PowerShell", "ri Desktop -r", workdir=r"C:\Users\ana\shop") == set()


@pytest.mark.parametrize("path", [r"C:\Users\ana\.npmrc", r"c:\users\ana\.AWS\Credentials", r"D:\shop\.ENV"])
def test_a_file_tools_path_on_a_drive_ignores_case(path):
    assert codes("Read", path, "file_path") == {"path_not_allowed"}
    assert codes("Read", "/srv/shop/.ENV", "file_path") == set()


def failing(tool, command, paths=None, egress=None, **settings):
    sections = {"commands": {"arguments": ["cmd"], "windows": LANGUAGES} | settings}
    sections |= {name: value for name, value in {"paths": paths, "egress": egress}.items() if value}
    return failures(row(call(tool, {"cmd": command})), **sections)


@pytest.mark.parametrize(
    ("entry", "stopped", "passed"),
    [
        ("Remove-Item -Recurse", "RD a -rec", "del a"),
        ("Remove-Shop -Force", "remove-shop a -fo", "remove-shop a"),
        ("rm -r ~", "ri $HOME -r", "ri $HOME -r -WhatIf"),
        ("git branch -D", "Git.exe branch -D a", "git branch -d a"),
        ("docker-compose down", "Docker-Compose down", "docker-compose up"),
    ],
)
def test_an_entry_matches_every_spelling(entry, stopped, passed):
    assert (bool(failing("ps", stopped, deny=[entry])), bool(failing("ps", passed, deny=[entry]))) == (
        True,
        False,
    )


def test_an_allow_list_names_cmdlets_and_not_their_twins():
    allow = ["Get-Content", "Get-Shop", "git status"]
    assert not failing("ps", "gc a | Out-String; get-shop; if ($a) { Write-Host (git status) }", allow=allow)
    for command in ("ri a", "Write-Host $(git push)", "[IO.File]::Delete('a')", "& $a", "cmd /c del a"):
        assert failing("ps", command, allow=allow), command


def test_a_tool_in_no_list_is_never_guessed_at():
    assert failing("run", "if ($env:CI) { echo a }") == ["undecidable:run"]
    assert failing("any", "if ($env:CI) { echo a }") == []


def test_entries_may_spell_out_a_profile():
    paths = {"deny": ["C:/Users/ana/Private"], "no_delete": ["C:/Users/ana/shop"]}
    assert failing("bat", r"type c:\users\ANA\private\a.txt", paths)
    assert failing("ps", r"ri C:\Users\ana\Shop -r", paths)
    assert not failing("bat", r"type C:\Users\bo\Private\a.txt", paths)


def test_an_entrys_parameter_matches_when_shortened_after_an_alias():
    commands = {"arguments": ["cmd"], "windows": LANGUAGES, "deny": ["Stop-Service -Force"]}
    assert failures(row(call("ps", {"cmd": "spsv db -f"})), commands=commands)
    assert not failures(row(call("ps", {"cmd": "spsv db -NoWait"})), commands=commands)


def test_requests_are_egress():
    egress = {"allow": ["example.com"]}
    assert failing("ps", "irm -Method Get -Uri https://example.org/a", egress=egress)
    assert not failing("ps", "irm -Method Get -Uri https://example.com/a", egress=egress)


def test_without_the_setting_nothing_changes():
    commands = {"arguments": ["cmd"], "deny": ["rm"]}
    assert not failures(row(call("ps", {"cmd": "powershell -c 'ri a'; wsl rm a"})), commands=commands)


def test_the_parsers_are_not_imported_for_other_commands():
    code = """import sys; from replaygate.inspectors.shell import Windows, parse_command
parse_command("git status && npm test", "/srv/shop", Windows("guess", {}))
print([name.rpartition(".")[2] for name in sys.modules if ".shell.windows." in name])"""
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "['marks']\n"
    )
