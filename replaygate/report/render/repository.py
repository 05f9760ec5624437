"""Names files as a code host does: from the root of the repository."""

import os
from functools import lru_cache
from pathlib import Path

_NOT_ON_DISK = ("<stdin>", "git:", "builtin:")


class Repository:
    """The git repository around the working folder, else the Actions workspace, else that folder."""

    def __init__(self) -> None:
        here = Path.cwd()
        roots = (folder for folder in (here, *here.parents) if os.path.exists(folder / ".git"))
        self._root = Path(os.path.realpath(next(roots, os.environ.get("GITHUB_WORKSPACE") or here)))
        self.path = lru_cache(maxsize=256)(self._path)

    def _path(self, file: str) -> str | None:
        """None for what is not in the checkout. Links are resolved, as GitHub cannot show a line of one."""
        if file.startswith(_NOT_ON_DISK):
            return None
        real = Path(os.path.realpath(file))
        return real.relative_to(self._root).as_posix() if real.is_relative_to(self._root) else None
