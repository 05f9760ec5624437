"""`commands.forbid`, for review."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from replaygate.checks.forbidden import Forbidden, Group
from replaygate.inspectors.paths import GLOB_TOKEN
from replaygate.inspectors.shell import CommandPattern
from replaygate.inspectors.shell.phrases import Phrase
from replaygate.policy.sections import CommandsOptions
from replaygate.review.globsets import instance
from replaygate.review.regex_samples import texts_matching

_MOST_SPELLINGS = 24


class Loss(NamedTuple):
    group: str
    what: str
    commands: list[str]
    """Likely examples."""


def groups_of(options: CommandsOptions) -> list[Group]:
    return Forbidden(options.forbid, lambda *_: None).groups


def lines(phrase: Phrase) -> list[str]:
    """Command lines that the phrase is likely to match."""
    return [shlex.join(map(_word, words)) for words in islice(phrase.spellings(), _MOST_SPELLINGS)]


def _word(glob: str) -> str:
    return "".join(token[1] if len(token) > 1 else instance(token) for token in GLOB_TOKEN.findall(glob))


def stopped_lines(group: Group, phrase: Phrase, statements: Sequence[str] | None = None) -> list[str]:
    statements = statements or group.options.statements
    if statements is None:
        return lines(phrase)
    texts = [text for source in statements for text in texts_matching(source)]
    return [f"{line} {shlex.quote(text)}" for line in lines(phrase)[:2] for text in texts]


def losses(
    mine: Sequence[Group], theirs: Sequence[Group], denied: Sequence[CommandPattern]
) -> Iterator[Loss]:
    """What my groups stop, and neither their groups nor their `denied` programs are sure to."""
    programs = [pattern.entry for pattern in denied if " " not in pattern.entry]
    words = (word for each in theirs for phrase in each.match for word in phrase.entry.split())
    excusing = sorted({word[1:].partition("|")[0] for word in words if word[0] == "!"})
    for group in mine:
        found: dict[str, list[str]] = {}
        for phrase in group.match:
            if not phrase.programs.globs and phrase.programs.literals.issubset(programs):
                continue
            covering = [each for each in theirs if any(other.covers(phrase) for other in each.match)]
            differences = [dict(_differences(group, phrase, each)) for each in covering]
            whole = stopped_lines(group, phrase)
            whole += [f"{line} {option}" for line in whole[:2] for option in excusing]
            least = min(differences, key=len, default={f"the command {phrase.entry}": whole})
            for what, commands in least.items():
                found.setdefault(what, []).extend(commands)
        yield from (Loss(group.name, what, commands) for what, commands in found.items())


def _differences(group: Group, phrase: Phrase, other: Group) -> Iterator[tuple[str, list[str]]]:
    """What a group with a phrase as wide lets through all the same."""
    mine, theirs = group.options.statements, other.options.statements
    if theirs is not None and mine is None:
        yield f"the command {phrase.entry} with any other statement", lines(phrase)
    for source in sorted(set(mine or ()) - set(theirs)) if theirs is not None else ():
        yield f"a statement that matches {source}", stopped_lines(group, phrase, [source])
    for exception in other.unless:
        first, second = exception.programs, phrase.programs
        can_apply = first.globs or second.globs or first.literals & second.literals
        if can_apply and not any(each.covers(exception) for each in group.unless):
            words = [line.partition(" ")[2] for line in lines(exception)[:4]]
            joined = [f"{line} {more}" for line in stopped_lines(group, phrase)[:2] for more in words]
            yield f"a command that matches {exception.entry}", [*lines(exception)[:4], *joined]
