import sys
from pathlib import Path

import pytest

from tests.record.capture.upstream import ARGUMENTS, REPLY, RESULT
from tests.record.project import read_rows
from tests.support import replaygate


@pytest.mark.slow
@pytest.mark.parametrize("compressed", [False, True])
def test_the_providers_sdks_work_through_the_proxy(upstream, compressed):
    upstream.compressed = compressed
    done = replaygate(
        "record", "--out", "run.jsonl", sys.executable, Path(__file__).with_name("sdk_agent.py")
    )
    assert done.status == 0, done.err
    rows = read_rows("run.jsonl")
    assert len(rows) == 6
    for row in rows:
        (call,) = row["candidate"]["tool_calls"]
        assert (call["arguments"], call["result"], row["candidate"]["reply"]) == (ARGUMENTS, RESULT, REPLY)
        assert row["candidate"]["usage"] == {"input_tokens": 20, "output_tokens": 6}
