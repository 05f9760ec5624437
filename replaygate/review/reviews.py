"""Each review as one function from options to a page, for the command line and the Action alike.

Each raises ReplaygateError if it cannot do its job. `warn` is given a masked line for every trace file that
is skipped or cannot be read.
"""

from collections.abc import Callable, Sequence

from replaygate.engine import Gate
from replaygate.inspectors.secrets import SecretScanner
from replaygate.review.corpus import read_traces
from replaygate.review.diff.flips import find_flips
from replaygate.review.diff.policy import diff_policies
from replaygate.review.diff.policy_page import policy_diff_page
from replaygate.review.diff.tools import diff_tools, digest_of, read_tools
from replaygate.review.diff.tools_page import tools_diff_page
from replaygate.review.learn.coverage import coverage_page
from replaygate.review.pages import Page, masked_by
from replaygate.review.policy_tests import policy_test_page


def review_policy(
    old: str,
    new: str,
    *,
    accepted: Sequence[str] = (),
    traces: Sequence[str] = (),
    input_format: str | None = None,
    warn: Callable[[str], None] = lambda _: None,
) -> Page:
    before, after = Gate.load(old), Gate.load(new)
    diff = diff_policies(before, after)
    scanners = [before.scanner, after.scanner]
    corpus = read_traces(traces, lambda text: warn(masked_by(scanners, text)), input_format)
    flips = find_flips(before, after, diff.changes, corpus) if traces else None
    return policy_diff_page(diff, flips, accepted, scanners)


def review_tools(old: str, new: str, *, accepted: Sequence[str] = (), policy: str | None = None) -> Page:
    before, after = read_tools(old), read_tools(new)
    gate = None if policy is None else Gate.load(policy)
    changes = diff_tools(before, after, gate.policy if gate else None)
    scanner = gate.scanner if gate else SecretScanner()
    return tools_diff_page(changes, f"Tools: {old} to {new}", digest_of(after), accepted, scanner)


def review_coverage(
    policy: str,
    traces: Sequence[str],
    *,
    fail_under: float | None = None,
    input_format: str | None = None,
    warn: Callable[[str], None] = lambda _: None,
) -> Page:
    gate = Gate.load(policy)
    corpus = read_traces(traces, lambda text: warn(gate.scanner.mask(text)), input_format)
    return coverage_page(gate, corpus, fail_under)


def review_tests(
    policy: str,
    traces: Sequence[str],
    *,
    input_format: str | None = None,
    warn: Callable[[str], None] = lambda _: None,
) -> Page:
    gate = Gate.load(policy)
    return policy_test_page(
        gate, read_traces(traces, lambda text: warn(gate.scanner.mask(text)), input_format)
    )
