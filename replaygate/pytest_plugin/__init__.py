"""The pytest plugin. Every pytest run loads this module, so all the rest is imported only when used."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from replaygate.pytest_plugin.live import LiveCheck

WARNINGS = "replaygate warnings"

_SETTINGS = {
    "policy": "The policy: a file, git:REF:PATH or builtin:NAME. Default: policies/boundary.yaml.",
    "baseline": "The last known-good traces, or git:REF:PATH. Only regressions fail.",
    "stack": "Every trace must be a recording of this stack.",
}


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("replaygate")
    traces = "A file or folder of traces. Each trace becomes a test."
    group.addoption("--replaygate-traces", metavar="PATH", action="append", help=f"{traces} Repeatable.")
    parser.addini("replaygate_traces", traces, type="args")
    for name, meaning in _SETTINGS.items():
        group.addoption(f"--replaygate-{name}", metavar="PATH", help=meaning)
        parser.addini(f"replaygate_{name}", meaning)


def pytest_configure(config: "pytest.Config") -> None:
    config.addinivalue_line("markers", "replaygate: a recorded trace, judged against the policy")
    if config.getoption("replaygate_traces") or config.getini("replaygate_traces"):
        from replaygate.pytest_plugin.collection import TraceCollection

        config.pluginmanager.register(TraceCollection(config), "replaygate-traces")


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter") -> None:
    """Warnings travel as a report's section, since a filter could turn a Python warning into a failure."""
    passed = terminalreporter.stats.get("passed", ())
    sections = ((report, report.get_sections(f"Captured {WARNINGS} ")) for report in passed)
    if warned := [(report.nodeid, text) for report, found in sections for _, text in found]:
        terminalreporter.section(WARNINGS)
        for test, text in warned:
            terminalreporter.line(f"{test}\n{text}\n")


@pytest.fixture
def replaygate_check(request: "pytest.FixtureRequest") -> "LiveCheck":
    """replaygate_check(messages) fails the test if a live agent's conversation breaks the policy."""
    from replaygate.pytest_plugin.live import LiveCheck

    return LiveCheck(request.config, request.node)
