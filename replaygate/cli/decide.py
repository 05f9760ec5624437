"""`replaygate decide`."""

import contextlib
import os
import sys
import threading

import click

from replaygate.cli import options
from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.output.console import tell
from replaygate.report.render.escaping import json_line
from replaygate.service.decider import Decider
from replaygate.service.decision import decision_as_json
from replaygate.service.once import decide_once
from replaygate.service.proposal import parse_body

MAX_INPUT = 16 << 20
HOOK_SECONDS = 45
"""Claude Code runs the call once a hook has taken too long, so the hook gives up first."""

_STATUS = {"allow": 0, "deny": 1, "review": 3, "escalate": 3}
_BLOCKS_THE_CALL = 2

log_option = options.file("--log", help="Append each decision as a masked trace row.")


@click.command("decide")
@options.file(
    "--tool-call",
    type=options.PATH_OR_STDIN,
    default="-",
    help='The call, as {"name": …, "arguments": {…}}. Default: stdin.',
)
@options.policy
@click.option("--dry-run", is_flag=True, help="Decide and log as usual, but exit 0 for any decision.")
@log_option
@click.option("--hook", type=click.Choice(["claude-code"]), help="Speak this agent's hook protocol.")
def command(tool_call: str, policy: str, dry_run: bool, log: str | None, hook: str | None) -> int:
    """Allow, deny or review one call before it runs.

    Exit status: 0 allow, 1 deny, 3 review, 2 error.
    """
    if hook:
        return _as_hook(tool_call, policy, dry_run, log)
    refuse_log_over(log, policy, tool_call)
    decider = Decider(Gate.load(policy))
    proposal = decider.read_body(_read(tool_call), _name(tool_call))
    decision = decide_once(proposal, decider, log, dry_run=dry_run)
    print(json_line(decision_as_json(decision)))
    return 0 if dry_run else _STATUS[decision.decision]


def refuse_log_over(log: str | None, *inputs: str) -> None:
    if log == "-":
        raise click.UsageError("--log needs a file's name.")
    for path in inputs if log and os.path.isfile(log) else ():
        if log and os.path.isfile(path) and os.path.samefile(log, path):
            raise click.UsageError(f"--log would write into {path}, which is an input.")


def _as_hook(tool_call: str, policy: str, dry_run: bool, log: str | None) -> int:
    """Any status but 2 lets the call run. Errors that are not caught here end in 2."""
    from replaygate.service import hook

    watchdog = threading.Timer(HOOK_SECONDS, _give_up)
    watchdog.daemon = True
    watchdog.start()
    decider = None
    try:
        event = parse_body(_read(tool_call), _name(tool_call))
        # A hook runs wherever the agent last went, and the agent must not pick its policy that way.
        with contextlib.chdir(os.environ.get("CLAUDE_PROJECT_DIR") or "."):
            refuse_log_over(log, policy)
            decider = Decider(Gate.load(policy))
            proposal = hook.read_event(event, _name(tool_call), decider)
            reply = hook.answer(decide_once(proposal, decider, log, dry_run=dry_run, shares_history=True))
    except ReplaygateError as error:
        cause = (decider.gate.scanner if decider else SecretScanner()).mask(str(error))
        tell(f"error: {cause}")
        print(hook.refusal(cause))
        return 0
    finally:
        watchdog.cancel()
    if reply is not None:
        print(reply, file=sys.stderr if dry_run else sys.stdout)
    return 0


def _give_up() -> None:
    try:
        tell(f"error: replaygate could not check the call in {HOOK_SECONDS} s")
        sys.stderr.flush()
    finally:
        os._exit(_BLOCKS_THE_CALL)


def _name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def _read(path: str) -> bytes:
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("Give the call with --tool-call FILE, or on stdin.")
    try:
        with click.open_file(path, "rb") as file:
            data: bytes = file.read(MAX_INPUT + 1)
    except OSError as error:
        raise InputError(_name(path), None, f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_INPUT:
        raise InputError(_name(path), None, f"is larger than the limit of {MAX_INPUT >> 20} MiB")
    return data
