"""A run is one function: it streams its verdicts, returns its summary, and masks all that leaves it."""

from replaygate.engine import Gate
from replaygate.model.verdict import Detail
from replaygate.runner.judging import judge_stream
from replaygate.runner.options import RunOptions
from replaygate.runner.plan import RunPlan
from replaygate.runner.run import run
from replaygate.traces import trace_of
from tests.support import call, replaygate, row, write_policy, write_rows

DENIED = row(call("shell.exec"), id="a")
PRIVATE = "acme_" + "7" * 8


def policy_in(folder):
    sections = {"tools": {"allow": []}, "secrets": {"patterns": {"acme": r"acme_\d{8}"}}}
    return str(write_policy(folder / "policy.json", **sections))


def test_a_plan_can_be_run_twice(tmp_path):
    path, policy = str(write_rows(tmp_path / "rows.jsonl", [DENIED, {"what": 1}])), policy_in(tmp_path)
    plan = RunPlan(Gate.load(policy), RunOptions([path], policy))
    first, second = run(plan, lambda _: None), run(plan, lambda _: None)
    assert (first.summary.failed, first.summary.errors) == (1, 1)
    assert first == second


def test_a_verdict_is_shown_before_the_next_is_asked_for(tmp_path):
    policy, shown, shown_so_far = policy_in(tmp_path), [], []
    plan = RunPlan(Gate.load(policy), RunOptions(["-"], policy))

    def outcomes():
        for _ in range(3):
            yield from judge_stream(plan.gate, [trace_of(DENIED)], plan.request)
            shown_so_far.append(len(shown))

    run(plan, shown.append, outcomes=outcomes())
    assert shown_so_far == [1, 2, 3]


def test_nothing_that_leaves_a_run_holds_a_secret(tmp_path):
    for side in ("now", "base"):
        (folder := tmp_path / f"{side}-{PRIVATE}").mkdir()
        (folder / "notes.txt").touch()
        new = row(call(side), id=PRIVATE) | {"context": {"policy_version": PRIVATE}}
        write_rows(folder / "rows.jsonl", [new, {"what": 1}])
    policy, shown, lines = policy_in(tmp_path), [], []
    options = RunOptions([f"{tmp_path}/now-{PRIVATE}"], policy, baseline=f"{tmp_path}/base-{PRIVATE}")
    result = run(RunPlan(Gate.load(policy), options, Detail(steps="always")), shown.append, lines.append)
    assert (len(shown), len(lines), len(result.summary.notes)) == (1, 4, 3)
    assert result.summary.rerun
    assert PRIVATE not in repr((shown, lines, result))


def test_explain_masks_the_name_of_the_baseline(tmp_path):
    base = write_rows(tmp_path / f"{PRIVATE}.jsonl", [DENIED])
    path = write_rows(tmp_path / "rows.jsonl", [DENIED])
    done = replaygate("explain", path, "--baseline", base, "--policy", policy_in(tmp_path))
    assert "BASELINE a" in done.out
    assert PRIVATE not in done.out
