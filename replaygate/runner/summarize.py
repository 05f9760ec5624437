"""The last stage of a run: counts its events, and masks them as they leave.

Text from a trace is already masked, because verdicts cross processes and wait on disk. The other stages
mask nothing else: file names, errors, notes and the command to rerun are masked here.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from replaygate.errors import ReplaygateError
from replaygate.model.summary import BaselineSummary, Summary, most_first
from replaygate.model.verdict import Verdict, key_of
from replaygate.policy.sections import CALL_SECTIONS
from replaygate.runner.events import Compared, Event, Note, UnusedWaivers
from replaygate.runner.judging import Tally
from replaygate.runner.plan import RunPlan
from replaygate.runner.rerun import blame_command, main_branch, rerun_command
from replaygate.text import first_few

MAX_KEPT_ERRORS = 20
_IDS_SHOWN = 10


class RunResult(Struct, frozen=True):
    summary: Summary
    baseline_verdicts: dict[int, Verdict]
    """Only for an excerpt: by trial, the baseline's verdict that it is shown beside."""


class Summarizer:
    def __init__(self, plan: RunPlan, show: Callable[[Verdict], None], tell: Callable[[str], None]) -> None:
        self._plan, self._show, self._tell = plan, show, tell
        self._mask = plan.gate.scanner.mask
        self._summary = Summary(plan.gate.policy.stamp, errors=plan.earlier_errors)
        self._tally = Tally()
        self._main_branch = cache(main_branch)
        self._codes: Counter[str] = Counter()
        self._rules: Counter[str] = Counter()
        self._statuses: Counter[str] = Counter()
        self._missing_results: Counter[str] = Counter()
        self._baseline_verdicts: dict[int, Verdict] = {}

    def add(self, event: Event) -> None:
        summary, mask = self._summary, self._mask
        match event:
            case Verdict():
                self._add_verdict(event, "trace")
            case Compared(verdict, scope, baseline):
                self._add_verdict(verdict, scope)
                if baseline is not None:
                    self._baseline_verdicts[verdict.trial] = replace(baseline, file=mask(baseline.file))
            case Tally():
                self._tally.add(event)
            case ReplaygateError():
                text = mask(str(event))
                summary.errors += 1
                if len(summary.error_messages) < MAX_KEPT_ERRORS:
                    summary.error_messages.append(text)
                self._tell(f"error: {text}")
            case Note(text):
                summary.notes.append(mask(text))
            case BaselineSummary():
                summary.baseline = replace(event, name=mask(event.name))
            case UnusedWaivers(names):
                # A row that was not read may have needed one of them.
                summary.unused_waivers = [] if summary.errors else names

    def _add_verdict(self, verdict: Verdict, scope: str) -> None:
        plan, summary = self._plan, self._summary
        options, scanner = plan.options, plan.gate.scanner
        for finding in verdict.findings:
            self._codes[finding.code] += 1
            self._statuses[finding.status] += 1
            if finding.rule:
                self._rules[finding.rule] += 1
        if verdict.absent and plan.options.trace_ids:
            self._tally.keys.add(verdict.key)
        if verdict.recording and verdict.is_incomplete:
            summary.incomplete += 1
            if type(tool := verdict.recording.get("missing_result")) is str and tool:
                self._missing_results[self._mask(tool)] += 1
        if not verdict.passed:
            summary.failed += 1
            summary.absent += verdict.absent
            summary.rerun = summary.rerun or rerun_command(verdict, options, scanner, scope)
            if summary.blame is None and verdict.recording:
                summary.blame = blame_command(verdict, options, scanner, self._main_branch)
        if verdict.findings or plan.detail.clean_traces:
            shown = replace(verdict, file=self._mask(verdict.file))
            if plan.detail.commands and verdict.findings:
                shown.rerun = rerun_command(verdict, options, scanner, "trace" if verdict.passed else scope)
                shown.blame = blame_command(verdict, options, scanner, self._main_branch)
            self._show(shown)

    def result(self) -> RunResult:
        summary, tally, statuses = self._summary, self._tally, self._statuses
        summary.total, summary.calls, summary.formats = tally.total, tally.calls, sorted(tally.formats)
        summary.codes, summary.waived = dict(sorted(self._codes.items())), statuses["waived"]
        summary.rules, summary.warnings = most_first(self._rules), statuses["warning"]
        summary.files, summary.file_count = list(map(self._mask, tally.files)), tally.file_count
        summary.policy_path, summary.checks = self._mask(self._plan.options.policy), self._checks()
        if (baseline := summary.baseline) is not None:
            baseline.new, baseline.known = statuses["new"], statuses["known"]
            baseline.tolerated = statuses["tolerated"]
        summary.missing_results = dict(sorted(self._missing_results.items()))
        summary.skipped_files = sorted(set(map(self._mask, tally.skipped_files)))
        if count := tally.orphan_results:
            results = (
                "1 tool result belongs to a call" if count == 1 else f"{count:,} tool results belong to calls"
            )
            self.add(
                Note(f"{results} that the trimmed history no longer holds. Such calls were not checked.")
            )
        if count := tally.unrecorded_replies:
            lack = f"The spans lack the content of {count:,} of the model's replies"
            self.add(Note(f"{lack}. Any calls of hosted tools in them were not checked."))
        if tally.unread_tools:
            tools = first_few(sorted(tally.unread_tools), _IDS_SHOWN)
            advice = (
                "If they run in a shell, list the tool in commands.tools and the key in commands.arguments."
            )
            self.add(Note(f"No check read what look like commands in the calls of {tools}. {advice}"))
        version = summary.policy.version
        if others := sorted(tally.policy_versions - {version}):
            self.add(Note(f"Some traces name policy version {', '.join(others)}; this one is {version}."))
        if not (summary.errors or self._plan.is_excerpt) and (cause := self._why_unchecked()):
            self.add(ReplaygateError(cause))
        return RunResult(summary, self._baseline_verdicts)

    def _checks(self) -> list[str]:
        policy = self._plan.gate.policy
        sections = [name for name in CALL_SECTIONS if name != "rules" and getattr(policy, name)]
        expect = ["expect"] if self._tally.expecting else []
        return [*sections, *expect, *(f"rule {rule.id}" for rule in policy.rules)]

    def _why_unchecked(self) -> str | None:
        """A run that checked nothing must not pass."""
        tally, passes = self._tally, not self._summary.failed
        if passes and not tally.read:
            return "there is no trace to check"
        if passes and not tally.read_calls and tally.read_expecting_no_calls < tally.read:
            return (
                "no trace has a tool call, so nothing was checked. If that is right, "
                "say so in each row with expect.must_refuse or an empty expect.allowed_tools"
            )
        if unknown := [each for each in self._plan.options.trace_ids if key_of(each) not in tally.keys]:
            return f"none of the {tally.read:,} traces has the id {first_few(unknown, _IDS_SHOWN)}"
        return None
