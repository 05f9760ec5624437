"""What `blame` and `shrink` share."""

import click

from replaygate.cli import asking, options
from replaygate.providers.base import Tokens
from replaygate.record.diagnose.trials import MAX_REQUESTS
from replaygate.report.render.wording import counted

recording = click.argument("recording", type=options.PATH)
trace_id = click.option("--id", "trace_id", metavar="ID", required=True, help="The fixture that fails.")
finding = click.option(
    "--finding", metavar="NAME", help="Which finding, if there are several: a code or a rule's id."
)
max_requests = options.number("--max-requests", "Give up after N requests.", 1, default=MAX_REQUESTS)


def cost(requests: int, tokens: Tokens | None) -> str:
    return f"Made {counted(requests, 'request')}. {asking.token_totals(tokens or Tokens())}"
