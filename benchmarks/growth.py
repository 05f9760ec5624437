"""How time and memory grow at ten times the size. Linear time is a factor of 10, less the start."""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import workloads
from benchmarks.measuring import Measured, check_words, failing, succeeding
from replaygate.checks.rules import RulesCheck
from replaygate.model.trace import Usage
from replaygate.policy.loading import read_policy
from replaygate.traces import read_value

CONDITIONS_POLICY = Path(__file__).with_name("growth.yaml")


def compare(name: str, run: Callable[[int], Measured], size: int) -> None:
    small, large = run(size), run(size * 10)
    print(
        f"{name}, {size:,} to {size * 10:,}: time x{large.seconds / small.seconds:.1f}, "
        f"memory {small.megabytes:.0f} MB to {large.megabytes:.0f} MB"
    )


def check(path: Path, failing_every: int, jobs: int, count: int) -> Measured:
    workloads.write(path, workloads.rows(count, failing_every=failing_every))
    return failing(count // failing_every, *check_words(path, workloads.POLICY, jobs))


def learn(path: Path, count: int) -> Measured:
    return succeeding("policy", "learn", workloads.write(path, workloads.rows(count)))


def mine(path: Path, calls: int) -> Measured:
    workloads.write(path, workloads.session(calls))
    return succeeding("mine", path, "--policy=builtin:coding-agent-2", "--tool=Bash", "--limit=5")


def of_each_rule() -> None:
    traces = [read_value(next(workloads.conversations(1, orders=n // 3)), "talk")[0] for n in (102, 1002)]
    for trace in traces:
        trace.usage = Usage(1, 1)
    policy = read_policy(CONDITIONS_POLICY)
    for rule in policy.rules:
        judge = RulesCheck(policy.replacing(rules=(rule,))).judge_trace
        small, large = (min(timeit.repeat(partial(judge, each), number=1, repeat=7)) for each in traces)
        print(
            f"{rule.conditions[0]} ({rule.id}), 102 to 1,002 calls: "
            f"{small * 1000:.2f} ms to {large * 1000:.2f} ms, x{large / small:.1f}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        plain, packed = Path(scratch, "input.jsonl"), Path(scratch, "input.jsonl.gz")
        compare("Rows", partial(check, plain, 50, 1), 20_000)
        compare("Rows that all fail", partial(check, plain, 1, 1), 20_000)
        compare("The same in one gzip file, --jobs 2", partial(check, packed, 1, 2), 20_000)
        compare("policy learn, rows", partial(learn, plain), 5_000)
        compare("mine, shell calls", partial(mine, plain), 400)
    of_each_rule()
