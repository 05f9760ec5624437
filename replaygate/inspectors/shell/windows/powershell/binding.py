"""Gives a cmdlet's arguments to its parameters, which may be shortened, in any case, or left unnamed."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias

from replaygate.inspectors.shell.windows.powershell.values import NOTHING, Value, gathered

Argument: TypeAlias = tuple[str | None, Value | None]
"""A parameter's name, a value, or both for `-Name:value`."""
Twins: TypeAlias = Callable[["Bound"], list[list[str]]]

_COMMON_VALUED = """ErrorAction|ea WarningAction|wa InformationAction|infa ProgressAction|proga
    ErrorVariable|ev WarningVariable|wv InformationVariable|iv OutVariable|ov OutBuffer|ob
    PipelineVariable|pv"""
_COMMON_SWITCHES = "Verbose|vb Debug|db WhatIf|wi Confirm|cf"
_OFF = ("False", "0", "")


class Bound(dict[str, Value]):
    """The values by their parameter's full name. A switch that is on has no items, nor has what is absent."""

    def __missing__(self, name: str) -> Value:
        return NOTHING

    def words(self) -> list[str]:
        return [word for name, value in self.items() for word in (f"-{name}", *value.items) if word != "-"]


class Cmdlet:
    """Each list of parameters is one string. In it `|` leads to another name for the same parameter."""

    def __init__(
        self,
        positional: str = "",
        valued: str = "",
        switches: str = "",
        *,
        piped: str = "",
        twins: Twins | None = None,
        output: Callable[[Bound], Value] | None = None,
    ) -> None:
        self.positional = [entry.partition("|")[0] for entry in positional.split()]
        self._valued, self._switches = f"{positional} {valued}", switches
        self.piped = piped
        """The parameter that the pipeline fills."""
        self.twins = twins
        """The POSIX commands that do the same to files and hosts."""
        self.output = output

    @cached_property
    def _parameters(self) -> dict[str, tuple[str, bool]]:
        """By each spelling, the full name and whether it is a switch. The cmdlet's own come first."""
        lists = (self._switches, self._valued, _COMMON_SWITCHES, _COMMON_VALUED)
        return {
            spelling.lower(): (entry.partition("|")[0], index % 2 == 0)
            for index, entries in enumerate(lists)
            for entry in entries.split()
            for spelling in entry.split("|")
        }

    def bind(self, arguments: Sequence[Argument], piped: Value | None = None) -> Bound:
        """Values that no parameter takes are under the empty name."""
        bound, unnamed, waiting = Bound(), [], None
        for spelling, value in arguments:
            if spelling is not None:
                name, is_switch = self._parameter(spelling)
                if not (is_switch and value and value.text in _OFF):
                    bound[name] = NOTHING if is_switch else value or NOTHING
                waiting = None if is_switch or value else name
            elif waiting and value:
                bound[waiting], waiting = value, None
            elif value:
                unnamed.append(value)
        if piped and self.piped and self.piped not in bound:
            bound[self.piped] = piped
        free = [name for name in self.positional if name not in bound]
        bound.update(zip(free, unnamed, strict=False))
        if rest := unnamed[len(free) :]:
            bound[""] = gathered(rest)
        return bound

    def _parameter(self, spelling: str) -> tuple[str, bool]:
        """One that is not known is taken for a switch, so that no path is lost as its value."""
        short = spelling.lower()
        longer = (found for name, found in self._parameters.items() if name.startswith(short))
        return self._parameters.get(short) or next(longer, (spelling, True))
