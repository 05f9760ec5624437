import json

import pytest

from tests.review.helpers import changes


def policy(windows):
    commands = {"tools": ["run*"], "arguments": ["cmd"], "deny": ["wipe"]}
    return {"commands": commands | ({} if windows is None else {"windows": windows})}


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ({}, None, "wsl wipe"),
        (None, {}, "pwsh -c"),
        ({"powershell": ["run"]}, {}, "Invoke-Expression 'wipe'"),
        ({"guess": ["*"]}, {}, "Invoke-Expression 'wipe'"),
        ({"cmd": ["run"]}, {"powershell": ["run"]}, "call wipe"),
        ({"guess": ["*"]}, {"guess": ["*"], "cmd": ["run_bat"]}, "run_bat"),
        ({}, {"powershell": ["run"]}, "`wipe`"),
        ({"powershell": ["run"], "guess": ["run*"]}, {"powershell": ["run"]}, "wipe"),
    ],
)
def test_a_change_of_language_is_looser_by_example(old, new, shown):
    looser = [change for change in changes(policy(old), policy(new)) if change.kind == "looser"]
    assert any(shown in json.dumps(change.example.row()) for change in looser if change.example)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"cmd": ["run_a", "run_b"]}, {"cmd": ["run_b", "run_a"]}),
        ({"powershell": ["run*"]}, {"powershell": ["run*"], "cmd": ["run_a"]}),
    ],
)
def test_lists_that_give_each_tool_the_same_language_loosen_nothing(old, new):
    assert "looser" not in {change.kind for change in changes(policy(old), policy(new))}
