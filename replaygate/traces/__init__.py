"""Turns files into traces. Other packages import only the names below."""

from replaygate.traces.calls import make_call, parse_arguments, read_call
from replaygate.traces.definitions import definitions_in, load_tools, read_definitions
from replaygate.traces.io.lines import MAX_LINE, parse_record, read_lines
from replaygate.traces.io.pieces import NeedsWholeFileError, Piece
from replaygate.traces.io.sources import Source, find_sources, is_trace_file, unreadable
from replaygate.traces.memory import NAME, as_json, trace_of, with_approvals
from replaygate.traces.native.expectations import read_expectation
from replaygate.traces.native.labels import should_fail
from replaygate.traces.native.live_call import read_live_call
from replaygate.traces.native.reading import CANDIDATE_KEYS
from replaygate.traces.native.shared_history import HISTORY_WINDOW, SHARED_HISTORY
from replaygate.traces.native.spelling import check_spelling
from replaygate.traces.native.writing import (
    as_sent,
    to_candidate,
    to_definitions,
    to_expect,
    to_history,
    to_messages,
    to_row,
)
from replaygate.traces.reader import read_piece, read_source, read_value, split_source, traces_in
from replaygate.traces.registry import FORMAT_NAMES
from replaygate.traces.shapes import ShapeError, describe
from replaygate.traces.usage import read_usage
