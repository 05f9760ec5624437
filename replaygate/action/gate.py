"""Runs the parts, and gives GitHub their annotations, summary, outputs and status."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from replaygate.action import extras
from replaygate.action.base import find_base
from replaygate.action.inputs import Inputs
from replaygate.action.page import last_line, summary_page
from replaygate.action.parts import Part, policy_part, tools_part, traces_part
from replaygate.action.previous import Previous
from replaygate.checks.where import conditions_in
from replaygate.errors import ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.trace import Trace
from replaygate.report.render.escaping import inert
from replaygate.traces import Source, find_sources, read_source


def run_gate() -> int:
    # Removed, so that pip cannot see the token and the `github` report does not fill the summary.
    token, summary = os.environ.pop("FETCH_TOKEN", ""), os.environ.pop("GITHUB_STEP_SUMMARY")
    inputs = Inputs.from_environment()
    folder = Path(tempfile.mkdtemp(prefix="replaygate-", dir=os.environ["RUNNER_TEMP"]))
    parts: list[Part] = []
    base = previous = None
    try:
        base = find_base(inputs.base, token)
        previous = None if base is None else Previous(base, inputs)
    except ReplaygateError as error:
        parts.append(_announced(Part("Base commit", 2, f"Nothing was compared with it: {error}")))
    parts += map(_announced, _parts(inputs, previous, folder, compares=not parts))
    status = max(part.status for part in parts)
    page = summary_page(parts, base)
    (folder / "summary.md").write_text(page, encoding="utf-8")
    outputs = f"status={status}\nreports={folder}\nbase={base or ''}\n"
    for path, text in ((summary, page), (os.environ["GITHUB_OUTPUT"], outputs)):
        with open(path, "a", encoding="utf-8", newline="\n") as file:
            file.write(text)
    print(last_line(parts))
    return status


def _parts(inputs: Inputs, previous: Previous | None, folder: Path, *, compares: bool) -> Iterator[Part]:
    """The diffs come first, as a step has room for only ten error annotations."""
    policy, tools, baseline = (previous.policy, previous.tools, previous.baseline) if previous else [None] * 3
    try:
        needed = {extra for each in (inputs.policy, policy) if each for extra in extras.extras_of(each)}
        if "cel" not in needed and _has_where(filter(None, (inputs.traces, baseline))):
            needed.add("cel")
        extras.install(needed)
    except ReplaygateError as error:
        yield Part("Extras", 2, str(error))
    if compares:
        yield policy_part(inputs, policy, folder)
        yield from filter(None, [tools_part(inputs, tools, folder)])
    yield traces_part(inputs, baseline, folder)


def _has_where(paths: Iterable[str]) -> bool:
    """Whether a row holds CEL. The part that judges the rows reports what cannot be read."""
    sources = (each for each in find_sources(paths, lambda _: None) if isinstance(each, Source))
    return any(isinstance(row, Trace) and conditions_in(row) for each in sources for row in read_source(each))


def _announced(part: Part) -> Part:
    part.remark = SecretScanner().mask(part.remark)
    if part.remark and not part.is_quiet:
        message = inert(part.remark).replace("%", "%25")
        print(f"::{'error' if part.status else 'notice'} title=replaygate%3A {part.title}::{message}")
    return part
