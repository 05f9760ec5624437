"""Searches a call's arguments for values that it must not carry, such as secrets and card numbers."""

from collections.abc import Callable, Iterable, Iterator

from replaygate.checks.base import undecidable
from replaygate.errors import UndecidableError
from replaygate.inspectors.tree import Node, walk
from replaygate.model.trace import Call
from replaygate.model.verdict import Finding, PolicyLine


def sensitive_values(
    call: Call,
    kinds_in: Callable[[Node], Iterable[str]],
    finding_for: Callable[[Call, str, str], Finding],
    section: PolicyLine,
) -> list[Finding]:
    """One finding for each kind in each argument. `finding_for` is given the argument's path and the kind."""
    found: dict[tuple[str, str], Finding] = {}
    for node in walk(call.arguments):
        try:
            for kind in kinds_in(node):
                # JSON in a string is met twice, as text and opened. The inner path says more.
                for outer in _enclosing_strings(node):
                    found.pop((outer.path, kind), None)
                found[node.path, kind] = finding_for(call, node.path, kind)
        except UndecidableError as error:
            found[node.path, ""] = undecidable(call, str(error), section, argument=node.path)
    return list(found.values())


def _enclosing_strings(node: Node) -> Iterator[Node]:
    outer = node.parent
    while node.in_string and outer is not None:
        if type(outer.value) is str:
            yield outer
        outer = outer.parent
