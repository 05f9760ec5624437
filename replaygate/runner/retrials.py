"""Judges the retrials that a recorded row holds, under today's policy like the row itself."""

from replaygate.engine import Gate
from replaygate.errors import InputError
from replaygate.model.trace import Trace
from replaygate.model.verdict import JudgedRetrials, Verdict
from replaygate.stack.retrials import Retrial, as_row, read_retrials, row_digest
from replaygate.traces import read_value


def add_retrials(verdict: Verdict, trace: Trace, gate: Gate) -> None:
    if trace.recording is None or trace.row is None:
        return
    row = trace.row

    def judged(retrial: Retrial) -> Verdict:
        (again,) = read_value(as_row(retrial, row), trace.file, trace.line)
        result = gate.judge(again)
        result.recording = None
        return result

    verdict.row_digest = row_digest(row)
    try:
        if retrials := read_retrials(row):
            pairs = [(judged(pair.now), judged(pair.before)) for pair in retrials.pairs]
            verdict.retrials = JudgedRetrials(retrials.baseline, retrials.row, pairs)
    except ValueError as error:
        verdict.retrials = JudgedRetrials(error=gate.scanner.mask(str(error)))
    except InputError as error:
        verdict.retrials = JudgedRetrials(error=gate.scanner.mask(f"a retrial is damaged: {error.cause}"))
