"""Runs that overlap, time out or are terminated lose no row, and leave no process or draft behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.record.project import fixture, read_rows
from tests.record.test_own_agent import agent

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file locks")

REPLAY = "replay", "fixtures.jsonl", "--stack", "stack.yaml", "--out", "run.jsonl"
WAITING_AGENT = """
import subprocess, time
if asked['id'] == 'slow':
    children = [subprocess.Popen(['sleep', '60'], start_new_session=own) for own in (False, True)]
    with open('pids.new', 'w') as file:
        print(os.getpid(), *(child.pid for child in children), file=file)
    os.rename('pids.new', 'pids')
    while not os.path.exists('go'):
        time.sleep(0.02)
    for child in children:
        child.kill()
print(json.dumps({'reply': 'ok'}))
"""


@pytest.fixture
def start():
    started = []

    def run(*words, **options):
        started.append(subprocess.Popen([sys.executable, "-m", "replaygate", *words], **options))
        return started[-1]

    yield run
    Path("go").touch()
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def waiting(project):
    agent(project, WAITING_AGENT)
    project.fixtures(fixture("quick"), fixture("slow"))
    return project


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def agent_has_ended():
    def has_ended(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, Path("pids").read_text().split()))


def test_a_second_run_on_one_recording_is_refused(waiting, start):
    first = start(*REPLAY, "--id", "slow")
    wait_for(Path("pids").exists)
    second = waiting.replay("--id", "quick")
    assert (second.status, "another replay is writing run.jsonl" in second.err) == (2, True)
    Path("go").touch()
    assert first.wait(60) == 0
    assert [row["id"] for row in waiting.recorded("--id", "quick")] == ["quick", "slow"]
    assert list(Path().glob("run.jsonl.*")) == []


def test_a_time_out_ends_the_agents_children(waiting):
    assert "no answer in 2 s" in waiting.replay("--id", "slow", "--timeout", "2").err
    wait_for(agent_has_ended)
    assert list(Path().glob("run.jsonl*")) == []


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_termination_ends_the_agent_and_keeps_finished_rows(waiting, start, name):
    number = getattr(signal, name)
    replay = start(*REPLAY, "--jobs", "1", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    wait_for(Path("pids").exists)
    replay.send_signal(number)
    replay.send_signal(number)
    assert replay.wait(60) == 2
    wait_for(agent_has_ended)
    assert [row["id"] for row in read_rows("run.jsonl.partial")] == ["quick"]


@pytest.mark.parametrize(
    "words",
    [
        ("convert", "-", "--out", "out/file"),
        ("check", "-", "--policy", "policy.json", "--report", "html=out/file"),
    ],
)
def test_termination_during_a_write_leaves_the_old_file_alone(project, start, words):
    os.mkdir("out")
    Path("out/file").write_text("old")
    command = start(*words, stdin=subprocess.PIPE)
    wait_for(lambda: len(os.listdir("out")) == 2)
    command.terminate()
    assert command.wait(60) == 2
    assert (os.listdir("out"), Path("out/file").read_text()) == (["file"], "old")
