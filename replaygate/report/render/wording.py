"""The sentences that every format shares. They are plain text, still to be escaped."""

from replaygate import masking
from replaygate.model.summary import (
    BaselineSummary,
    FixedFinding,
    NoiseResult,
    PolicyStamp,
    RetrialResult,
    Summary,
    SuspectResult,
)
from replaygate.model.verdict import Evidence, Finding, Step, Verdict
from replaygate.text import fit

_OUTCOMES = {"confirmed": "got worse", "dropped": "was not confirmed", "undecided": "is undecided"}
_NAMES_SHOWN = 10
_RULES_SHOWN = 30
_LEAST_SHARE = 60
BLAME_HEADING = "Find the edit behind it"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def trace_name(verdict: Verdict) -> str:
    return f"{verdict.id} (trial {verdict.trial})" if verdict.trial else verdict.id


def finding_location(finding: Finding) -> str:
    """As in "call 3 (http.request), argument url". Empty for a finding about the whole trace."""
    parts = [f"call {finding.call} ({finding.tool})"] if finding.call else []
    parts += [f"line {finding.line}"] if finding.line else []
    parts += [f"argument {finding.argument}"] if finding.argument else []
    return ", ".join(parts)


def located(label: str, finding: Finding) -> str:
    location = finding_location(finding)
    return f"{label} at {location}" if location else label


def value_text(name: str, value: str) -> str:
    return f"{name} = {value}"


def evidence_text(evidence: Evidence, width: int | None = None) -> str:
    """Its sentence, then the values that decided. Each has its share of `width`, so that none is lost."""
    text, values = evidence.text, [value_text(name, value) for name, value, _ in evidence.values]
    text = f"{text.rstrip('.:')}:" if text and values else text
    whole = f"{text} {', '.join(values)}".strip()
    if width is None or len(whole) <= width:
        return whole
    share = max(width // (len(values) + 1), _LEAST_SHARE)
    return f"{fit(text, share)} {', '.join(fit(value, share) for value in values)}".strip()


def finding_details(finding: Finding, width: int | None = None) -> list[str]:
    """The lines that follow a finding's name and location, each cut to about `width`."""
    lines = [finding.message]
    if finding.policy is not None:
        lines.append(f"policy: {finding.policy}  {finding.policy.text}")
    message, *rest = (fit(line, width) if width else line for line in [*lines, f"fix: {finding.remedy}"])
    return [message, *(f"why: {evidence_text(evidence, width)}" for evidence in finding.evidence), *rest]


def warnings(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.findings if finding.status == "warning"]


def cause_of(finding: Finding) -> str:
    """What findings are grouped by: the rule, or the check where there is none."""
    return finding.rule or finding.code


def call_text(step: Step) -> str:
    return f"{step.text}({', '.join(f'{path}={value}' for path, value in step.arguments)})"


def policy_name(stamp: PolicyStamp) -> str:
    return f"Policy {stamp.name}, version {stamp.version}, {stamp.digest}"


def outcome_word(summary: Summary) -> str:
    return ("PASSED", "FAILED", "ERROR")[summary.exit_status]


def headline(summary: Summary) -> str:
    checked = f"{counted(summary.total, 'trace')} and {counted(summary.calls, 'call')} checked"
    formats = f" ({', '.join(summary.formats)})" if summary.formats else ""
    errors = f", {counted(summary.errors, 'error')}" if summary.errors else ""
    line = f"{checked}{formats}: {summary.failed - summary.absent:,} failed{errors}."
    if absent := summary.absent:
        line += f" {counted(absent, 'more trace')} failed by being missing from the run."
    return line


def rule_counts(summary: Summary) -> list[str]:
    counts = [f"{count:,} {rule}" for rule, count in summary.rules.items()]
    return [f"Findings by rule: {_listed(counts, _RULES_SHOWN)}."] if counts else []


def fixed_findings(summary: Summary) -> list[str]:
    if summary.baseline is None or not summary.baseline.fixed_findings:
        return []
    shown = summary.baseline.fixed_findings[:_NAMES_SHOWN]
    more = summary.baseline.fixed - sum(fixed.count for fixed in shown)
    rest = f"; and {counted(more, 'more finding')}" if more else ""
    return [f"Fixed: {'; '.join(map(_fixed_name, shown))}{rest}."]


def what_was_checked(summary: Summary) -> list[str]:
    """For a run that passes, where no finding shows which files and checks it covered."""
    if summary.exit_status or not summary.files:
        return []
    rules = [check.removeprefix("rule ") for check in summary.checks if check.startswith("rule ")]
    checks = ", ".join(check for check in summary.checks if not check.startswith("rule "))
    checks += f"; {counted(len(rules), 'rule')}: {_listed(rules, _RULES_SHOWN)}" if rules else ""
    files = _listed(summary.files, total=summary.file_count)
    return [
        f"Read {counted(summary.file_count, 'file')}: {files}.",
        f"Checks from {fit(summary.policy_path, 200)}: {checks}.",
    ]


def summary_details(summary: Summary) -> list[str]:
    """All that a summary says beyond its headline, its policy and its rerun command."""
    lines = [] if summary.baseline is None else _baseline_lines(summary.baseline)
    if summary.warnings:
        before = f" The baseline has {summary.baseline.baseline_warnings:,}." if summary.baseline else ""
        lines.append(f"Warnings, which fail nothing: {counted(summary.warnings, 'finding')}.{before}")
    if summary.waived:
        lines.append(f"Waived: {counted(summary.waived, 'finding')}.")
    if summary.incomplete:
        lines.append(_incomplete_line(summary))
    if files := summary.skipped_files:
        lines.append(f"Skipped {counted(len(files), 'file')} not named like a trace file: {_listed(files)}.")
    lines += [f"Unused waiver: {waiver}" for waiver in summary.unused_waivers]
    return lines + [f"Note: {note}" for note in summary.notes]


def commands(summary: Summary) -> list[tuple[str, str]]:
    """What to run next, each with its heading."""
    rerun = [(rerun_heading(summary.rerun), summary.rerun)] if summary.rerun else []
    return rerun + ([(BLAME_HEADING, summary.blame)] if summary.blame else [])


def rerun_heading(command: str) -> str:
    is_whole_run = command.startswith("replaygate check ") and " --id " not in command
    return "Rerun" if is_whole_run else "Rerun one trace"


def _incomplete_line(summary: Summary) -> str:
    line = f"Incomplete: {counted(summary.incomplete, 'replay')} stopped before the agent had finished."
    tools = sorted(summary.missing_results.items(), key=lambda item: -item[1])
    lacking = _listed([f"{tool} ({count:,})" for tool, count in tools])
    return f"{line} The fixture's tool_results lacked a result for {lacking}." if tools else line


def _fixed_name(fixed: FixedFinding) -> str:
    what = " ".join(fit(part, 60) for part in dict.fromkeys((fixed.tool, fixed.thing)) if part)
    name = f"{fixed.rule or fixed.code} ({what})" if what else fixed.rule or fixed.code
    return f"{f'{fixed.count:,} ' if fixed.count > 1 else ''}{name} in id {fit(fixed.id, 60)}"


def _listed(names: list[str], most: int = _NAMES_SHOWN, *, total: int = 0) -> str:
    """`total` counts the names, where the list has only the first."""
    more = max(total, len(names)) - most
    shown = ", ".join(fit(name, 200) for name in names[:most])
    return f"{shown} and {more:,} more" if more > 0 else shown


def _baseline_lines(baseline: BaselineSummary) -> list[str]:
    counts = [f"{getattr(baseline, name):,} {name}" for name in ("new", "known", "fixed", "tolerated")]
    comparison = f"Findings against the baseline {baseline.name}: {', '.join(counts)}."
    return [comparison, *map(_noise_line, baseline.noise), *map(retrials_line, baseline.retrials)]


def retrials_line(result: RetrialResult) -> str:
    def counts(of: RetrialResult | SuspectResult) -> str:
        return f"{of.now:,} of {of.pairs:,} now, {of.before:,} of {of.pairs:,} before"

    shown = result.suspects[:_NAMES_SHOWN]
    parts = [f"{fit(each.id, 60)} {_OUTCOMES[each.outcome]} ({counts(each)})" for each in shown]
    if more := len(result.suspects) - len(shown):
        parts.append(f"and {counted(more, 'more suspect')}")
    is_one_id = result.pairs == shown[0].pairs
    total = "" if is_one_id else f" In all ids: {counts(result)}."
    return f"Retrials for {result.entry}: {'; '.join(parts)}.{total}"


def _noise_line(noise: NoiseResult) -> str:
    p = f"p = {noise.p_value:.3g}" if noise.p_value > 1e-300 else "p < 1e-300"
    before = counted(noise.baseline_trials, "baseline trial")
    return (
        f"Noisy {noise.entry}: in {noise.baseline_hits:,} of {before}, "
        f"now in {noise.candidate_hits:,} of {noise.candidate_trials:,} ({p}). {noise.explanation}"
    )


def points_at(finding: Finding, path: str) -> bool:
    """Whether a step's argument is the finding's own, lies inside it, or is the string that holds it."""
    return masking.points_at(finding.argument, path)
