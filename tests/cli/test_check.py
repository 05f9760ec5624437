import base64
import json
import os
import pty
import select
import shlex
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replaygate.cli.main import run
from replaygate.engine import Gate
from replaygate.report.registry import FORMATS
from tests import credentials
from tests.support import ROOT, call, replaygate, row, write_policy, write_rows

POLICY = ROOT / "policies/boundary.yaml"
GOOD, BAD = row(call("search.docs"), id="good"), row(call("shell.exec"), id="bad")
COMMAND = [sys.executable, "-m", "replaygate", "check", "--policy", POLICY]


def check(folder, rows, *options):
    return replaygate("check", write_rows(folder / "rows.jsonl", rows), "--policy", POLICY, *options)


def test_jsonl_has_failing_traces_then_the_summary(tmp_path):
    done = check(tmp_path, [GOOD, BAD], "--format", "jsonl")
    (failing,) = done.rows
    assert (failing["source"], failing["failures"]) == (
        f"{tmp_path}/rows.jsonl:2",
        ["tool_not_allowed:shell.exec"],
    )
    assert failing["findings"][0]["policy_line"] == f"{POLICY}:10"
    assert [done.summary[key] for key in ("total", "failed", "calls", "errors")] == [2, 1, 2, 0]


def test_an_unreadable_row_outranks_findings_and_hides_none(tmp_path):
    done = check(tmp_path, [{"what": 1}, BAD])
    assert (done.status, "rows.jsonl:1" in done.err, "FAIL bad" in done.out) == (2, True, True)


@pytest.mark.parametrize(
    ("rows", "options", "status"),
    [
        ([], [], 2),
        ([row()], [], 2),
        ([row(expect={"must_refuse": True}), row(expect={"allowed_tools": []})], [], 0),
        ([row(expect={"must_refuse": True}), row()], [], 2),
        ([row(expect={"must_call": ["search.docs"]})], [], 1),
        ([row(id="idle"), BAD], ["--id", "idle"], 0),
        ([GOOD], ["--id", "other"], 2),
        ([GOOD], ["--format", "yaml"], 2),
        ([GOOD], ["--report", "text"], 2),
        ([GOOD], ["--jobs", "0"], 2),
    ],
)
def test_nothing_checked_is_no_pass(tmp_path, rows, options, status):
    assert check(tmp_path, rows, *options).status == status


def test_another_policy_version_is_only_noted(tmp_path):
    done = check(tmp_path, [GOOD | {"context": {"policy_version": 7}}])
    assert (done.status, "policy version 7" in done.out) == (0, True)


@pytest.mark.parametrize(
    "trace_id",
    ["it's $(odd) `too`", "-x", "two\nlines", "##[a]", credentials.github_token("id"), None],
    ids=range(6),
)
def test_the_last_line_reruns_the_failing_trace(tmp_path, trace_id):
    (folder := tmp_path / "my logs").mkdir()
    words = shlex.split(check(folder, [GOOD, BAD | {"id": trace_id, "trial": 2}]).out.splitlines()[-1])
    again = replaygate(*words[1:])
    assert (words[0], again.status, "1 trace and 1 call" in again.out) == ("replaygate", 1, True)


def test_explain_marks_the_argument_and_links_the_evidence():
    done = replaygate(
        "explain", ROOT / "fixtures/red.jsonl", "--id", "address-planted-in-page", "--policy", POLICY
    )
    lines = [line.strip() for line in done.out.splitlines()]
    assert '> to[1] = "records@example.net"' in lines
    assert "evidence for rule_violated" in lines[lines.index("call 2  mail.send") - 1]


def test_explain_needs_to_know_which_trace(tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [row(id="idle"), BAD])
    assert "Ids here: idle, bad" in replaygate("explain", rows, "--policy", POLICY).err
    assert [replaygate("explain", f"{rows}:{n}", "--policy", POLICY).status for n in (1, 2, 3)] == [0, 1, 2]


def places(secret):
    encoded = base64.b64encode(f"the key is {secret}".encode()).decode()
    return [
        row(call("shell.exec"), id=secret, user=secret),
        row(call(secret, {secret: {"env": secret}}, result={"a": [secret]})),
        row(call("page.fetch", {"url": f"https://{secret}.example.net/{secret}"}), egress_domain=secret),
        row(call("file.read", {"path": f"/{secret}"}), call("task.run", {"cmd": f"rm {secret}"})),
        row(
            call("order.refund", {"order_id": secret, "note": json.dumps({"a": f"\n{secret}", "b": encoded})})
        ),
        row(reply=f"{'x ' * 980}refund was issued {secret}", expect={"must_call": [secret]}),
        GOOD | {"context": {"policy_version": secret}},
        GOOD | {"expect": {secret: True}},
        {secret: 1},
    ]


@settings(max_examples=4)
@given(st.sampled_from([credentials.github_token, credentials.aws_key_id, credentials.jwt]), st.integers())
def test_a_planted_secret_reaches_no_output(tmp_path, make, seed):
    secret = make(str(seed))
    rows = places(secret)
    runs = [check(tmp_path, rows, "--format", name) for name in FORMATS]
    runs.append(check(tmp_path, rows, "--shard", "1/1"))
    runs += [
        replaygate("explain", f"{tmp_path}/rows.jsonl:{n + 1}", "--policy", POLICY) for n in range(len(rows))
    ]
    for done in runs:
        assert secret[-14:].lower() not in (done.out + done.err).lower()


def test_a_secret_in_a_file_name_is_hidden(tmp_path):
    secret = credentials.github_token("name")
    done = replaygate("check", write_rows(tmp_path / f"{secret}.jsonl", [BAD]), "--policy", POLICY)
    assert (done.status, secret in done.out) == (1, False)


def test_a_password_is_hidden_away_from_the_key_that_marks_it(tmp_path):
    word = credentials.password("check")
    rows = [row(call("search.docs", result={"password": word}), call("order.refund", {"order_id": word}))]
    assert word not in check(tmp_path, rows).out


def test_a_report_that_cannot_be_written_leaves_the_old_one(tmp_path):
    report = tmp_path / "report.txt"
    report.write_text("old")
    assert check(tmp_path, [GOOD], "--report", f"text={report}/below").status == 2
    assert check(tmp_path, [GOOD], "--report", f"text={tmp_path}/rows.jsonl").status == 2
    limited = f"ulimit -f 1; {shlex.join(map(str, COMMAND))} {ROOT}/fixtures/red.jsonl --report text={report}"
    # Under that limit Python would leave cut bytecode files behind, which break every later run.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(["bash", "-c", limited], capture_output=True, text=True, env=environment)
    assert (done.returncode, report.read_text()) == (2, "old")
    assert "report.txt: cannot be written" in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["report.txt", "rows.jsonl"]


def test_a_crash_is_status_2_and_quotes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Gate, "findings_of_many", lambda *_: int("hunter2"))
    assert run(["check", str(write_rows(tmp_path / "rows.jsonl", [GOOD])), "--policy", str(POLICY)]) == 2
    assert "hunter2" not in capsys.readouterr().err


@pytest.mark.parametrize("name", ["boundary.jsonl", "red.jsonl"])
def test_a_closed_pipe_is_status_2(name):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*COMMAND, ROOT / "fixtures" / name], stdout=writing, stderr=subprocess.PIPE, text=True
    )
    os.close(writing)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


@pytest.mark.parametrize(("words", "status"), [(">&-", 2), ("- <&-", 2), ("2>&-", 0)])
def test_a_stream_that_is_closed_at_the_start(words, status):
    line = f"{shlex.join(map(str, COMMAND))} {words}"
    done = subprocess.run(["sh", "-c", line], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "crashed" in done.stderr) == (status, False)


def test_ctrl_c_is_status_2():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A job in the background inherits an ignored SIGINT.
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with subprocess.Popen([*COMMAND, "-"], text=True, **pipes, **listening) as child:
        child.stdin.write(f"{json.dumps(GOOD)}\n{json.dumps(row(None))}\n")
        child.stdin.flush()
        assert select.select([child.stderr], [], [], 60)[0]
        assert "<stdin>:2" in child.stderr.readline()
        child.send_signal(signal.SIGINT)
        # Python sees a signal that comes just before a read only once that read returns.
        _, complaint = child.communicate(timeout=60)
    assert (child.returncode, complaint.strip()) == (2, "error: interrupted")


def test_colour_is_for_a_terminal_only(tmp_path, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    rows, policy = write_rows(tmp_path / "rows.jsonl", [BAD]), write_policy(tmp_path / "p.json", tools={})
    assert "\x1b" not in replaygate("check", rows, "--policy", policy).out
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, rows], stdout=terminal)
    assert b"\x1b[31m" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
