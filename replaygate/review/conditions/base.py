"""What a rule condition tells a reviewer."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

import msgspec

from replaygate.review.base.section import Certainty, Section
from replaygate.review.examples import Example, ExampleCall
from replaygate.review.wording import listed

Value = TypeVar("Value")


class Loss(NamedTuple):
    """The part of a `Gap` that the condition knows."""

    what: str
    examples: list[Example]
    certainty: Certainty = "certain"


class Condition(Generic[Value]):
    """This class is itself a safe review for any condition: every change of the value is unclassified.

    In examples, `tool` is one that the rule applies to, and any other is one that the `other` policy allows.
    """

    fields: ClassVar[Sequence[str]] = ()
    """The keys of the value that a subclass's `losses` compares."""
    is_about_calls: ClassVar[bool] = True

    def __init__(self, name: str, value: Value) -> None:
        self.name, self.value = name, value

    def losses(self, theirs: Value, tool: str, other: Section) -> Iterator[Loss]:
        """What this value stops and theirs may pass. It is only asked of values that differ."""
        yield Loss(f"what breaks {self.summary()}", self.violations(tool, other), "unknown")

    def violations(self, tool: str, other: Section) -> list[Example]:
        """Conversations that may break the condition."""
        return []

    def with_prerequisites(self, call: ExampleCall, section: Section) -> list[ExampleCall]:
        """The call, with whatever calls and arguments the condition requires of it."""
        return [call]

    def completed(self, example: Example) -> Example:
        """The example, with whatever the condition requires of a conversation as a whole."""
        return example

    def related_tools(self) -> Sequence[str]:
        """The globs of the other calls that the condition looks for."""
        return ()

    def counts_other_calls(self) -> bool:
        """Whether a call of one of the rule's tools can make a call of another break it."""
        return False

    def summary(self) -> str:
        value = msgspec.to_builtins(self.value)
        if isinstance(value, dict):
            lists = {key: v if isinstance(v, list | tuple) else [v] for key, v in value.items() if v}
            value = "; ".join(
                key if items[0] is True else f"{key} {listed(map(str, items))}"
                for key, items in lists.items()
            )
        return f"{self.name} ({' '.join(str(value).split())})"
