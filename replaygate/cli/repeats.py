"""Finds the options that take one value and were given several. Click keeps the last without a word."""

from collections import Counter
from collections.abc import Iterator

import click


def repeated_options(command: click.Command, words: list[str]) -> Iterator[str]:
    """A warning for each, in this command and the subcommand that `words` name. None quotes a value."""
    context = click.Context(command, resilient_parsing=True, **command.context_settings)
    _, rest, given = command.make_parser(context).parse_args(list(words))
    for option, times in Counter(given).items():
        if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            name = max(option.opts, key=len)
            yield f"warning: {name} takes one value and was given {times} times; only the last counts"
    if isinstance(command, click.Group) and rest and (inner := command.get_command(context, rest[0])):
        yield from repeated_options(inner, rest[1:])
