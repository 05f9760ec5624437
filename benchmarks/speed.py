"""`check` and `convert` beside their yardsticks, as ratios in one run."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import workloads
from benchmarks.measuring import Measured, check_words, failing, measure, median_ratio, succeeding

ROWS, CONVERTED_ROWS, CONVERSATIONS, SHELL_CALLS = 200_000, 50_000, 20_000, 15_000
ONLY_PARSING = (
    "import json, sys\nwith open(sys.argv[1], 'rb') as lines: any(json.loads(x) is None for x in lines)"
)


def _judged_session(path: Path, preset: str) -> Measured:
    """The log is one trace, so its findings are counted too."""
    run = failing(1, *check_words(path, preset))
    if json.loads(run.last_line)["codes"] != {"command_not_allowed": SHELL_CALLS // 100}:
        sys.exit(f"wrong findings under {preset}: {run.last_line}")
    return run


def main(folder: Path) -> None:
    path = workloads.write(folder / "rows.jsonl", workloads.rows(ROWS))
    script = partial(failing, ROWS // 50, sys.executable, Path(__file__).with_name("script_gate.py"), path)
    for jobs in (1, 2):
        gate = partial(failing, ROWS // 50, *check_words(path, workloads.POLICY, jobs))
        print(f"{ROWS:,} rows, --jobs {jobs}: {median_ratio(script, gate):.2f} times the script's speed")
    run = failing(ROWS // 50, *check_words(path, workloads.POLICY))
    print(f"  one process: {json.loads(run.last_line)['calls'] / run.seconds:,.0f} calls a second")

    path = workloads.write(folder / "rows.jsonl", workloads.rows(CONVERTED_ROWS))
    gate = partial(failing, CONVERTED_ROWS // 50, *check_words(path, workloads.POLICY))
    ratio = median_ratio(partial(succeeding, "convert", path), gate)
    print(f"convert on {CONVERTED_ROWS:,} rows: {ratio:.1f} times the time of check")

    path = workloads.write(folder / "talks.jsonl", workloads.conversations(CONVERSATIONS))
    gate = partial(failing, CONVERSATIONS // 5, *check_words(path, workloads.RULES_POLICY))
    ratio = median_ratio(gate, partial(measure, sys.executable, "-c", ONLY_PARSING, path))
    print(f"{CONVERSATIONS:,} conversations, eight rules: {ratio:.2f} times the time of json.loads alone")
    run = gate()
    print(f"  one process: {json.loads(run.last_line)['calls'] / run.seconds:,.0f} calls a second")

    path = workloads.write(folder / "session.jsonl", workloads.session(SHELL_CALLS))
    for preset in ("builtin:coding-agent", "builtin:coding-agent-2"):
        gate = partial(_judged_session, path, preset)
        ratio = median_ratio(gate, partial(measure, sys.executable, "-c", ONLY_PARSING, path))
        print(f"{SHELL_CALLS:,} shell calls, {preset}: {ratio:.1f} times the time of json.loads alone")

    path = workloads.write(folder / "ten.jsonl", workloads.rows(10))
    gate = partial(failing, 1, *check_words(path, workloads.POLICY))
    ratio = median_ratio(gate, partial(measure, sys.executable, "-c", "import jsonschema, yaml"), 9)
    print(f"Start, on ten rows: {ratio:.2f} times the time of importing jsonschema and yaml")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
