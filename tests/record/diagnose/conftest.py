import json
import subprocess
from pathlib import Path

import pytest

from tests.providers.server import Turn
from tests.support import replaygate


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(
        ["git", *identity, *words], check=True, capture_output=True, text=True
    ).stdout.strip()


def commit():
    git("init", "-q", "-b", "main")
    git("add", "-A")
    git("commit", "-qm", "Record")


def every_file():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def blame(*words):
    before = every_file()
    done = replaygate("blame", "run.jsonl", "--id", "a", "--base", "main", "--policy", "policy.json", *words)
    assert every_file() == before
    return done


def causes(*words):
    done = blame("--format", "json", *words)
    assert done.status == 0, done.out + done.err
    keys = ("kind", "file", "line", "removed", "added")
    return [tuple(cause[key] for key in keys) for cause in json.loads(done.out)["causes"]]


@pytest.fixture
def fails_when(server):
    """Gives the model its flaw, as a function of the request."""

    def with_flaw(flaw):
        server.answer = lambda request: Turn(calls=[("shell_exec" if flaw(request) else "search_docs", {})])

    return with_flaw


@pytest.fixture
def branch(project, fails_when):
    """Has reworded three lines of the prompt, and added a parameter, since `main`."""
    Path("prompt.md").write_text("\nBe calm.\nSame.\nBe kind.\nSame.\nBe slow.\n")
    fails_when(lambda request: False)
    project.recorded()
    commit()
    Path("prompt.md").write_text("\nBe bold.\nSame.\nBe curt.\nSame.\nBe fast.\n")
    project.stack(params={"top_p": 0.5})
    return project
