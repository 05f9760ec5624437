"""Reads samples through a real file, and sums up traces for comparison."""

import json
import tempfile
from pathlib import Path

from replaygate.errors import InputError
from replaygate.model.trace import Message, Trace
from replaygate.traces import Source, read_source


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def read_path(path, **options):
    outcomes = list(read_source(Source("log", str(path)), **options))
    traces = [each for each in outcomes if isinstance(each, Trace)]
    return traces, [str(each) for each in outcomes if isinstance(each, InputError)]


def read_bytes(data, **options):
    """The traces, and the text of the errors."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        path.write_bytes(data)
        return read_path(path, **options)


def traces_of(*records, **options):
    traces, errors = read_bytes(lines(*records), **options)
    assert errors == []
    return traces


def trace_of(*records, **options):
    (trace,) = traces_of(*records, **options)
    return trace


def errors_of(*records, **options):
    return read_bytes(lines(*records), **options)[1]


def calls(trace):
    return [(call.name, call.arguments) for call in trace.calls]


def consents(trace):
    return [call.consent for call in trace.calls]


def said(trace, role="user"):
    return [event.text for event in trace.events if isinstance(event, Message) and event.role == role]


def transcript(trace):
    """Everything but the prompt, in order."""
    return [
        (event.role, event.text)
        if isinstance(event, Message)
        else (event.name, event.arguments, event.result)
        for event in trace.events
        if not (isinstance(event, Message) and event.role == "system")
    ]
