"""`replay --base` and the `check` of what it records."""

import json
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from replaygate.report.registry import FORMATS
from tests.credentials import github_token
from tests.providers.server import Raw, Turn
from tests.record.diagnose.conftest import commit, git
from tests.record.project import edit, fixture, read_rows
from tests.support import replaygate, write_policy, write_rows

BASE = ("--base", "main", "--policy", "policy.json")
BASELINE = ("--baseline", "git:main:run.jsonl")
EVIDENCE = "6 of 6 now, 0 of 6 before"
GOOD, BAD = [("search_docs", {})], [("shell_exec", {})]


def policy(noisy=("tool_not_allowed",), deny=("shell.exec",), **sections):
    tools = {"default": "allow", "deny": deny}
    write_policy(Path("policy.json"), tools=tools, secrets={}, regression={"noisy": noisy}, **sections)


class Branch:
    """Has swapped the model since `main`. `calls` answers by model, id, and how often both were asked."""

    def __init__(self, project, server, ids=30, trials=1):
        self.project, self.asked = project, Counter()
        self.calls = lambda model, name, count: GOOD
        server.answer = self._answer
        policy()
        project.fixtures(*(fixture(str(n), str(n)) for n in range(ids)))
        project.stack(model="old")
        project.recorded("--trials", trials)
        commit()
        project.stack(model="new")
        self.asked.clear()

    def _answer(self, request):
        key = request.body["model"], request.body["messages"][-1]["content"]
        self.asked[key] += 1
        calls = self.calls(*key, self.asked[key])
        return calls if isinstance(calls, Raw) else Turn("Done.", calls)

    def breaks(self, *broken, slips=(), calls=BAD):
        self.calls = lambda model, name, count: (
            calls if model == "new" and (name in broken or (name in slips and count == 1)) else GOOD
        )

    def verdict(self, *words):
        done = self.project.check(*(words or BASELINE))
        return done.status, [row["id"] for row in done.rows]


@pytest.fixture
def branch(project, server):
    return Branch(project, server)


@pytest.fixture
def broken(branch, project):
    branch.breaks("7")
    project.recorded(*BASE)
    return branch


def with_retrials(rows):
    return {
        row["id"]: len(row["recording"]["retrials"]["pairs"])
        for row in rows
        if "retrials" in row["recording"]
    }


def change_row(path, name, change):
    rows = read_rows(path)
    change(next(row for row in rows if row["id"] == name))
    write_rows(Path(path), rows)


def test_a_broken_fixture_fails_and_the_slips_beside_it_do_not(branch, project):
    branch.breaks("7", slips=("1", "2", "3", "4"))
    done = project.replay(*BASE)
    assert (done.status, branch.verdict()) == (0, (1, ["7"]))
    assert "Retrials for tool_not_allowed: 7 got worse (7 of 7 now, 0 of 7 before); 1 was not" in done.err
    assert f"Tokens: {branch.asked.total() * 10} in" in done.err
    rows = read_rows("run.jsonl")
    assert with_retrials(rows) == {"1": 1, "2": 1, "3": 1, "4": 1, "7": 7}
    assert Counter(row["recording"]["format"] for row in rows) == {1: 25, 2: 5}
    assert branch.asked.total() == 30 + 2 * 11


def test_a_slip_is_tolerated_and_reported(branch, project):
    branch.breaks(slips=["7"])
    project.recorded(*BASE)
    done = project.check(*BASELINE)
    (result,) = done.summary["baseline"]["retrials"]
    assert (done.status, done.summary["total"], done.summary["baseline"]["tolerated"]) == (0, 30, 1)
    assert result["suspects"] == [{"id": "7", "pairs": 3, "now": 0, "before": 0, "outcome": "dropped"}]


def test_a_fault_that_the_old_stack_has_too_is_no_regression(branch, project):
    branch.calls = lambda model, name, count: BAD if name == "7" else GOOD
    project.recorded(*BASE)
    assert branch.verdict() == (0, [])


@pytest.mark.parametrize("ids", [(), tuple("012345")], ids=["green", "red"])
def test_a_clear_run_costs_nothing_more_and_is_a_plain_recording(branch, project, ids):
    branch.breaks(*ids)
    rows = project.recorded(*BASE)
    assert (branch.asked.total(), branch.verdict()) == (30, (int(bool(ids)), list(ids)))
    assert rows == project.recorded()


def test_a_run_that_is_close_is_settled_by_retrials_of_any_fixture(branch, project):
    # No suspect fails again, but every other fixture does on its second try.
    branch.calls = lambda model, name, count: (
        BAD if model == "new" and (int(name) < 5) == (count == 1) else GOOD
    )
    project.recorded(*BASE)
    done = project.check(*BASELINE)
    assert (done.status, [row["id"] for row in done.rows]) == (1, list("01234"))
    assert "over the whole run" in done.summary["baseline"]["noise"][0]["explanation"]
    assert done.summary["baseline"]["noise"][0]["corrected_p_value"] <= 0.05
    assert (
        "In all ids: 5 of 10 now, 0 of 10 before."
        in replaygate("check", "run.jsonl", *BASE[2:], *BASELINE).out
    )


@pytest.mark.parametrize(
    ("slips", "words", "status"), [(False, (), 1), (True, (), 0), (False, ("--budget", 4), 1)]
)
def test_a_run_that_is_too_small_tolerates_only_what_retrials_dropped(project, server, slips, words, status):
    branch = Branch(project, server, ids=1)
    branch.breaks(slips=["0"]) if slips else branch.breaks("0")
    project.recorded(*BASE, *words)
    assert branch.verdict()[0] == status


def test_going_idle_and_several_trials(project, server):
    branch = Branch(project, server, ids=8, trials=2)
    policy(noisy=["agent_went_idle"])
    branch.breaks("3", calls=[])
    assert with_retrials(project.recorded(*BASE, "--trials", 2)) == {"3": 6}
    assert branch.verdict() == (1, ["3", "3"])


def test_the_budget_is_kept_and_resume_goes_on_from_it(branch, project):
    branch.breaks("7")
    assert "7 is undecided (2 of 2 now" in project.replay(*BASE, "--budget", 5).err
    assert (branch.asked.total(), branch.verdict()) == (34, (0, []))
    rows = project.recorded(*BASE, "--resume")
    assert (branch.asked.total(), branch.verdict()) == (42, (1, ["7"]))
    assert project.recorded(*BASE, "--resume") == project.recorded("--resume") == rows
    assert branch.asked.total() == 42
    assert with_retrials(project.recorded("--id", "8")) == {"7": 6}
    assert with_retrials(project.recorded("--id", "7")) == {}
    assert with_retrials(project.recorded(*BASE, "--id", "7")) == {"7": 6}


def test_a_failed_retrial_loses_nothing_that_was_paid_for(branch, project):
    branch.breaks("7")
    usual, before = branch.calls, Path("run.jsonl").read_bytes()
    branch.calls = lambda model, name, count: (
        Raw(404) if (model, count) == ("old", 3) else usual(model, name, count)
    )
    done = project.replay(*BASE)
    assert (done.status, Path("run.jsonl").read_bytes()) == (2, before)
    assert "fixture 7: a retrial on the stack at main" in done.err
    branch.asked.clear()
    branch.breaks("7")
    assert with_retrials(project.recorded(*BASE, "--resume")) == {"7": 6}
    assert branch.asked.total() == 8


def test_the_recording_does_not_depend_on_jobs(branch, project):
    branch.calls = lambda *asked: BAD if random.Random(str(asked)).random() < 0.08 else GOOD
    rows = project.recorded(*BASE, "--jobs", 1)
    branch.asked.clear()
    assert with_retrials(rows)
    assert project.recorded(*BASE, "--jobs", 8) == rows


def test_any_copy_of_the_baseline_will_do(broken, tmp_path_factory):
    rows = [json.loads(line) for line in git("show", "main:run.jsonl").splitlines()]
    folder = tmp_path_factory.mktemp("elsewhere")
    text = "".join(json.dumps(row, sort_keys=True) + "\r\n" for row in reversed(rows))
    (folder / "copy.jsonl").write_text(text, encoding="utf-8-sig")
    shutil.rmtree(".git")
    for more in [(), ("--id", "7"), ("--no-stack",), ("--jobs", 2)]:
        assert broken.verdict("--baseline", folder, *more) == (1, ["7"])


def test_shards_carry_the_retrials(broken, project):
    for shard in (1, 2):
        Path(f"{shard}.shard").write_text(project.check(*BASELINE, "--shard", f"{shard}/2").out)
    done = replaygate("merge", "1.shard", "2.shard")
    assert (done.status, EVIDENCE in done.out) == (1, True)


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("base.jsonl", lambda row: row["recording"]["stack_fingerprint"].update(model="0" * 16)),
        ("base.jsonl", lambda row: row["candidate"]["tool_calls"][0].update(name="log.event")),
        ("base.jsonl", lambda row: row.pop("recording")),
        ("run.jsonl", lambda row: row["recording"]["stack_fingerprint"].update(model="0" * 16)),
        ("run.jsonl", lambda row: row["context"].update(user_request="Something else")),
    ],
)
def test_retrials_of_another_baseline_stack_or_fixture_are_ignored(broken, project, file, change):
    Path("base.jsonl").write_text(git("show", "main:run.jsonl"))
    change_row(file, "7", change)
    done = project.check("--baseline", "base.jsonl", "--no-stack")
    assert (done.status, done.summary["baseline"]["retrials"]) == (0, [])
    assert any("The retrials of 7 were ignored" in note for note in done.summary["notes"])


def test_a_stale_row_has_no_say_and_recording_it_again_drops_its_retrials(broken, project):
    edit("prompt.md", "brief", "short")
    assert project.check(*BASELINE).summary["baseline"]["retrials"] == []
    assert with_retrials(project.recorded("--resume")) == {}


def test_after_a_merge_the_retrials_are_silent_and_then_dropped(broken, project):
    git("commit", "-qam", "Swap")
    done = project.check(*BASELINE)
    assert (done.status, done.summary["notes"], done.summary["baseline"]["retrials"]) == (0, [], [])
    assert {row["recording"]["format"] for row in project.recorded(*BASE, "--resume")} == {1}


def test_retrials_are_judged_under_todays_policy(branch, project):
    branch.calls = lambda model, name, count: (
        GOOD if (model, name) != ("new", "7") else BAD if count == 1 else [("log_event", {})]
    )
    policy(deny=["shell.exec", "log.event"])
    project.recorded(*BASE)
    assert branch.verdict() == (1, ["7"])
    waiver = {"trace": "7", "code": "tool_not_allowed:log.event", "reason": "Known."}
    policy(deny=["shell.exec", "log.event"], waivers=[waiver])
    assert branch.verdict() == (0, [])
    policy()
    assert branch.verdict() == (0, [])


def test_a_secret_in_a_retrial_is_hidden_and_named_in_a_note(branch, project):
    leak = [("log_event", {"text": github_token("retrial")})]
    branch.calls = lambda model, name, count: (
        GOOD if (model, name) != ("new", "7") else BAD if count == 1 else leak
    )
    project.recorded(*BASE)
    assert github_token("retrial") not in Path("run.jsonl").read_text()
    assert "secretish_value_in_risky_tool:log.event in 7" in project.check(*BASELINE).summary["notes"][0]


@pytest.mark.parametrize("name", FORMATS)
def test_every_report_shows_the_retrials(broken, name):
    assert EVIDENCE in replaygate("check", "run.jsonl", *BASE[2:], *BASELINE, "--format", name).out


def test_explain_shows_the_retrials(broken):
    assert EVIDENCE in replaygate("explain", "run.jsonl", "--id", "7", *BASE[2:], *BASELINE).out


@pytest.mark.parametrize("pairs", ["many", [{"now": {"candidate": {"tool_calls": 1}, "stopped": ""}}]])
def test_damaged_retrials_are_an_error(broken, project, pairs):
    whole = pairs if isinstance(pairs, str) else [pair | {"before": pair["now"]} for pair in pairs]
    change_row("run.jsonl", "7", lambda row: row["recording"]["retrials"].update(pairs=whole))
    done = project.check(*BASELINE)
    assert (done.status, "run.jsonl:8: " in done.err, "is damaged" in done.err) == (2, True, True)
    assert with_retrials(project.recorded(*BASE, "--resume")) == {"7": 6}


@pytest.mark.parametrize(
    ("words", "out", "message"),
    [
        (("--base", "main"), "run.jsonl", "--base needs --policy"),
        (("--base", "nowhere", *BASE[2:]), "run.jsonl", "nowhere"),
        (BASE, "other.jsonl", "other.jsonl: is not in main"),
        (BASE, "ignored.jsonl", "ignored.jsonl: is not in main"),
        (("--budget", 10), "run.jsonl", "--budget needs --base"),
        ((*BASE, "--resume", "--offline"), "run.jsonl", "--offline"),
    ],
)
def test_an_unusable_base_is_refused_before_any_request(branch, project, words, out, message):
    Path(".gitignore").write_text("ignored.jsonl\n")
    shutil.copy("run.jsonl", "ignored.jsonl")
    done = project.replay(*words, out=out)
    assert (done.status, message in done.err, branch.asked.total()) == (2, True, 0), done.err


def test_a_base_that_is_stale_or_has_nothing_noisy_is_mentioned(branch, project):
    git("commit", "-qam", "Swap, and do not record")
    assert "run.jsonl at main is stale there (model)" in project.replay(*BASE).err
    policy(noisy=[])
    done = project.replay(*BASE)
    assert (done.status, "nothing under regression.noisy" in done.err) == (0, True)
