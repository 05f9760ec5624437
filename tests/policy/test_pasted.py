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
