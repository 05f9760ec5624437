"""What the PowerShell and cmd evaluators need of the reader that starts them."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from replaygate.inspectors.shell.scope import Scope
from replaygate.inspectors.shell.script import Script


class Host(Protocol):
    """`WindowsReader` describes each method."""

    script: Script
    depth: int
    downloads: int

    def run(self, argv: Sequence[str], scope: Scope, *, downloaded: bool) -> None: ...

    def run_native(self, argv: Sequence[str], scope: Scope, *, downloaded: bool) -> None: ...

    def run_twin(self, argv: Sequence[str], scope: Scope) -> None: ...

    def add_own(
        self, name: str, words: Sequence[str], scope: Scope, *, needs_allowing: bool = True
    ) -> None: ...

    def add_files(self, paths: Iterable[str], scope: Scope, mode: str, *, upcoming: bool = False) -> None: ...

    def cmdlet_named(self, name: str) -> tuple[str, str] | None: ...

    def count_work(self, words: Sequence[str]) -> None: ...

    def nested(self, text: str = "") -> AbstractContextManager[None]: ...
