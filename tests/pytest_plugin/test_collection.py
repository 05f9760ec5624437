import json

import pytest

from tests import credentials
from tests.support import call, replaygate, row

GOOD, BAD = call("search"), call("shell")
ERRORS = "run[errors]"


def test_each_trace_is_a_test_with_the_findings_text_of_check(project):
    project.traces(row(GOOD, id="fine"), row(BAD, id="broken"))
    outcome = project.pytest()
    assert (outcome.status, list(outcome.tests), outcome.failed) == (1, ["fine", "broken"], ["broken"])
    entry = replaygate("check", "fixtures").out.partition("\n\n")[0]
    assert entry in outcome.tests["broken"]
    assert "replaygate explain fixtures/a.jsonl --id broken" in outcome.tests["broken"]
    assert "FAILED fixtures/a.jsonl::broken - " in outcome.out
    assert "2 traces and 2 calls checked" in outcome.out


@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["-k", "fine"], ["fine", "fine[trial1]"]),
        (["fixtures/a.jsonl::fine"], ["fine", "fine[trial1]"]),
        (["fixtures/a.jsonl::fine[trial1]"], ["fine[trial1]"]),
        (["--replaygate-traces=fixtures", "fixtures/build/b.jsonl::deep"], ["deep"]),
        (["fixtures/build/b.jsonl"], ["deep"]),
        (["tests"], ["test_other"]),
        (["-m", "not replaygate"], ["test_other"]),
        (["--replaygate-traces=fixtures/build", "tests/test_agent.py::test_other"], ["test_other", "deep"]),
    ],
)
def test_selection(project, words, names):
    project.traces(row(GOOD, id="fine"), row(GOOD, id="fine", trial=1), row(BAD, id="broken"))
    project.traces(row(GOOD, id="deep"), file="fixtures/build/b.jsonl")
    project.tests("def test_other(): pass")
    outcome = project.pytest(*words)
    assert (outcome.status, list(outcome.tests)) == (0, names)


@pytest.mark.parametrize("testpaths", ["tests", None])
def test_every_file_that_check_reads_is_collected_once(project, testpaths):
    project.settings(testpaths=testpaths)
    project.traces(row(GOOD, id="plain"))
    project.traces(row(BAD, id="in-build"), file="fixtures/build/b.jsonl")
    outcome = project.pytest()
    assert "1 failed, 1 passed" in outcome.out
    assert "FAILED fixtures/build/b.jsonl::in-build" in outcome.out


def test_last_failed_reruns_only_the_failure(project):
    project.traces(row(GOOD, id="fine"), row(BAD, id="broken"))
    project.pytest()
    assert list(project.pytest("--lf").tests) == ["broken"]


def test_names_are_masked_distinct_and_can_be_typed(project):
    first, second = credentials.github_token("one"), credentials.github_token("two")
    ids = [first, second, "a b", "a_b", "a_b", "x::y[1]", "\x1b[2J\n::error::##[x]", "::"]
    project.traces(*(row(BAD, id=each) for each in ids), {"candidate": {"tool_calls": [BAD]}})
    outcome = project.pytest("-v", "--showlocals")
    assert len(outcome.failed) == len(ids) + 1
    assert outcome.failed[2:6] == ["a_b", "a_b[repeat2]", "a_b[repeat3]", "x_y_1_"]
    assert outcome.failed[-1] == "line-9"
    assert not any(text in outcome.out for text in (first, second, "\x1b", "\n::", "##["))
    assert list(project.pytest(f"fixtures/a.jsonl::{outcome.failed[1]}").tests) == [outcome.failed[1]]


@pytest.mark.parametrize("words", [[], ["-k", "fine"], ["fixtures/a.jsonl::fine"]])
def test_an_unreadable_row_fails_whatever_trace_is_selected(project, words):
    path = project.traces(row(GOOD, id="fine"))
    path.write_text(path.read_text() + '{"id": "cut", "candidate": {"tool\n')
    outcome = project.pytest(*words)
    assert (outcome.status, list(outcome.tests), outcome.failed) == (1, ["fine", ERRORS], [ERRORS])
    assert "error: fixtures/a.jsonl:2:" in outcome.tests[ERRORS]


def test_a_run_without_calls_fails(project):
    project.traces(row(id="idle"))
    assert "no trace has a tool call" in project.pytest().tests[ERRORS]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"replaygate_traces": "gone.jsonl"}, "gone.jsonl: cannot be read"),
        ({"replaygate_traces": "tests"}, "the folder has no trace file"),
        ({"replaygate_policy": "gone.yaml"}, "gone.yaml: cannot be read"),
        ({"replaygate_baseline": "gone.jsonl"}, "gone.jsonl: cannot be read"),
        ({"replaygate_stack": "gone.yaml"}, "gone.yaml"),
    ],
)
def test_what_cannot_be_opened_fails_while_other_tests_still_run(project, settings, cause):
    project.traces(row(GOOD))
    project.tests("def test_other(): pass")
    project.settings(**settings)
    outcome = project.pytest()
    assert (outcome.status, outcome.tests["test_other"]) == (1, None)
    assert cause in outcome.tests[ERRORS]


def test_a_broken_policy_is_named_when_one_trace_is_asked_for(project):
    project.traces(row(GOOD))
    project.policy(egres={})
    outcome = project.pytest("fixtures/a.jsonl::t")
    assert outcome.status != 0
    assert "error: policies/boundary.yaml:" in outcome.out


def test_waivers_apply_and_are_counted(project):
    project.traces(row(BAD, id="excused"), row(BAD, id="broken"))
    waiver = {"code": "tool_not_allowed", "reason": "under review"}
    project.policy(waivers=[{"trace": "excused", **waiver}, {"trace": "long-gone", **waiver}])
    outcome = project.pytest()
    assert outcome.failed == ["broken"]
    assert "Waived: 1 finding." in outcome.out
    assert "Unused waiver" in outcome.out


def test_with_a_baseline_only_regressions_and_lost_traces_fail(project):
    before = [row(GOOD, id="same"), row(BAD, id="known"), row(GOOD, id="worse"), row(GOOD, id="lost")]
    project.traces(*before, file="before.jsonl")
    project.traces(row(GOOD, id="same"), row(BAD, id="known"), row(BAD, id="worse"))
    outcome = project.pytest("--replaygate-baseline=before.jsonl")
    assert (list(outcome.tests), outcome.failed) == (["same", "known", "worse", "lost"], ["worse", "lost"])
    assert "trace_missing" in outcome.tests["lost"]
    entry = replaygate("check", "fixtures", "--baseline=before.jsonl").out.partition("FAIL lost")[0]
    assert entry.strip() in outcome.tests["worse"]


def test_a_trace_that_is_no_recording_of_the_stack_is_stale(project):
    project.traces(row(GOOD))
    (project.folder / "stack.yaml").write_text(
        json.dumps({"format": 1, "provider": "python", "python": "a:b"})
    )
    assert "stale_trace" in project.pytest("--replaygate-stack=stack.yaml").tests["t"]


def test_settings_are_relative_to_their_file(project, monkeypatch):
    project.traces(row(BAD))
    monkeypatch.chdir("tests")
    assert "tool_not_allowed:shell" in project.pytest("../fixtures").tests["t"]


def test_traces_outside_the_root_keep_distinct_ids(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    for name in ("a", "b"):
        project.traces(row(BAD), file=outside / f"{name}.jsonl")
    out = project.pytest(f"--replaygate-traces={outside}", "--collect-only", "-q").out
    assert {f"{outside}/a.jsonl::t", f"{outside}/b.jsonl::t"} <= set(out.splitlines())


@pytest.mark.slow
def test_xdist_spreads_the_traces_and_still_prints_the_summary(project):
    path = project.traces(*(row(BAD if number == 7 else GOOD, id=f"t{number}") for number in range(20)))
    path.write_text(path.read_text() + "{\n")
    outcome = project.pytest("-p", "xdist.plugin", "-n", "2", "-v", apart=True)
    assert (len(outcome.tests), sorted(outcome.failed)) == (21, [ERRORS, "t7"])
    assert all(f"[gw{worker}] " in outcome.out for worker in (0, 1))
    assert "20 traces and 20 calls checked" in outcome.out


def test_a_run_that_does_not_use_the_plugin_imports_nothing_more(project):
    project.settings(replaygate_traces=None)
    project.tests(
        "import sys\n"
        "def test_modules():\n"
        "    ours = [name for name in sys.modules if name.startswith(('replaygate', 'msgspec', 'click'))]\n"
        "    assert sorted(ours) == ['replaygate', 'replaygate.pytest_plugin']\n"
    )
    assert project.pytest(apart=True).tests == {"test_modules": None}


def test_a_crash_fails_without_quoting_the_trace(project, monkeypatch):
    def crash(*_):
        raise KeyError(path.read_text())

    monkeypatch.setattr("replaygate.pytest_plugin.recorded.run", crash)
    path = project.traces(row(call("search", {"note": "for nobody's eyes"})))
    outcome = project.pytest()
    assert "crashed with KeyError" in outcome.tests[ERRORS]
    assert "nobody's eyes" not in outcome.out
