"""What the plugin shows. It is made from verdicts, which are masked, and is as inert as any report."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from replaygate.errors import ReplaygateError
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.summary import Summary
from replaygate.model.verdict import Verdict
from replaygate.report.formats.text import TextReporter
from replaygate.report.render import wording
from replaygate.report.render.escaping import inert
from replaygate.text import first_few

_LONGEST_NAME = 150
_FAILURES_IN_HEADLINE = 5
# What `-k` cannot spell, and what has a meaning in a node id.
_NOT_IN_A_NAME = re.compile(r"(?:[^\w+./:-]|::+)+")


def names_of(verdicts: Iterable[Verdict]) -> Iterator[str]:
    """A distinct name for each test of one file. A trial reads as a parameter, so `::ID` selects them all."""
    taken: Counter[str] = Counter()
    for verdict in verdicts:
        name = f"line-{verdict.line}" if verdict.id_is_place else verdict.id
        name = _NOT_IN_A_NAME.sub("_", name[:_LONGEST_NAME]).strip(":") or "_"
        parameters = [f"trial{verdict.trial}"] if verdict.trial else []
        taken[key := f"{name}[{verdict.trial}]"] += 1
        parameters += [f"repeat{taken[key]}"] if taken[key] > 1 else []
        yield f"{name}[{'-'.join(parameters)}]" if parameters else name


def failure_text(verdict: Verdict) -> str:
    """The text report's entry, under a line that stands alone in pytest's short summary."""
    out = io.StringIO()
    TextReporter(out).add(verdict)
    headline = first_few(dict.fromkeys(verdict.failures), _FAILURES_IN_HEADLINE)
    return f"{inert(headline)}\n\n{out.getvalue().rstrip()}"


def warnings_text(verdicts: Iterable[Verdict]) -> str:
    """The text report's entries for those that pass with a warning. Empty if there is none."""
    out = io.StringIO()
    for verdict in verdicts:
        if verdict.passed and any(finding.status == "warning" for finding in verdict.findings):
            TextReporter(out).add(verdict)
    return out.getvalue().rstrip()


def stopped_text(error: Exception) -> str:
    """A crash is named and not quoted, as its text could hold a secret."""
    if not isinstance(error, ReplaygateError | OSError):
        return f"error: replaygate crashed with {type(error).__name__}, which is a bug; `check` says where"
    scanner = SecretScanner()
    messages = [scanner.mask(str(each)) for each in getattr(error, "mistakes", [error])]
    return errors_text(messages, len(messages))


def errors_text(messages: list[str], count: int) -> str:
    lines = [f"error: {message}" for message in messages]
    if more := count - len(messages):
        lines.append(f"`replaygate check` lists {wording.counted(more, 'more error')}.")
    return "\n".join(map(inert, lines))


def summary_lines(summary: Summary) -> list[str]:
    lines = wording.headline(summary), *wording.summary_details(summary), wording.policy_name(summary.policy)
    return [inert(line) for line in lines]
