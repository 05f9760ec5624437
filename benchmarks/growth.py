"""How time and memory grow at ten times the size. Linear time is a factor of 10, less the start."""

import tempfile
import time
import timeit
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import workloads
from benchmarks.measuring import check_words, failing
from replaygate.checks.rules import RulesCheck, compile_when
from replaygate.checks.rules.rule import NumberedCalls, Rule
from replaygate.checks.rules.when import When
from replaygate.model.trace import Call, Trace, Usage
from replaygate.model.verdict import Finding
from replaygate.policy.loading import read_policy
from replaygate.traces.reader import read_value


def of_a_run(folder: Path, name: str, failing_every: int) -> None:
    small, large = (
        failing(
            count // failing_every,
            *check_words(
                workloads.write(folder / "rows.jsonl", workloads.rows(count, failing_every=failing_every)),
                workloads.POLICY,
            ),
        )
        for count in (20_000, 200_000)
    )
    print(
        f"{name}, 20,000 to 200,000: time x{large.seconds / small.seconds:.1f}, "
        f"memory {small.megabytes:.0f} MB to {large.megabytes:.0f} MB"
    )


def _judge(rule: Rule[Any], when: When | None, trace: Trace, calls: NumberedCalls) -> list[Finding]:
    return when.findings(trace, calls) if when else list(rule.findings(trace, calls, rule.covers))


def of_each_rule() -> None:
    traces = [read_value(next(workloads.conversations(1, orders=n // 3)), "talk")[0] for n in (102, 1002)]
    for trace in traces:
        trace.usage = Usage(1, 1)
    check = RulesCheck(read_policy(str(Path(__file__).with_name("growth.yaml"))))
    for rule in check.rules:
        calls = [[(step, each) for step, each in enumerate(t.events) if type(each) is Call] for t in traces]
        judges = [
            partial(_judge, rule, compile_when(rule), *each) for each in zip(traces, calls, strict=True)
        ]
        seconds = [min(timeit.repeat(judge, timer=time.process_time, number=1, repeat=7)) for judge in judges]
        print(
            f"{type(rule).__name__} ({rule.id}), 102 to 1,002 calls: "
            f"{seconds[0] * 1000:.2f} ms to {seconds[1] * 1000:.2f} ms, x{seconds[1] / seconds[0]:.1f}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        of_a_run(Path(scratch), "Rows", 50)
        of_a_run(Path(scratch), "Rows that all fail", 1)
    of_each_rule()
