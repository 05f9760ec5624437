"""The three parts of the gate. Each runs whatever became of the others."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from replaygate.action.git import stored_path
from replaygate.action.inputs import NONE, Inputs
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.model.trace import Trace
from replaygate.output.console import error_lines, safe_line
from replaygate.output.reports import detail_for, run_with_reports
from replaygate.report.render import markup
from replaygate.review.diff.acceptance import Outcome
from replaygate.review.diff.tools import digest_of, read_tools
from replaygate.review.pages import Page
from replaygate.review.reviews import review_policy, review_tools
from replaygate.runner.inputs import find_inputs, read_inputs
from replaygate.runner.options import RunOptions
from replaygate.runner.plan import RunPlan
from replaygate.stack.advice import UNTIED
from replaygate.stack.recording import read_recording

_REPORTS = {
    "markdown": "check.md",
    "html": "check.html",
    "junit": "junit.xml",
    "sarif": "check.sarif",
    "jsonl": "check.jsonl",
}
_MAX_ERROR_LINES = 20
_OLD_IS_BROKEN = "The base commit's file does not load, so this one could not be compared with it."


class Part(Struct):
    title: str
    status: int
    remark: str = ""
    """Plain text: what was not compared, or what to do next."""
    page: str = ""
    """Markdown."""
    is_quiet: bool = False
    """Its remark needs no annotation."""


def policy_part(inputs: Inputs, old: str | None, folder: Path) -> Part:
    title = "Policy"
    if (digest := _digest(inputs.policy)) is None:
        return Part(title, 2, f"{inputs.policy} does not load, so it was not compared.")
    if old is None:
        return _first(title, inputs.policy, digest, inputs.accept_policy)
    if (old_digest := _digest(old)) is None:
        return _by_digest(title, _OLD_IS_BROKEN, digest, inputs.accept_policy)
    if old_digest == digest:
        return Part(title, 0, "Unchanged.", is_quiet=True)
    review = partial(review_policy, old, inputs.policy, accepted=[inputs.accept_policy])
    part = _review_part(title, review, folder, with_traces=partial(review, traces=[inputs.traces]))
    return _with_advice(part, "The policy may be looser, or changed without a new version.", digest)


def tools_part(inputs: Inputs, old: str | None, folder: Path) -> Part | None:
    title = "Tools"
    if inputs.tools in ("", NONE):
        if old is None:
            return None
        if inputs.tools == NONE:
            return Part(title, 0, "With `tools: none` the base commit's tools are no longer compared.")
        advice = "Name the new file in `tools`, or write: `tools: none`"
        return Part(title, 1, f"The base commit compares tool definitions, and this one does not. {advice}")
    try:
        digest = digest_of(read_tools(inputs.tools))
    except ReplaygateError as error:
        return Part(title, 2, str(error))
    if old is None:
        return _first(title, inputs.tools, digest, inputs.accept_tools)
    try:
        if digest_of(read_tools(old)) == digest:
            return Part(title, 0, "Unchanged.", is_quiet=True)
    except ReplaygateError:
        return _by_digest(title, _OLD_IS_BROKEN, digest, inputs.accept_tools)
    review = partial(review_tools, old, inputs.tools, accepted=[inputs.accept_tools], policy=inputs.policy)
    part = _review_part(title, review, folder)
    return _with_advice(part, "The change can break calls, or adds what the policy forbids.", digest)


def traces_part(inputs: Inputs, baseline: str | None, folder: Path) -> Part:
    options = RunOptions([inputs.traces], inputs.policy, baseline=baseline, stack=inputs.stack or None)
    reports = [(name, str(folder / file)) for name, file in _REPORTS.items()]
    messages: list[str] = []
    try:
        plan = RunPlan(Gate.load(inputs.policy), options, detail_for("github", reports, baseline))
        status = run_with_reports(plan, "github", reports, messages.append).exit_status
    except BaseException as error:  # A panic in a Rust library is no Exception.
        return _error_part("Traces", [*messages, *error_lines(error)])
    _log(messages)
    remarks = [] if baseline else ["There is no baseline, so every finding fails."]
    # A damaged recording has made the status 2.
    if status != 2 and not inputs.stack and not _has_recording(inputs.traces):
        remarks.append(UNTIED)
    # Its heading speaks for the traces alone: another part may be red.
    page = (folder / _REPORTS["markdown"]).read_text(encoding="utf-8").replace("replaygate", "Traces", 1)
    return Part("Traces", status, " ".join(remarks), page, is_quiet=True)


def _has_recording(path: str) -> bool:
    traces = read_inputs(find_inputs([path], lambda _: None))
    return any(isinstance(trace, Trace) and read_recording(trace.recording) for trace in traces)


def _with_advice(part: Part, cause: str, digest: str) -> Part:
    if part.status != 1:
        return part
    line = f"accept-{part.title.lower()}: {digest}"
    remark = f"{cause} To admit it after a review, give this step: `{line}`"
    return replace(part, remark=remark, page=part.page.replace(f"--accept {digest}", line))


def _first(title: str, path: str, digest: str, accepted: str) -> Part:
    """A file that no commit holds would count as the first forever, whatever became of it."""
    if path.startswith("builtin:") or stored_path("HEAD", path):
        return Part(title, 0, f"There is no earlier {path} to compare with. Review all of it.")
    cause = f"Git holds no file at {path}, so it can never be compared with the base commit's."
    return _by_digest(title, cause, digest, accepted)


def _by_digest(title: str, cause: str, digest: str, accepted: str) -> Part:
    """For a file that cannot be compared. Were this an error, no pull request could get past it."""
    if Outcome([cause], digest, (accepted,)).passed:
        return Part(title, 0, f"{cause} It is admitted by its digest.")
    return _with_advice(Part(title, 1), cause, digest)


def _review_part(
    title: str, review: Callable[[], Page], folder: Path, *, with_traces: Callable[[], Page] | None = None
) -> Part:
    """`with_traces` gives a fuller page, which is left out if the traces cannot be read."""
    try:
        page = review()
    except BaseException as error:
        return _error_part(title, error_lines(error))
    page.write("text", sys.stdout)
    status = page.status
    with suppress(Exception):
        page = with_traces() if with_traces else page
    markdown = page.markdown()
    (folder / f"{title.lower()}-diff.md").write_text(markdown, encoding="utf-8")
    return Part(title, status, page=markdown)


def _error_part(title: str, messages: list[str]) -> Part:
    errors = [line for line in _log(messages) if line.startswith("error: ")]
    shown = errors[:_MAX_ERROR_LINES] + (["… see the log"] if errors[_MAX_ERROR_LINES:] else [])
    return Part(title, 2, errors[0].removeprefix("error: "), markup.fenced("\n".join(shown)))


def _log(messages: list[str]) -> list[str]:
    """Writes them to the job's log, and returns them as they were written."""
    lines = [safe_line(message) for message in messages]
    sys.stdout.writelines(f"{line}\n" for line in lines)
    return lines


def _digest(policy: str) -> str | None:
    try:
        return Gate.load(policy).policy.stamp.digest
    except ReplaygateError:
        return None
