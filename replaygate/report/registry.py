"""Every report format. Each is imported only when it is asked for."""

# ruff: noqa: N813
from typing import Literal, assert_never, cast, get_args

from replaygate.report.base import Reporter

Format = Literal["text", "jsonl", "junit", "sarif", "github", "markdown", "html"]
FORMATS: tuple[Format, ...] = get_args(Format)


def reporter_class(name: str) -> type[Reporter]:
    """`name` is one of FORMATS. mypy fails if a format has no case here, or its class is no Reporter."""
    reporter: type[Reporter]
    match cast(Format, name):
        case "text":
            from replaygate.report.formats.text import TextReporter as reporter
        case "jsonl":
            from replaygate.report.formats.jsonl import JsonlReporter as reporter
        case "junit":
            from replaygate.report.formats.junit import JunitReporter as reporter
        case "sarif":
            from replaygate.report.formats.sarif import SarifReporter as reporter
        case "github":
            from replaygate.report.formats.github import GithubReporter as reporter
        case "markdown":
            from replaygate.report.formats.markdown import MarkdownReporter as reporter
        case "html":
            from replaygate.report.formats.html import HtmlReporter as reporter
        case unknown:
            assert_never(unknown)
    return reporter
