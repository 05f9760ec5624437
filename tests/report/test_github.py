import pytest

from replaygate.report.formats.github import MAX_SUMMARY_BYTES
from tests.report.samples import compared, failing, finding, report, verdict


@pytest.fixture
def step_summary(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return tmp_path / "summary.md"


def commands(level, verdicts, **fields):
    return [
        line for line in report("github", verdicts, **fields).split("\n") if line.startswith(f"::{level} ")
    ]


def test_an_annotation_is_escaped_as_the_runner_reads_it():
    (line,) = commands("error", [verdict(finding(message="100%0A"), id="a,b::c", file="x,y.jsonl", line=3)])
    assert line.startswith("::error file=x%2Cy.jsonl,line=3,title=a%2Cb%3A%3Ac%3A forbidden_arg%3Aenv::")
    assert "%0A  100%250A%0A" in line


def test_only_failing_traces_are_annotated_and_only_in_the_checkout():
    verdicts, fields = compared()
    regressed, vanished = commands("error", verdicts, **fields)
    assert regressed.startswith("::error file=rows.jsonl,line=2,")
    assert vanished.startswith("::error title=vanished%3A trace_missing::git:main:rows.jsonl:6")


def test_without_git_paths_start_at_the_workspace(tmp_path, monkeypatch):
    (tmp_path / "agent").mkdir()
    monkeypatch.chdir(tmp_path / "agent")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    assert commands("error", failing(1))[0].startswith("::error file=agent/rows.jsonl,")


def test_errors_come_first_among_ten_annotations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.jsonl").touch()
    fields = {"errors": 1, "error_messages": ["rows.jsonl:31: cut short"]}
    annotations = commands("error", failing(30), **fields)
    assert len(annotations) == 10
    assert annotations[0].startswith("::error file=rows.jsonl,line=31,")
    assert "21 more failures" in commands("notice", failing(30), **fields)[0]
    assert "FAIL t29" in report("github", failing(30), **fields)


def test_the_summary_is_appended_and_changes_no_output(step_summary, monkeypatch):
    step_summary.write_text("Earlier.")
    with_summary = report("github", failing(2))
    assert step_summary.read_text() == f"Earlier.\n{report('markdown', failing(2))}"
    monkeypatch.delenv("GITHUB_STEP_SUMMARY")
    assert report("github", failing(2)) == with_summary


def test_the_summary_leaves_room_for_what_the_step_wrote(step_summary):
    step_summary.write_text("x" * (MAX_SUMMARY_BYTES - 4000))
    assert commands("warning", failing(100)) == []
    assert step_summary.stat().st_size <= MAX_SUMMARY_BYTES
    assert "Left out for size" in step_summary.read_text()


def test_a_full_summary_is_left_alone(step_summary):
    step_summary.write_text("x" * MAX_SUMMARY_BYTES)
    assert "already filled" in commands("warning", failing(1))[0]
    assert step_summary.stat().st_size == MAX_SUMMARY_BYTES


def test_a_summary_that_cannot_be_written_is_a_warning(step_summary):
    step_summary.mkdir()
    assert "No step summary was written" in commands("warning", [])[0]
