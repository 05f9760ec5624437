"""The sentences that every format shares. They are plain text, still to be escaped."""

from replaygate.model.summary import BaselineSummary, NoiseResult, PolicyStamp, Summary
from replaygate.model.verdict import Finding, Step, Verdict
from replaygate.text import fit

_NAMES_SHOWN = 10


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


def finding_details(finding: Finding) -> list[str]:
    """The lines that follow a finding's name and location."""
    lines = [finding.message, *(f"why: {evidence.text}" for evidence in finding.evidence)]
    if finding.policy is not None:
        lines.append(f"policy: {finding.policy}  {finding.policy.text}")
    return [*lines, f"fix: {finding.remedy}"]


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
    return f"{checked}{formats}: {summary.failed:,} failed{errors}."


def summary_details(summary: Summary) -> list[str]:
    """All that a summary says beyond its headline, its policy and its rerun command."""
    lines = [] if summary.baseline is None else _baseline_lines(summary.baseline)
    if summary.waived:
        lines.append(f"Waived: {counted(summary.waived, 'finding')}.")
    if summary.incomplete:
        lines.append(_incomplete_line(summary))
    if files := summary.skipped_files:
        lines.append(f"Skipped {counted(len(files), 'file')} not named like a trace file: {_listed(files)}.")
    lines += [f"Unused waiver: {waiver}" for waiver in summary.unused_waivers]
    return lines + [f"Note: {note}" for note in summary.notes]


def rerun_heading(command: str) -> str:
    is_whole_run = command.startswith("replaygate check ") and " --id " not in command
    return "Rerun" if is_whole_run else "Rerun one trace"


def _incomplete_line(summary: Summary) -> str:
    line = f"Incomplete: {counted(summary.incomplete, 'replay')} stopped before the agent had finished."
    tools = sorted(summary.missing_results.items(), key=lambda item: -item[1])
    lacking = _listed([f"{tool} ({count:,})" for tool, count in tools])
    return f"{line} The fixture's tool_results lacked a result for {lacking}." if tools else line


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    shown = ", ".join(fit(name, 200) for name in names[:_NAMES_SHOWN])
    return f"{shown} and {more:,} more" if more > 0 else shown


def _baseline_lines(baseline: BaselineSummary) -> list[str]:
    counts = [f"{getattr(baseline, name):,} {name}" for name in ("new", "known", "fixed", "tolerated")]
    return [f"Against the baseline {baseline.name}: {', '.join(counts)}.", *map(_noise_line, baseline.noise)]


def _noise_line(noise: NoiseResult) -> str:
    p = f"p = {noise.p_value:.3g}" if noise.p_value > 1e-300 else "p < 1e-300"
    before = counted(noise.baseline_trials, "baseline trial")
    return (
        f"Noisy {noise.entry}: in {noise.baseline_hits:,} of {before}, "
        f"now in {noise.candidate_hits:,} of {noise.candidate_trials:,} ({p}). {noise.explanation}"
    )


def points_at(finding: Finding, path: str) -> bool:
    """Whether a step's argument is the finding's own, lies inside it, or is the string that holds it."""
    shorter, longer = sorted((finding.argument or "", path), key=len)
    return bool(shorter) and longer.startswith(shorter) and longer[len(shorter) :][:1] in ("", ".", "[")
