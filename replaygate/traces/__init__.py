"""Turns files into traces. Other packages import only the names below."""

from replaygate.traces.arguments import (
    ARGUMENT_KEYS,
    ENVELOPE_KEYS,
    ID_KEYS,
    NAME_KEYS,
    ShapeError,
    describe,
    first_of,
    make_call,
    parse_arguments,
    read_call,
)
from replaygate.traces.containers import MAX_LINE, parse_record, read_lines
from replaygate.traces.definitions import DEFINITION_KEYS, load_tools, read_definitions
from replaygate.traces.expectations import read_expectation
from replaygate.traces.formats import FORMAT_NAMES
from replaygate.traces.live_call import read_live_call
from replaygate.traces.memory import NAME, as_json, trace_of
from replaygate.traces.native import CANDIDATE_KEYS, read_row
from replaygate.traces.reader import (
    NeedsWholeFileError,
    Piece,
    read_piece,
    read_source,
    read_value,
    split_source,
)
from replaygate.traces.rows import to_candidate, to_definitions, to_expect, to_messages, to_row
from replaygate.traces.sources import Source, find_sources, is_trace_file, unreadable
from replaygate.traces.spelling import check_spelling, misspelling_of
from replaygate.traces.strays import find_strays, unexplained

__all__ = [
    "ARGUMENT_KEYS",
    "CANDIDATE_KEYS",
    "DEFINITION_KEYS",
    "ENVELOPE_KEYS",
    "FORMAT_NAMES",
    "ID_KEYS",
    "MAX_LINE",
    "NAME",
    "NAME_KEYS",
    "NeedsWholeFileError",
    "Piece",
    "ShapeError",
    "Source",
    "as_json",
    "check_spelling",
    "describe",
    "find_sources",
    "find_strays",
    "first_of",
    "is_trace_file",
    "load_tools",
    "make_call",
    "misspelling_of",
    "parse_arguments",
    "parse_record",
    "read_call",
    "read_definitions",
    "read_expectation",
    "read_lines",
    "read_live_call",
    "read_piece",
    "read_row",
    "read_source",
    "read_value",
    "split_source",
    "to_candidate",
    "to_definitions",
    "to_expect",
    "to_messages",
    "to_row",
    "trace_of",
    "unexplained",
    "unreadable",
]
