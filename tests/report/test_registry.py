from importlib import import_module
from pkgutil import iter_modules

from replaygate.report import formats
from replaygate.report.base import Reporter
from replaygate.report.formats.timeline import TimelineReporter
from replaygate.report.registry import FORMATS, reporter_class


def test_every_reporter_but_that_of_explain_is_registered_under_its_module_name():
    written = {
        module.name: value
        for module in iter_modules(formats.__path__)
        for value in vars(import_module(f"{formats.__name__}.{module.name}")).values()
        if isinstance(value, type)
        and issubclass(value, Reporter)
        and value.__module__.endswith(f".{module.name}")
    }
    others = {"timeline": TimelineReporter, "causes": reporter_class("text", group_by="rule")}
    assert written == {name: reporter_class(name) for name in FORMATS} | others


def test_every_reporter_defines_add_and_finish():
    for reporter in map(reporter_class, FORMATS):
        assert reporter.add is not Reporter.add, reporter
        assert reporter.finish is not Reporter.finish, reporter
