"""Options that several commands share, and the kinds of option that most others are."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import click

from replaygate.runner.options import DEFAULT_POLICY
from replaygate.traces import FORMAT_NAMES

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]

# Click must not open a path itself: it may be git:REF:PATH, and our own errors say more.
PATH = click.Path(readable=False)
PATH_OR_STDIN = click.Path(readable=False, allow_dash=True)

file = partial(click.option, metavar="FILE", type=PATH)


def number(name: str, meaning: str, low: int, high: int | None = None, **more: Any) -> Decorator:
    """A whole number in a range. The help shows its default, if it has one."""
    defaults: dict[str, Any] = {"metavar": "N", "show_default": True, "type": click.IntRange(low, high)}
    return click.option(name, help=meaning, **(defaults | more))


def repeatable(name: str, plural: str, metavar: str, meaning: str, **more: Any) -> Decorator:
    return click.option(name, plural, metavar=metavar, multiple=True, help=f"{meaning} Repeatable.", **more)


def output_format(*names: str) -> Decorator:
    meaning = "The report on stdout."
    return click.option("--format", "output_format", type=click.Choice(names), default="text", help=meaning)


paths = click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH_OR_STDIN)
required_paths = partial(click.argument, "paths", metavar="PATH...", nargs=-1, required=True)
_POLICY_HELP = "The policy: a file, git:REF:PATH or builtin:NAME."
policy = file("--policy", default=DEFAULT_POLICY, show_default=True, help=_POLICY_HELP)
masking_policy = file("--policy", help="Hide secrets as this policy defines them.")
out = file("--out", help="Write here, not to stdout.")
trace_ids = repeatable("--id", "trace_ids", "ID", "Only the traces with this id.")
baseline = file(
    "--baseline", metavar="PATH", help="The last known-good traces, or git:REF:PATH. Only regressions fail."
)
input_format = click.option(
    "--input-format",
    metavar="NAME",
    type=click.Choice(FORMAT_NAMES),
    help=f"Read this format, and skip detection: {', '.join(FORMAT_NAMES)}.",
)
