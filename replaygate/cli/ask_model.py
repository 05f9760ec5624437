"""What `explain --ask-model` adds after its report."""

import sys
from collections.abc import Sequence

from replaygate.errors import ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.verdict import Verdict
from replaygate.output.console import tell
from replaygate.record.access import open_client
from replaygate.record.diagnose.ask_model import ask_for_cause, changes_in_words
from replaygate.report.render.terminal import Terminal
from replaygate.report.render.wording import trace_name
from replaygate.stack.loading import read_stack


def write_likely_cause(
    stack: str, verdicts: Sequence[Verdict], scanner: SecretScanner, baseline: str | None = None
) -> None:
    """For the first verdict that fails. No outcome of this, not even an error, changes the exit status."""
    verdict = next((each for each in verdicts if not each.passed), None)
    if verdict is None:
        tell("The model was not asked, as nothing fails.")
        return
    sys.stdout.flush()
    try:
        client = open_client(read_stack(stack), "--ask-model", prose=True)
        answer = ask_for_cause(client, verdict, _changes(verdict, baseline, scanner))
    except ReplaygateError as error:
        tell(f"warning: there is no guess: {error}")
        return
    terminal = Terminal(sys.stdout)
    terminal.line()
    heading = f"A guess by the model {client.model} about {trace_name(verdict)}."
    terminal.line(f"{scanner.mask(heading)} It may be wrong, and is no part of the verdict.", bold=True)
    for line in scanner.mask(answer).splitlines():
        terminal.line(f"| {line}", indent=2)


def _changes(verdict: Verdict, baseline: str | None, scanner: SecretScanner) -> list[str]:
    try:
        return changes_in_words(verdict, baseline, scanner) if baseline else []
    except ReplaygateError as error:
        tell(f"note: the model is not given the stack's changes: {error}", scanner)
        return []
