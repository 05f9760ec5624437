"""What the logs of coding agents share: sessions one after another, which mention a call many times."""

from collections.abc import Iterable

from replaygate.model.trace import Call, Json, JsonObject, Usage
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Log
from replaygate.traces.calls import make_call
from replaygate.traces.shapes import as_id
from replaygate.traces.usage import is_count


class AgentLog(Log):
    def __init__(self) -> None:
        self.conversation = Conversation()
        self.calls: dict[str | None, Call] = {}
        """The session's latest call with each id."""
        self._done: list[Conversation] = []

    def read(self, entry: JsonObject) -> None:
        raise NotImplementedError

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        self.conversation.line = self.conversation.line or line
        self.conversation.current_line = line
        self.read(entry)
        done, self._done = self._done, []
        return done

    def finish(self) -> Iterable[Conversation]:
        return [*self._done, self.conversation]

    def start_session(self, session_id: Json) -> None:
        """A resumed session gives its id again, and goes on."""
        current, name = self.conversation, as_id(session_id)
        if name is not None and name == current.id:
            return
        if current.events or current.unclaimed or current.faults:
            self._done.append(current)
        line = current.current_line
        self.conversation, self.calls = Conversation(id=name, line=line, current_line=line), {}

    def ask(self, name: Json, arguments: Json, call_id: Json, server: Json = None) -> Call:
        call = self.conversation.call(name, arguments, call_id, server=server)
        if call.id is not None:
            self.calls[call.id] = call
        return call

    def mention(self, name: Json, arguments: Json, call_id: Json, server: Json = None) -> Call:
        """For an event about a call that may be known. If the arguments differ, the later ones ran."""
        known, seen = self.conversation.find(call_id), make_call(name, arguments)
        if known is None or known.name != seen.name:
            return self.ask(name, arguments, call_id, server)
        if seen.arguments:
            known.arguments, known.malformed = seen.arguments, seen.malformed
        known.server = known.server or as_id(server)
        return known


def usage_of(inputs: Iterable[Json], outputs: Iterable[Json]) -> Usage | None:
    """Adds up counts that a log keeps apart, such as fresh and cached input."""
    read, written = ([int(n) for n in counts if is_count(n)] for counts in (inputs, outputs))
    return Usage(sum(read), sum(written)) if read or written else None
