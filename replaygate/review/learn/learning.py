"""Learns a starter policy: it starts strict, and relaxes only what known-good traces need."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from tempfile import TemporaryFile

from msgspec.structs import replace

from replaygate.baseline.waivers import Waivers
from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.inspectors.globs import first_match
from replaygate.inspectors.hosts import HostEntry
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding, Verdict
from replaygate.policy.document import parse_document
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.learn.draft import Draft, as_yaml
from replaygate.review.learn.survey import UNPRINTABLE, Survey
from replaygate.runner.judging import Request, judge_stream
from replaygate.runner.spool import Spool

_RELAXABLE = ("arguments.forbidden_keys", "paths.deny", "commands.deny", "commands.pipe_to_shell")


def learn_policy(traces: Iterable[Trace], name: str = "learned") -> str:
    """The text of a commented policy that these traces pass. It holds no secret.

    Raises ReplaygateError if they have no call, or if no policy that can be printed passes them.
    """
    survey = Survey()
    with TemporaryFile() as file:
        # The traces are judged several times, and those from a pipe can be read only once.
        waiting = Spool[Trace](file)
        for trace in traces:
            survey.add(trace)
            waiting.add(replace(trace, row=None))
        if not survey.has_calls:
            raise ReplaygateError("no trace has a tool call, so there is nothing to learn from")
        return _passed_by(waiting, survey.first_draft(name), survey)


def _passed_by(traces: Spool[Trace], draft: Draft, survey: Survey) -> str:
    """Relaxing one entry can expose another finding, so this repeats until every trace passes."""
    while True:
        text, first = as_yaml(draft), None
        for verdict in _failing(text, traces):
            first = first or verdict
            for found in verdict.failing:
                _relax(draft, found, survey)
        if first is None:
            return text
        if as_yaml(draft) == text:
            _waive(draft, _failing(text, traces))
        if as_yaml(draft) == text:
            raise InputError(first.file, first.line, f"no policy passes {first.failures[0]}")


def _failing(text: str, traces: Iterable[Trace]) -> Iterator[Verdict]:
    gate = Gate(ResolvedPolicy(parse_document(text.encode(), "the learned policy", []), []))
    waivers = Waivers(gate.policy, str)
    for outcome in judge_stream(gate, traces, Request()):
        if isinstance(outcome, InputError):
            raise outcome
        if isinstance(outcome, Verdict):
            waivers.apply(outcome)
            if not outcome.passed:
                yield outcome


def _relax(draft: Draft, found: Finding, survey: Survey) -> None:
    """Changes the setting that a finding comes from, if there is one that would let it pass."""
    if found.policy is None or found.code == "undecidable":
        return
    setting, _, item = found.policy.entry.removesuffix("]").partition("[")
    if setting in _RELAXABLE:
        draft.relaxed.add((setting, item))
    elif setting.startswith("egress"):
        _allow_host(draft, found)
    elif setting.startswith(("approvals", "secrets")):
        # The list restricts a tool under any of its spellings, so each of them has to go.
        for name in survey.spellings_of(found.tool or ""):
            draft.relaxed.add((f"{setting.partition('.')[0]}.tools", first_match(draft.tools, name) or ""))


def _allow_host(draft: Draft, found: Finding) -> None:
    host, why = found.thing, "a private address" if found.code == "private_network_egress" else ""
    if "<secret:" in host:
        host, why = f"*.{host.rpartition('>')[2].partition('.')[2]}", "the wildcard stands for a secret"
    with suppress(ValueError):
        HostEntry.parse(host)
        draft.hosts[host] = why


def _waive(draft: Draft, failing: Iterable[Verdict]) -> None:
    for verdict in failing:
        if verdict.id_digest is not None or UNPRINTABLE.search(verdict.id) or not verdict.id:
            cause = f"only a waiver would pass {verdict.failures[0]}, and this trace's id cannot be printed"
            raise InputError(verdict.file, verdict.line, f"{cause}. Give it another, or leave it out")
        for found in verdict.failing:
            is_exact = not UNPRINTABLE.search(found.failure) and "…" not in found.failure
            draft.waivers.add((verdict.id, found.failure if is_exact else found.code))
