"""Turns recorded traces into tests: `FILE::ID` for each, and `replaygate::…` for what no file holds."""

import os
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from replaygate.model.verdict import Verdict
from replaygate.pytest_plugin import WARNINGS, settings, texts
from replaygate.pytest_plugin.recorded import RecordedRun
from replaygate.traces import Source, find_sources

_COLLECTION = pytest.StashKey["TraceCollection"]()


class GateTest(pytest.Item):
    def __init__(self, *, run: RecordedRun, **node: Any) -> None:
        super().__init__(**node)
        self.run = run
        self.add_marker("replaygate")


class TraceTest(GateTest):
    def __init__(self, *, verdict: Verdict, **rest: Any) -> None:
        super().__init__(**rest)
        self.verdict = verdict

    def runtest(self) -> None:
        self.add_report_section("call", WARNINGS, texts.warnings_text([self.verdict]))
        if not self.verdict.passed:
            pytest.fail(self.run.failure_text(self.verdict), pytrace=False)

    def reportinfo(self) -> tuple[Path, int | None, str]:
        return self.path, None if self.verdict.absent else self.verdict.line - 1, f"trace {self.name}"


class ErrorsTest(GateTest):
    """Exists when `replaygate check` would end with status 2."""

    def runtest(self) -> None:
        pytest.fail(self.run.errors, pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, "replaygate could not do its job"


def _tests(parent: pytest.Collector, run: RecordedRun, verdicts: Sequence[Verdict]) -> Iterator[TraceTest]:
    for name, verdict in zip(texts.names_of(verdicts), verdicts, strict=True):
        yield TraceTest.from_parent(parent, name=name, run=run, verdict=verdict)


class TraceFile(pytest.File):
    def collect(self) -> Iterator[TraceTest]:
        collection = self.config.stash[_COLLECTION]
        collection.was_reached = True
        run = collection.run
        if run.errors and not run.by_file and collection.is_by_node_id:
            # Pytest would say only that it found no such test.
            raise self.CollectError(run.errors)
        return _tests(self, run, run.by_file.get(collection.files[self.path], ()))


class RestOfRun(pytest.Collector):
    def collect(self) -> Iterator[GateTest]:
        collection = self.config.stash[_COLLECTION]
        run = collection.run
        if not collection.is_by_node_id:
            yield from _tests(self, run, run.absent)
        if run.errors:
            yield ErrorsTest.from_parent(self, name="run[errors]", run=run)


class TraceCollection:
    """The hooks, registered only when traces are configured."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        config.stash[_COLLECTION] = self
        self._summary: list[str] = []
        self.was_reached = False
        """Pytest's own search came upon a trace file."""

    @cached_property
    def run(self) -> RecordedRun:
        return RecordedRun(self._config)

    @cached_property
    def files(self) -> dict[Path, str]:
        """The name that verdicts give each file. What cannot be opened is among the run's errors."""
        sources = find_sources(settings.trace_paths(self._config), lambda _: None)
        return {Path(os.path.abspath(each.name)): each.name for each in sources if isinstance(each, Source)}

    @cached_property
    def is_by_node_id(self) -> bool:
        """Pytest was asked for particular traces, as `FILE::ID`, and for nothing else."""
        asked = (argument.partition("::") for argument in self._config.args)
        return all(name and Path(os.path.abspath(file)) in self.files for file, _, name in asked)

    @property
    def wants_every_file(self) -> bool:
        """The setting acts as `testpaths` does: when pytest starts in its root, and is given no path."""
        config = self._config
        if config.getoption("replaygate_traces") and not self.is_by_node_id:
            return True
        is_in_root = config.invocation_params.dir == config.rootpath
        return is_in_root and config.args_source != pytest.Config.ArgsSource.ARGS

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> TraceFile | None:
        return TraceFile.from_parent(parent, path=file_path) if file_path in self.files else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        """Adds what `testpaths` or `norecursedirs` kept from the search, before anything is deselected."""
        if self.wants_every_file:
            root = self._config.rootpath
            found = {item.path for item in items if isinstance(item, TraceTest)}
            for path in [path for path in self.files if path not in found]:
                nodeid = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
                items += session.genitems(TraceFile.from_parent(session, path=path, nodeid=nodeid))
        if self.wants_every_file or self.was_reached:
            rest = RestOfRun.from_parent(session, name="replaygate", nodeid="replaygate")
            items += session.genitems(rest)
        errors = [item for item in items if isinstance(item, ErrorsTest)]
        yield
        # As under `check --id`, one trace does not pass while a row that may be its duplicate cannot be read.
        if any(isinstance(item, TraceTest) for item in items):
            items += [item for item in errors if item not in items]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Under xdist only the workers judge, so the run's summary travels on a report."""
        report = yield
        if isinstance(item, GateTest) and call.when == "call" and not self._summary:
            self._summary = vars(report)["replaygate_summary"] = item.run.summary
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._summary = getattr(report, "replaygate_summary", self._summary)

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._summary:
            terminalreporter.section("replaygate, over the whole run")
            for line in self._summary:
                terminalreporter.line(line)
