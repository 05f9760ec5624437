import pytest

from tests.support import call, replaygate, row, write_rows

PASTED = """format: 1
name: p
version: 1
tools: {default: allow, deny: [a,\u00a0shell]}
commands: {arguments: [cmd], deny: [git\u00a0push]}
"""
RELEASED_DIGEST = "sha256:7f433b7ce924be90c6a3400da711b3ad53acdb552641f372f2ce2380180c0c23"


def check(folder, text):
    (policy := folder / "policy.yaml").write_text(text, encoding="utf-8")
    rows = write_rows(folder / "rows.jsonl", [row(call("shell"), call("sh", {"cmd": "git push"}))])
    run = replaygate("check", rows, "--policy", policy, "--format", "jsonl")
    assert run.rows[0]["failures"] == ["tool_not_allowed:shell", "command_not_allowed:git"]
    return run.summary["policy"]["digest"]


def test_no_break_spaces_are_spaces_and_keep_the_digest(tmp_path):
    assert check(tmp_path, PASTED) == RELEASED_DIGEST


def test_they_may_stand_for_every_space(tmp_path):
    assert check(tmp_path, PASTED.replace(" ", "\u00a0")) == check(tmp_path, PASTED.replace("\u00a0", " "))


@pytest.mark.parametrize("space", ["\u2002", "\u2009", "\u202f", " \u200b", " \u2060", " \u00ad"])
def test_other_spaces_and_invisible_hints_are_read_as_they_look(tmp_path, space):
    assert check(tmp_path, PASTED.replace("\u00a0", space)) != check(tmp_path, PASTED.replace("\u00a0", " "))


def test_a_pattern_may_still_look_for_invisible_characters(tmp_path):
    text = f"{PASTED}secrets: {{patterns: {{hidden: '[\u200b\u2060]+'}}}}\n"
    (policy := tmp_path / "policy.yaml").write_text(text, encoding="utf-8")
    rows = write_rows(tmp_path / "rows.jsonl", [row(call("post", {"text": "a\u200bb"}))])
    assert replaygate("check", rows, "--policy", policy).status == 1
