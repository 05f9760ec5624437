"""The three parts of the gate. Each runs whatever became of the others."""

import contextlib
import io
import sys
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from replaygate.action.git import stored_path
from replaygate.action.inputs import NONE, Inputs
from replaygate.cli.main import run
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.report.render import markup
from replaygate.review.diff.acceptance import Outcome
from replaygate.review.diff.tools import digest_of, read_tools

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


class _Done(Struct):
    status: int
    out: str
    err: str

    def as_error(self, title: str) -> Part:
        lines = self.err.splitlines()
        errors = [line for line in lines if line.startswith("error: ")] or lines
        shown = errors[:_MAX_ERROR_LINES] + (["… see the log"] if errors[_MAX_ERROR_LINES:] else [])
        return Part(title, 2, "".join(errors[:1]).removeprefix("error: "), markup.fenced("\n".join(shown)))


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
    arguments = [f"--accept={inputs.accept_policy}", "--", old, inputs.policy]
    part = _diff(title, arguments, folder, with_more=f"--traces={inputs.traces}")
    return _with_advice(part, "The policy may be looser, or changed without a new version.", digest)


def tools_part(inputs: Inputs, old: str | None, folder: Path) -> Part | None:
    title = "Tools"
    if not inputs.has_tools:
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
    arguments = [f"--policy={inputs.policy}", f"--accept={inputs.accept_tools}", "--", old, inputs.tools]
    part = _diff(title, arguments, folder)
    return _with_advice(part, "The change can break calls, or adds what the policy forbids.", digest)


def traces_part(inputs: Inputs, baseline: str | None, folder: Path) -> Part:
    words = ["check", f"--policy={inputs.policy}", "--format=github"]
    words += [f"--report={name}={folder / file}" for name, file in _REPORTS.items()]
    words += [f"--baseline={baseline}"] if baseline else []
    words += [f"--stack={inputs.stack}"] if inputs.stack else []
    done = _replaygate([*words, "--", inputs.traces], shown=True)
    report = folder / _REPORTS["markdown"]
    if not report.exists():
        return done.as_error("Traces")
    remark = "" if baseline else "There is no baseline, so every finding fails."
    # Its heading speaks for the traces alone: another part may be red.
    page = report.read_text(encoding="utf-8").replace("replaygate", "Traces", 1)
    return Part("Traces", done.status, remark, page, is_quiet=True)


def _with_advice(part: Part, cause: str, digest: str) -> Part:
    if part.status != 1:
        return part
    line = f"accept-{part.title.lower()}: {digest}"
    remark = f"{cause} To admit it after a review, give this step: `{line}`"
    return replace(part, remark=remark, page=part.page.replace(f"--accept {digest}", line))


def _first(title: str, path: str, digest: str, accepted: str) -> Part:
    """A file that no commit holds would count as the first for ever, whatever became of it."""
    if path.startswith("builtin:") or stored_path("HEAD", path):
        return Part(title, 0, f"There is no earlier {path} to compare with. Review all of it.")
    cause = f"Git holds no file at {path}, so it can never be compared with the base commit's."
    return _by_digest(title, cause, digest, accepted)


def _by_digest(title: str, cause: str, digest: str, accepted: str) -> Part:
    """For a file that cannot be compared. Were this an error, no pull request could get past it."""
    if Outcome([cause], digest, (accepted,)).passed:
        return Part(title, 0, f"{cause} It is admitted by its digest.")
    return _with_advice(Part(title, 1), cause, digest)


def _diff(title: str, arguments: list[str], folder: Path, *, with_more: str | None = None) -> Part:
    """`with_more` is an option that enriches the page, and is left out if it cannot be followed."""
    command = title.lower()
    done = _replaygate([command, "diff", *arguments], shown=True)
    if done.status == 2:
        return done.as_error(title)
    words = [command, "diff", "--format=markdown"]
    page = _replaygate([*words, with_more, *arguments]).out if with_more else ""
    page = page or _replaygate([*words, *arguments]).out
    (folder / f"{command}-diff.md").write_text(page, encoding="utf-8")
    return Part(title, done.status, page=page)


def _digest(policy: str) -> str | None:
    try:
        return Gate.load(policy).policy.stamp.digest
    except ReplaygateError:
        return None


def _replaygate(words: list[str], *, shown: bool = False) -> _Done:
    """With `shown`, the command writes to the job's log."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(sys.stdout if shown else out), contextlib.redirect_stderr(err):
        status = run(words)
    if shown:
        sys.stdout.write(err.getvalue())
    return _Done(status, out.getvalue(), err.getvalue())
