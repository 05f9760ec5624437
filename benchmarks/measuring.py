"""Runs a command, and gives its time and peak memory."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

REPLAYGATE = (sys.executable, "-m", "replaygate")


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    last_line: str
    stderr: str


def measure(*words: object, prepare: Callable[[], None] | None = None) -> Measured:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.perf_counter()
        process = subprocess.Popen([str(word) for word in words], stdout=out, stderr=err, preexec_fn=prepare)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Measured(seconds, megabytes, process.returncode, "".join(deque(out, 1)), err.read())


def check_words(path: Path, policy: Path | str, jobs: int = 1) -> list[object]:
    return [*REPLAYGATE, "check", path, "--policy", policy, "--format=jsonl", "--jobs", jobs]


def succeeding(*arguments: object) -> Measured:
    """Runs another command of replaygate, which counts only if it exits 0 and prints something."""
    run = measure(*REPLAYGATE, *arguments)
    if run.status or not run.last_line:
        sys.exit(f"{arguments} exited {run.status}: {run.stderr}")
    return run


def failing(count: int, *words: object) -> Measured:
    """A run counts only if it reached the right verdicts."""
    run = measure(*words)
    if run.stderr or json.loads(run.last_line)["failed"] != count:
        sys.exit(f"expected {count} failing traces from {words}, but got {run.last_line}{run.stderr}")
    return run


def median_ratio(first: Callable[[], Measured], second: Callable[[], Measured], rounds: int = 3) -> float:
    """The two take turns, so that a busy machine slows both alike."""
    return statistics.median(first().seconds / second().seconds for _ in range(rounds))
