"""The call that an agent proposes, and the request body that it comes in."""

from msgspec import Struct

from replaygate.errors import InputError
from replaygate.model.trace import Json, JsonObject, Trace
from replaygate.text import without_bom
from replaygate.traces import parse_record


class Proposal(Struct, gc=False):
    trace: Trace
    """Holds the one call. Its `row` is what the audit log stores."""
    metadata: JsonObject
    """The caller's own keys, which decide nothing."""


def parse_body(data: bytes, name: str) -> Json:
    """Raises InputError."""
    data = without_bom(data)
    if not data or data.isspace():
        raise InputError(name, None, 'is empty; expected a call such as {"name": …, "arguments": {…}}')
    value = parse_record(data, name, 1)
    if isinstance(value, InputError):
        raise value
    return value
