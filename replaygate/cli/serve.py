"""`replaygate serve`."""

import os

import click

from replaygate import extras
from replaygate.cli import options
from replaygate.cli.decide import MAX_INPUT, log_option, refuse_log_over
from replaygate.errors import ReplaygateError
from replaygate.output.console import tell


@click.command("serve")
@options.policy
@click.option("--host", metavar="ADDRESS", default="127.0.0.1", show_default=True, help="Where to listen.")
@options.number("--port", "0 picks a free one.", 0, 65535, default=8080)
@log_option
@options.number("--max-body", "The largest request body.", 1, MAX_INPUT, default=1 << 20, metavar="BYTES")
def command(policy: str, host: str, port: int, log: str | None, max_body: int) -> int:
    """Answer allow, deny or review over HTTP: POST a call to /v1/decide.

    Callers send the bearer token in REPLAYGATE_TOKEN. SIGHUP reloads the policy.
    """
    token = os.environ.get("REPLAYGATE_TOKEN", "").strip()
    if not token:
        raise ReplaygateError(
            "set REPLAYGATE_TOKEN to the value that callers must send; `openssl rand -hex 32` makes one"
        )
    if not host.strip():
        raise click.UsageError("--host is empty, which would listen on every address.")
    refuse_log_over(log, policy)
    for module in ("starlette", "uvicorn"):
        extras.require(module, extra="serve", needed_for="`replaygate serve`")
    from replaygate.service.app import Service
    from replaygate.service.server import serve

    serve(Service(policy, token, tell, log=log, max_body=max_body), host, port, tell)
    return 0
