"""What a run was given, or could not check, shows in its result."""

import pytest

from replaygate.report.registry import FORMATS
from tests.support import call, replaygate, row, write_policy, write_rows


@pytest.fixture
def policy(tmp_path):
    return write_policy(tmp_path / "policy.json", tools={"default": "allow", "deny": ["shell"]})


@pytest.fixture
def logs(tmp_path):
    (folder := tmp_path / "logs").mkdir()
    (folder / "notes.csv").write_text("a,b\n")
    short = row(call("read"), id="good") | {"recording": {"stopped": "no_result", "missing_result": "lookup"}}
    paused = row(call("read"), id="paused") | {"recording": {"stopped": "waiting"}}
    write_rows(folder / "rows.jsonl", [short, paused, row(call("shell"), id="bad")])
    return folder


@pytest.mark.parametrize("name", FORMATS)
def test_every_report_names_short_replays_and_skipped_files(logs, policy, name):
    out = replaygate("check", logs, "--policy", policy, "--no-stack", "--format", name).out
    assert "lookup" in out
    assert "notes" in out.replace('"notes"', "")
    assert "csv" in out


def test_shards_give_the_same_summary(logs, policy, tmp_path):
    words = "check", logs, "--policy", policy, "--no-stack", "--format", "jsonl"
    shards = [tmp_path / f"{number}.shard" for number in (1, 2)]
    for number, shard in enumerate(shards, 1):
        shard.write_text(replaygate(*words, "--shard", f"{number}/2").out)
    summary = replaygate("merge", *shards, "--format", "jsonl").summary
    assert summary == replaygate(*words).summary
    assert (summary["incomplete"], summary["missing_results"]) == (1, {"lookup": 1})
    assert summary["skipped_files"] == [str(logs / "notes.csv")]


def test_a_passing_replay_that_stopped_early_is_counted_against_a_baseline_too(logs, policy):
    run = replaygate("check", logs, "--policy", policy, "--no-stack", "--format", "jsonl", "--baseline", logs)
    assert (run.status, run.summary["incomplete"], run.summary["missing_results"]) == (0, 1, {"lookup": 1})


def test_results_of_trimmed_calls_get_a_note(tmp_path, policy):
    history = {"context": {"messages": [{"role": "tool", "tool_call_id": "gone", "content": "ok"}]}}
    rows = write_rows(tmp_path / "rows.jsonl", [row(call("read")) | history])
    assert "1 tool result belongs to a call" in replaygate("check", rows, "--policy", policy).out


@pytest.mark.parametrize("command", [["check", "--no-stack"], ["explain"]])
@pytest.mark.parametrize(("other", "status"), [("good", 1), ("misspelt", 2)])
def test_every_id_counts(tmp_path, policy, command, other, status):
    rows = write_rows(tmp_path / "rows.jsonl", [row(call("read"), id="good"), row(call("shell"), id="bad")])
    run = replaygate(*command, rows, "--policy", policy, "--id", "bad", "--id", other)
    assert (run.status, other in run.err, "warning" in run.err) == (status, status == 2, False)


@pytest.mark.parametrize("command", [["check"], ["convert"], ["policy", "coverage"]])
def test_an_option_of_one_value_keeps_its_last_and_warns(tmp_path, policy, command):
    rows = write_rows(tmp_path / "rows.jsonl", [row(call("read"))])
    run = replaygate(*command, rows, "--policy", "absent.yaml", f"--policy={policy}")
    assert (run.status, run.err.count("warning: --policy takes one value")) == (0, 1)
