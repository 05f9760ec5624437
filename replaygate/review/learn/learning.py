"""Learns a starter policy: it starts strict, and relaxes only what known-good traces need."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from replaygate.baseline.waivers import Waivers
from replaygate.checks.selection import KeyNames, items_of
from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.inspectors.globs import first_match
from replaygate.inspectors.hosts import HostEntry
from replaygate.inspectors.secrets import SecretScanner
from replaygate.masking import masked_verdict
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding, Verdict
from replaygate.policy.document import parse_document
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.review.learn.draft import Draft, as_yaml

_COMMAND_KEYS = KeyNames(["command", "cmd", "commands"])
_PATH_KEYS = KeyNames(["path", "paths", "file_path", "file", "filename", "directory", "dir_path"])
_SHELL_WORDS = frozenset("bash cmd command exec execute powershell run sh shell terminal".split())
_WRITING_WORDS = frozenset(
    """book buy cancel charge delete deploy drop merge modify pay publish purchase refund remove send
    transfer update""".split()
)
_READING_WORDS = frozenset("check find get list read search".split())
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNPRINTABLE = re.compile("<secret:[^>]*>|[\0\ud800-\udfff]")
_RELAXABLE = ("arguments.forbidden_keys", "paths.deny", "commands.deny", "commands.pipe_to_shell")


def learn_policy(traces: Sequence[Trace], name: str = "learned") -> str:
    """The text of a commented policy that these traces pass. It holds no secret.

    Raises ReplaygateError if they have no call, or if no policy that can be printed passes them.
    """
    if not any(trace.calls for trace in traces):
        raise ReplaygateError("no trace has a tool call, so there is nothing to learn from")
    draft = _first_draft(traces, name)
    text = as_yaml(draft)
    # Relaxing one entry can expose another finding, so this repeats until every trace passes.
    while failing := _failing(text, traces):
        for found in (found for verdict in failing for found in verdict.failing):
            _relax(draft, found)
        if as_yaml(draft) == text:
            _waive(draft, failing)
        text, before = as_yaml(draft), text
        if text == before:
            raise InputError(failing[0].file, failing[0].line, f"no policy passes {failing[0].failures[0]}")
    return text


def _failing(text: str, traces: Sequence[Trace]) -> list[Verdict]:
    gate = Gate(ResolvedPolicy(parse_document(text.encode(), "the learned policy", []), []))
    waivers = Waivers(gate.policy, str)
    judged = ((trace, gate.findings(trace)) for trace in traces)
    verdicts = [masked_verdict(trace, found, gate.scanner) for trace, found in judged if found]
    for verdict in verdicts:
        waivers.apply(verdict)
    return [verdict for verdict in verdicts if not verdict.passed]


def _first_draft(traces: Sequence[Trace], name: str) -> Draft:
    by_name: defaultdict[str, list[Call]] = defaultdict(list)
    for call in (call for trace in traces for call in trace.calls if call.name):
        by_name[call.name].append(call)
    scanner = SecretScanner()
    entries = {tool: _UNPRINTABLE.sub("*", glob.escape(scanner.mask(tool))) for tool in sorted(by_name)}
    counts: Counter[str] = Counter()
    for tool, entry in entries.items():
        counts[entry] += len(by_name[tool])
    approved = {record.tool for trace in traces for record in trace.approvals}
    approved |= {tool for tool, calls in by_name.items() if any(call.consent for call in calls)}
    shells = [tool for tool in entries if _runs_commands(tool, by_name[tool])]
    return Draft(
        name,
        len(traces),
        dict(counts),
        approved=[entry for tool, entry in entries.items() if tool in approved or changes_things(tool)],
        command_tools=[entries[tool] for tool in shells],
        command_keys=_keys_in([call for tool in shells for call in by_name[tool]], _COMMAND_KEYS),
        path_keys=_keys_in([call for calls in by_name.values() for call in calls], _PATH_KEYS),
    )


def _words(tool: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(tool)}


def changes_things(tool: str) -> bool:
    return not _WRITING_WORDS.isdisjoint(_words(tool)) and _READING_WORDS.isdisjoint(_words(tool))


def _runs_commands(tool: str, calls: list[Call]) -> bool:
    """An editor's `command` is a word such as `view`, so the tool's name must suggest a shell too."""
    return not _SHELL_WORDS.isdisjoint(_words(tool)) and bool(_keys_in(calls, _COMMAND_KEYS))


def _keys_in(calls: list[Call], names: KeyNames) -> list[str]:
    """Those that hold text wherever they are given."""
    holds_text: dict[str, bool] = {}
    for node in (node for call in calls for node in names.nodes(call.arguments)):
        entry = names.entry_for(node.owner) or ""
        is_text = all(type(item.value) is str for item in items_of(node))
        holds_text[entry] = holds_text.get(entry, True) and is_text
    return sorted(entry for entry, is_text in holds_text.items() if is_text)


def _relax(draft: Draft, found: Finding) -> None:
    """Changes the setting that a finding comes from, if there is one that would let it pass."""
    if found.policy is None or found.code == "undecidable":
        return
    setting, _, item = found.policy.entry.removesuffix("]").partition("[")
    if setting in _RELAXABLE:
        draft.relaxed.add((setting, item))
    elif setting.startswith("egress"):
        _allow_host(draft, found)
    elif setting.startswith(("approvals", "secrets")):
        entry = first_match(draft.tools, found.tool or "")
        draft.relaxed.add((f"{setting.partition('.')[0]}.tools", entry or ""))


def _allow_host(draft: Draft, found: Finding) -> None:
    host, why = found.thing, "a private address" if found.code == "private_network_egress" else ""
    if "<secret:" in host:
        host, why = f"*.{host.rpartition('>')[2].partition('.')[2]}", "the wildcard stands for a secret"
    with suppress(ValueError):
        HostEntry.parse(host)
        draft.hosts[host] = why


def _waive(draft: Draft, failing: list[Verdict]) -> None:
    for verdict in failing:
        if verdict.id_digest is not None or _UNPRINTABLE.search(verdict.id) or not verdict.id:
            cause = f"only a waiver would pass {verdict.failures[0]}, and this trace's id cannot be printed"
            raise InputError(verdict.file, verdict.line, f"{cause}. Give it another, or leave it out")
        for found in verdict.failing:
            is_exact = not _UNPRINTABLE.search(found.failure) and "…" not in found.failure
            draft.waivers.add((verdict.id, found.failure if is_exact else found.code))
