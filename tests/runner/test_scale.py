"""Processes, shards and a cluster all give the report of one plain run."""

import gzip
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from replaygate.report.registry import FORMATS
from replaygate.runner.parallel import dispatch, overflow, pool
from tests.credentials import github_token
from tests.support import ROOT, call, replaygate, row, write_policy, write_rows

POLICY = ROOT / "policies/boundary.yaml"


def rows(count, name="t"):
    return [
        row(call("shell.exec" if n % 7 == 0 else "search.docs", {"query": "q" * 200}), id=f"{name}{n}")
        for n in range(count)
    ]


@pytest.fixture
def logs(tmp_path):
    """Large and small files, a packed one, a bad row, rows with no id, and a conversation over many lines."""
    (folder := tmp_path / "logs").mkdir()
    write_rows(folder / "a.jsonl", [*rows(200), {"what": 1}, *(each | {"id": None} for each in rows(100))])
    (folder / "b.json.gz").write_bytes(gzip.compress(json.dumps(rows(30, "b")).encode()))
    asked = {"role": "assistant", "tool_calls": [{"function": call("shell.exec", "{}")}]}
    talk = [{"role": "user", "content": "Go on. " * 40}, asked] * 100
    write_rows(folder / "c.jsonl", rows(100, "c") + talk)
    for n in range(5):
        write_rows(folder / f"d{n}.jsonl", rows(2, f"d{n}"))
    return folder


def check(path, *options):
    return replaygate("check", path, *([] if "--policy" in options else ["--policy", POLICY]), *options)


@pytest.mark.parametrize("jobs", [2, 3])
def test_any_number_of_processes_gives_the_same_bytes(logs, jobs):
    alone = check(logs, "--jobs", 1, "--format", "jsonl")
    assert (alone.summary["total"], alone.summary["errors"]) == (441, 1)
    assert check(logs, "--jobs", jobs, "--format", "jsonl") == alone


def test_the_many_verdicts_of_a_packed_file_wait_on_disk_and_leave_nothing(tmp_path, monkeypatch):
    failing = "".join(json.dumps(row(call("shell.exec"), id=str(n))) + "\n" for n in range(overflow.MAX_HELD))
    paths = [tmp_path / f"{name}.jsonl.gz" for name in "ab"]
    for path in paths:
        path.write_bytes(gzip.compress(failing.encode()))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("TMPDIR", str(scratch))
    left, remove = [], overflow.Overflow.remove
    monkeypatch.setattr(
        overflow.Overflow, "remove", lambda self: left.extend(scratch.iterdir()) or remove(self)
    )
    assert check(*paths, "--jobs", 2) == check(*paths, "--jobs", 1)
    assert (len(left), list(scratch.iterdir())) == (1, [])


def test_too_many_blank_lines_end_a_file_however_it_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr("replaygate.traces.io.lines.MAX_BLANK_LINES", 20_000)
    path = write_rows(tmp_path / "rows.jsonl", rows(100))
    path.write_text(path.read_text() + "\n" * 20_001 + path.read_text())
    merged = replaygate("merge", *shards(tmp_path, path, 2, "--jobs", 1))
    assert (merged.status, merged) == (2, check(path))


def test_a_small_run_starts_no_worker(logs, monkeypatch):
    monkeypatch.setattr(pool, "local_workers", lambda _: pytest.fail("a worker was started"))
    assert check(logs / "b.json.gz").status == check(logs / "d0.jsonl", "--jobs", 4).status == 1
    assert check(logs).status == 2


def test_a_large_run_starts_workers_unasked(logs, monkeypatch):
    started, start = [], pool.local_workers
    monkeypatch.setattr(pool, "local_workers", lambda count: started.append(count) or start(count))
    monkeypatch.setattr(dispatch, "BYTES_WORTH_A_WORKER", 1000)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    check(logs)
    assert started == [2]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
@pytest.mark.parametrize("victim", ["worker", "command"])
def test_a_dead_worker_is_status_2_and_no_worker_outlives_the_command(tmp_path, victim):
    path = write_rows(tmp_path / "rows.jsonl", rows(20_000))
    words = [sys.executable, "-m", "replaygate", "check", path, "--policy", POLICY, "--jobs", "2"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        # The run cannot end while its report is unread.
        child.stdout.readline()
        worker = Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split()[0]
        os.kill(int(worker) if victim == "worker" else child.pid, signal.SIGKILL)
        # The workers share the pipes, which close only when all have ended.
        _, complaint = child.communicate(timeout=60)
    expected = (2, True) if victim == "worker" else (-signal.SIGKILL, False)
    assert (child.returncode, "a worker process died" in complaint) == expected


def shards(folder, path, count, *options):
    files = [folder / f"shard-{n + 1}.jsonl" for n in range(count)]
    for n, file in enumerate(files):
        file.write_text(check(path, "--shard", f"{n + 1}/{count}", *options).out)
    return files


@pytest.mark.parametrize("count", [1, 3, 20])
def test_merged_shards_give_the_report_of_one_run(tmp_path, logs, count):
    files = shards(tmp_path, logs, count)
    for name in FORMATS if count == 3 else ["text"]:
        assert replaygate("merge", *reversed(files), "--format", name) == check(logs, "--format", name)


def test_merge_applies_the_baseline_and_the_noise_test(tmp_path):
    policy = write_policy(
        tmp_path / "p.json",
        tools={"deny": ["shell.exec"], "default": "allow"},
        regression={"noisy": ["tool_not_allowed"]},
    )
    base, now = rows(300), rows(299)
    now[1]["candidate"] = now[0]["candidate"]
    options = ["--policy", policy, "--baseline", write_rows(tmp_path / "base.jsonl", base)]
    path = write_rows(tmp_path / "now.jsonl", now)
    whole = check(path, *options)
    assert ("trace_missing" in whole.out, "Noisy tool_not_allowed" in whole.out) == (True, True)
    assert replaygate("merge", *shards(tmp_path, path, 3, *options)) == whole


def test_a_fresh_recording_is_fresh_in_merge(tmp_path):
    (tmp_path / "auth").mkdir()
    (tmp_path / "auth/rules.txt").write_text("Ask first.")
    reply = {"tool_calls": [call("search.docs", {"query": "q"})]}
    (tmp_path / "agent.py").write_text(f"def answer(request):\n    return {reply}\n")
    stack = tmp_path / "stack.yaml"
    stack.write_text("format: 1\nprovider: python\npython: agent:answer\nmax_steps: 1\nwatch: [auth]\n")
    fixtures = write_rows(tmp_path / "fixtures.jsonl", [{"id": "a", "context": {"user_request": "Go."}}])
    path = tmp_path / "recorded.jsonl"
    done = replaygate("replay", fixtures, "--stack", stack, "--out", path)
    assert done.status == 0, done.err
    merged = replaygate("merge", *shards(tmp_path, path, 2))
    assert (merged.status, merged) == (0, check(path))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a file name")
def test_merge_reads_whatever_a_shard_can_hold(tmp_path):
    path = write_rows(tmp_path / "caf\udce9.jsonl", [rows(1)[0] | {"recording": {"loss": float("nan")}}])
    merged = replaygate("merge", *shards(tmp_path, path, 2))
    assert (merged.status, merged) == (1, check(path))


def test_a_shard_repeats_no_secret(tmp_path):
    secret = github_token("shard")
    recording = {
        "note": secret,
        "stack_fingerprint": {"a": secret},
        "fixture_fingerprint": {secret: "0" * 16},
    }
    path = write_rows(tmp_path / f"{secret}.jsonl", [rows(1)[0] | {"recording": recording}, {"what": 1}])
    done = check(path, "--shard", "1/1")
    assert (done.summary["total"], done.summary["errors"], secret in done.out + done.err) == (1, 1, False)


def test_a_run_with_no_call_is_decided_by_merge(tmp_path):
    path = write_rows(tmp_path / "rows.jsonl", [row()])
    assert check(path, "--shard", "1/2").status == 0
    assert replaygate("merge", *shards(tmp_path, path, 2)).status == 2


def test_merge_refuses_what_is_not_one_whole_run(tmp_path):
    path = write_rows(tmp_path / "rows.jsonl", rows(300))
    first, second = shards(tmp_path, path, 2)

    def complaint(*words):
        done = replaygate("merge", *words)
        assert done.status == 2
        return done.err

    assert "2/2 is missing" in complaint(first)
    assert "repeated" in complaint(first, first, second)
    assert "is no shard" in complaint(first, path)
    assert "not the policy" in complaint(first, second, "--policy", write_policy(tmp_path / "p.json"))
    second.write_text("".join(second.read_text().splitlines(keepends=True)[:-1]))
    assert "unfinished" in complaint(first, second)
    second.write_text(check(write_rows(path, rows(301)), "--shard", "2/2").out)
    assert "differ in input" in complaint(first, second)


@pytest.mark.parametrize(
    "options", [["0/2"], ["3/2"], ["one"], ["1/" + "9" * 5000], ["1/2", "--format", "html"]]
)
def test_a_wrong_shard_option_is_refused(logs, options):
    done = check(logs, "--shard", *options)
    assert (done.status, done.out) == (2, "")


@pytest.mark.slow
def test_a_cluster_gives_the_same_report_though_a_worker_is_killed(tmp_path):
    from distributed import Client, LocalCluster

    path = write_rows(tmp_path / "rows.jsonl", rows(40_000))
    expected = check(path, "--jobs", 1)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster:
        with Client(cluster) as client:
            victim = min(client.run(os.getpid).values())
        words = [sys.executable, "-m", "replaygate", "check", path, "--policy", POLICY]
        words += ["--scheduler", cluster.scheduler_address]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as child:
            report = child.stdout.readline()
            os.kill(victim, signal.SIGKILL)
            report += child.stdout.read()
    assert (child.returncode, report) == (1, expected.out)
