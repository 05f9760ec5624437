"""`replaygate snapshot`."""

from pathlib import Path

import click

from replaygate.cli import options
from replaygate.engine import Gate
from replaygate.errors import InputError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.output.console import tell
from replaygate.record.capture import stack_folder
from replaygate.record.capture.snapshot import take
from replaygate.report.render.escaping import inert
from replaygate.report.render.wording import counted
from replaygate.stack.loading import read_stack


@click.command("snapshot", context_settings={"allow_interspersed_args": False})
@options.file("--out", metavar="DIR", required=True, help="The folder for stack.yaml and its files.")
@click.option(
    "--check", is_flag=True, help="Write nothing. Print what has changed, and exit 1 if anything has."
)
@options.number("--timeout", "How long to wait for the request.", 1, 86_400, default=120, metavar="SECONDS")
@options.masking_policy
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(out: str, check: bool, timeout: int, policy: str | None, argv: tuple[str, ...]) -> int:
    """Write the model, prompt, tools and parameters of an agent's first request as a stack for replay.

    The command is stopped at that request. It reaches no model, so no tool runs and no key is needed.
    """
    scanner = Gate.load(policy).scanner if policy else SecretScanner()
    folder = Path(out)
    file = str(folder / stack_folder.STACK)
    if not check:
        earlier = stack_folder.earlier_settings(folder)
        snapshot = take(argv, timeout, scanner, tell)
        stack_folder.write(folder, snapshot, earlier)
        prompt = "a prompt" if snapshot.turn.prompt else "no prompt"
        tools = counted(len(snapshot.turn.tools), "tool")
        tell(f"Wrote {file}: {snapshot.turn.model}, with {prompt} and {tools}.")
        return 0
    if not Path(file).exists():
        raise InputError(file, None, "does not exist. Run this command without --check to write it")
    stack = read_stack(file)
    lines = list(stack_folder.difference(stack, take(argv, timeout, scanner, lambda _: None).turn))
    if not lines:
        tell(f"The code still sends what {file} holds.")
        return 0
    for line in scanner.mask("\n".join(lines)).split("\n"):
        print(inert(line))
    tell(f"The code no longer sends what {file} holds. Run this command without --check, and replay again.")
    return 1
