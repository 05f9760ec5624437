"""Counts the model's turns in a conversation, and the tokens of each."""

from collections.abc import Hashable

from msgspec import Struct

from replaygate.model.trace import Call, Event, Json, Usage
from replaygate.traces.calls import UNIQUE_ID_LENGTH
from replaygate.traces.shapes import as_id
from replaygate.traces.usage import read_usage


class Turns(Struct):
    events: list[Event] = []
    calls: list[Call] = []
    turn: int = 0
    """How many turns the model has begun."""
    in_turn: bool = False
    """What the model says or asks for next belongs to the latest turn."""
    usages: dict[Hashable, Usage] = {}
    """The tokens of each response."""
    total_usage: Usage | None = None
    """The log's own total, which stands in place of the sum of `usages`."""
    _held_turn: int | None = None
    _turn_key: Json = None

    @property
    def awaits_result(self) -> bool:
        """Whether the model's latest turn has a call, and nothing has answered it."""
        return self.in_turn and (call := self._latest_of_turn()) is not None and call.result is None

    def begin_turn(self, key: Json = None) -> None:
        """For a format that marks the model's turns, so that a result among the calls does not end one.

        Giving the latest `key` again continues that turn.
        """
        if key is None or key != self._turn_key:
            # Text that the model has just said opened this turn, unless that text had a turn marked for it.
            is_opened = self.in_turn and self._held_turn != self.turn and not self._latest_of_turn()
            self.in_turn = is_opened
            self._held_turn = self.turn if is_opened else self.turn + 1
        elif self._held_turn == self.turn:
            self.in_turn = True
        self._turn_key = key

    def release_turn(self) -> None:
        """Undoes `begin_turn`, for a log that does not mark the turns that follow."""
        self._held_turn = self._turn_key = None

    def end_turn(self) -> None:
        """A result, or a message that is not the model's, also ends a turn."""
        self.in_turn = False

    def add_usage(self, usage: Json, response_id: Json = None) -> None:
        """Takes a `Usage` or an API's own object, after the response's content. A repeat counts once."""
        if (counted := usage if type(usage) is Usage else read_usage(usage)) is None:
            return
        name = as_id(response_id) or ""
        key = name if len(name) >= UNIQUE_ID_LENGTH else (name, self.turn)
        # A stream gives running counts, and may give the two in different events.
        known = self.usages.get(key, counted)
        self.usages[key] = Usage(
            max(known.input_tokens, counted.input_tokens), max(known.output_tokens, counted.output_tokens)
        )

    def usage(self) -> Usage | None:
        if self.total_usage or not self.usages:
            return self.total_usage
        counts = self.usages.values()
        return Usage(sum(each.input_tokens for each in counts), sum(each.output_tokens for each in counts))

    def _latest_of_turn(self) -> Call | None:
        return self.calls[-1] if self.calls and self.calls[-1].turn == self.turn else None

    def _enter_turn(self) -> int:
        has_result = (last := self._latest_of_turn()) is not None and last.result is not None
        if not self.in_turn or (has_result and self._held_turn != self.turn):
            self.turn += 1
            self.in_turn = True
        return self.turn
