"""`replaygate blame`."""

import sys
from typing import Any

import click

from replaygate.cli import asking, diagnosing, options
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.output.console import tell
from replaygate.record.diagnose import wording
from replaygate.record.diagnose.blame import Blame, blame
from replaygate.record.diagnose.trials import Limits
from replaygate.report.render.escaping import json_line
from replaygate.report.render.terminal import Terminal


@click.command("blame")
@diagnosing.recording
@diagnosing.trace_id
@click.option("--base", metavar="REF", required=True, help="The git ref at which the fixture passed.")
@options.policy
@diagnosing.finding
@options.output_format("text", "json")
@diagnosing.max_requests
@asking.timeout
@asking.retries
def command(
    recording: str,
    trace_id: str,
    base: str,
    policy: str,
    finding: str | None,
    output_format: str,
    **given: Any,
) -> int:
    """Find the smallest set of changes since REF that makes a fixture fail.

    It replays the fixture with some of the changes to the prompt, the tools, the settings and your agent's
    files, in a copy, and confirms a cause with repeated trials. Your own agent runs as it does in replay.

    Exit status: 0 if it names a cause, 1 if it cannot.
    """
    gate, limits = Gate.load(policy), Limits(**given)
    try:
        with asking.progress("Requests, at most", limits.max_requests) as advance:
            found = blame(recording, trace_id, base, gate, limits, finding, advance)
    except ReplaygateError as error:
        # It may quote the agent, in whose words only the policy's own patterns can find a secret.
        raise ReplaygateError(gate.scanner.mask(str(error))) from None
    if output_format == "json":
        print(json_line(wording.as_json(found, gate.scanner)))
    else:
        _write_text(found, gate.scanner)
    sys.stdout.flush()
    if found.stale:
        advice = "Its findings may not be today's. Record again with replaygate replay."
        tell(f"{recording} is stale. {found.stale} {advice}", gate.scanner)
    tell(diagnosing.cost(found.requests, found.tokens))
    return 0 if found.causes else 1


def _write_text(found: Blame, scanner: SecretScanner) -> None:
    terminal = Terminal(sys.stdout)
    terminal.line(scanner.mask(wording.conclusion(found)), bold=True)
    if not found.causes:
        return
    for change, without in wording.masked_causes(found, scanner):
        terminal.line()
        terminal.line(wording.heading(change), bold=True)
        for line in wording.diff_lines(change):
            terminal.line(line, indent=2, fg="red" if line.startswith("-") else "green")
        terminal.line(f"With it:    {wording.failed_in(found.with_causes)}", indent=2)
        terminal.line(f"Without it: {wording.failed_in(without)}", indent=2)
    if found.rest is not None:
        terminal.line()
        terminal.line(f"With all the other changes, {wording.failed_in(found.rest)}.")
        if found.rest.failures * 2 > found.rest.trials:
            terminal.line("So there is another cause. Undo this one, and run blame again.")
    if found.other_findings:
        names = ", ".join(each.failure for each in found.other_findings)
        terminal.line(f"The recording also has {names}. Choose one with --finding.")
