"""A worker serves many conversations, costs one fixture when it fails, and never outlives replaygate."""

import signal
import subprocess
import sys
import time

import pytest

from tests.frameworks.harness import KEY, scripted_model, write_project
from tests.record.project import fixture, read_rows
from tests.support import replaygate, write_rows

pytestmark = pytest.mark.slow

REPLAY = ["replay", "cases.jsonl", "--stack", "stack.yaml", "--out", "run.jsonl", "--jobs", "1"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    def with_fixtures(*wishes):
        write_rows(tmp_path / "cases.jsonl", [fixture(wish, wish) for wish in wishes])
        return lambda: (tmp_path / "marks.log").read_text().split()

    monkeypatch.chdir(tmp_path)
    write_project(tmp_path, "unruly_app:agent")
    with scripted_model():
        yield with_fixtures


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def have_ended(pids):
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True, text=True)
    return all(state.startswith("Z") for state in states.stdout.split())


def test_one_import_serves_every_trial_and_recordings_repeat(project, tmp_path):
    marks = project("a", "b")
    assert replaygate(*REPLAY, "--trials", "2").status == 0
    assert marks() == ["imported"]
    first = (tmp_path / "run.jsonl").read_text()
    assert (first.count("read_file") >= 4, KEY in first) == (True, False)
    assert replaygate(*REPLAY, "--trials", "2").status == 0
    assert (tmp_path / "run.jsonl").read_text() == first


def test_an_agent_that_cannot_be_forked_gets_a_process_for_each_conversation(project, monkeypatch):
    monkeypatch.setenv("WITH_THREAD", "1")
    marks = project("a", "b")
    assert replaygate(*REPLAY).status == 0
    assert marks() == ["imported"] * 2


def test_an_agent_is_found_under_src(project, tmp_path):
    project("a")
    (tmp_path / "src").mkdir()
    (tmp_path / "unruly_app.py").rename("src/unruly_app.py")
    assert replaygate(*REPLAY).status == 0
    assert "file:src/unruly_app.py" in read_rows("run.jsonl")[0]["recording"]["stack_fingerprint"]


def test_a_failure_costs_only_its_fixture(project):
    marks = project("raise", "a", "crash", "b", "hang", "c")
    done = replaygate(*REPLAY, "--timeout", "4")
    assert done.status == 2
    assert [row["id"] for row in read_rows("run.jsonl.partial")] == ["a", "b", "c"]
    for cause in ("RuntimeError: No luck", "unruly_app.py:", "status 9", "Out of luck.", "no answer in 4 s"):
        assert cause in done.err
    assert KEY not in done.err
    assert marks().count("imported") == 3
    assert eventually(lambda: have_ended([mark for mark in marks() if mark.isdigit()]))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_worker_and_its_children_end_with_replaygate(project, ending):
    marks = project("hang")
    with subprocess.Popen([sys.executable, "-m", "replaygate", *REPLAY]) as process:
        started = eventually(lambda: len(marks()) == 3)
        process.send_signal(ending)
    assert started
    assert eventually(lambda: have_ended(marks()[1:]))
