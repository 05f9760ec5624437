"""A stack as it is at a git ref, in a temporary copy. The user's files and git's index stay as they are.

with checkout_at("main", stack.file) as checkout:
    async with open_agent(checkout.runnable(checkout.read_stack()), options) as agent: ...
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from replaygate.errors import InputError, PolicyError, ReplaygateError
from replaygate.files import named_failure
from replaygate.git import run_git
from replaygate.locations import Location
from replaygate.record import copied_python
from replaygate.record.access import require_reviewed_commit
from replaygate.stack.loading import Stack, read_stack

MAX_COPIED = 64 << 20
"""An ignored file or folder that is larger is linked, and not copied."""

_LINK, _SUBMODULE = "120000", "160000"
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


@contextmanager
def checkout_at(ref: str, stack_file: str) -> Iterator["Checkout"]:
    with TemporaryDirectory(prefix="replaygate-", ignore_cleanup_errors=True) as scratch:
        yield Checkout(ref, stack_file, Path(scratch).resolve())


class Checkout:
    """Files are copied as they are needed: a model's stack takes three, whatever the project's size."""

    def __init__(self, ref: str, stack_file: str, scratch: Path) -> None:
        if not ref or ref.startswith("-"):
            raise ReplaygateError(f"`{ref}` is no git ref; name a branch, a tag or a commit")
        self.ref, self._stack_file = ref, stack_file
        folder = Path(stack_file).parent.resolve()
        ask = Location(stack_file, ref).git
        self.original = Path(
            os.fsdecode(ask("-C", str(folder), "rev-parse", "--show-toplevel")[:-1])
        ).resolve()
        self.commit = ask("-C", str(folder), "rev-parse", "--verify", f"{ref}^{{commit}}").decode().strip()
        self.root = scratch / "copy" / self.original.name
        self._folder = self.root / folder.relative_to(self.original)
        self._folder.mkdir(parents=True)
        self._index = {"GIT_INDEX_FILE": str(scratch / "index")}
        self._is_whole = False
        self._git("read-tree", self.commit, environment=self._index)
        entries = (
            each.split("\t", 1) for each in self._listed("ls-files", "--stage", environment=self._index)
        )
        self._modes = {name: details.split()[0] for details, name in entries}
        # With the links in place, a path in the copy resolves as it did at the ref.
        links = [name for name, mode in self._modes.items() if mode == _LINK]
        self._check_out(links)
        for name in links:
            self._retarget(name)

    def read_stack(self) -> Stack:
        """The stack's settings, prompt and tools. It keeps the real file's name, by which it gets a key."""
        if not os.path.isfile(self.locate(self._stack_file)):
            raise InputError(
                self._stack_file, None, f"is not in {self.ref}, so there is no stack to compare with"
            )
        try:
            return read_stack(self._stack_file, self.locate)
        except (InputError, PolicyError) as error:
            raise ReplaygateError(self.as_named(str(error))) from None

    def runnable(self, stack: Stack) -> Stack:
        """The user's own agent then runs in the whole copy, with the libraries that are installed now."""
        if stack.settings.url is not None:
            return stack
        require_reviewed_commit(stack, self.commit)
        self._copy_the_rest()
        search_path = [os.path.dirname(copied_python.__file__), os.environ.get("PYTHONPATH")]
        environment = {
            "PWD": str(self._folder),
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            "PYTHONDONTWRITEBYTECODE": "1",
            "REPLAYGATE_ORIGINAL": str(self.original),
            "REPLAYGATE_COPY": str(self.root),
            # `uv run` would install the copy into the user's environment.
            "UV_NO_SYNC": "1",
        }
        return replace(stack, copied_folder=str(self._folder), environment=environment)

    def locate(self, path: str) -> str:
        """Where a file of the project is at the ref. One that git never tracks is only in its own place."""
        if (name := self.name_of(path)) is None:
            return path
        real = Path(os.path.realpath(self.root / name))
        if not real.is_relative_to(self.root):
            return str(real)
        name = real.relative_to(self.root).as_posix()
        if name not in self._modes:
            in_submodule = any(self._modes.get(each.as_posix()) == _SUBMODULE for each in Path(name).parents)
            ignored = (
                "-C",
                str(self.original),
                "--no-literal-pathspecs",
                "check-ignore",
                "--quiet",
                "--",
                name,
            )
            if in_submodule or run_git(*ignored).status == 0:
                return str(self.original / name)
        elif not real.exists():
            self._check_out([name])
        return str(real)

    def name_of(self, path: str) -> str | None:
        """The path from the project's root, or None for a path outside it."""
        plain = Path(os.path.abspath(path))
        # The project itself may be reached through a link. Links inside it may have changed since the ref.
        top = next(
            (each for each in reversed(plain.parents) if each.resolve().is_relative_to(self.original)), None
        )
        if top is None:
            return None
        return (top.resolve() / plain.relative_to(top)).relative_to(self.original).as_posix()

    def as_named(self, text: str) -> str:
        """Names the copy's files as the user knows them."""
        return text.replace(f"{self.root}{os.sep}", f"git:{self.ref}:")

    def changed_files(self) -> list[str]:
        """From the project's root: what differs from the ref, committed or not, unless git ignores it."""
        diff = ("diff-index", "--name-only", "--no-renames", "--ignore-submodules", self.commit, "--")
        names = {*self._listed(*diff), *self._listed("ls-files", "--others", "--exclude-standard")}
        return sorted(name for name in names if not self._is_installed(name) and not name.endswith("/"))

    def original_bytes(self, name: str) -> bytes | None:
        """A file's content at the ref, or a link's target. None if it is not there."""
        if self._modes.get(name) in (None, _SUBMODULE):
            return None
        return self._git("cat-file", "--filters", f"{self.commit}:{name}")

    def was_link(self, name: str) -> bool:
        return self._modes.get(name) == _LINK

    def write(self, name: str, data: bytes | None, *, is_link: bool = False) -> None:
        """Replaces a file of the copy, or with None removes it. It never writes through a link."""
        path = self.root / name
        if not path.parent.resolve().is_relative_to(self.root):
            return
        with named_failure(path):
            # Cached bytecode misses an edit that keeps the size and the second.
            shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
            if path.is_dir() and not path.is_symlink():
                if data is None:
                    return
                shutil.rmtree(path)
            with suppress(FileNotFoundError, NotADirectoryError):
                path.unlink()
            if data is None:
                # An empty folder would still import, as a namespace package.
                with suppress(OSError):
                    os.removedirs(path.parent)
                self._folder.mkdir(parents=True, exist_ok=True)
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            if is_link:
                path.symlink_to(os.fsdecode(data))
                self._retarget(name)
                return
            path.write_bytes(data)
            if self._modes.get(name, "").endswith("755") or os.access(self.original / name, os.X_OK):
                path.chmod(0o755)

    def bring(self, names: Iterable[str]) -> None:
        """Adds files and folders as they are now, unless the ref has them."""
        for name in sorted(names):
            source, target = self.original / name, self.root / name
            is_inside = target.parent.resolve().is_relative_to(self.root)
            is_new = self._modes.get(name, _SUBMODULE) == _SUBMODULE and not os.path.lexists(target)
            if is_inside and source.exists() and is_new and source.name != "__pycache__":
                with named_failure(target):
                    _bring(source, target, as_link=self._is_installed(name) or _is_large(source))

    def _copy_the_rest(self) -> None:
        if self._is_whole:
            return
        self._is_whole = True
        self._check_out([name for name, mode in self._modes.items() if mode not in (_LINK, _SUBMODULE)])
        others = ("ls-files", "--others", "--exclude-standard", "--directory")
        unversioned = [
            *self._listed(*others, "--ignored"),
            *filter(self._is_installed, self._listed(*others)),
        ]
        submodules = [name for name, mode in self._modes.items() if mode == _SUBMODULE]
        self.bring({*unversioned, *submodules})

    def _is_installed(self, name: str) -> bool:
        path = Path(name)
        folders = (self.original / each for each in (path, *path.parents[:-1]))
        return not {"node_modules", "__pycache__"}.isdisjoint(path.parts) or any(
            os.path.exists(folder / marker) for folder in folders for marker in _ENVIRONMENT_MARKERS
        )

    def _retarget(self, name: str) -> None:
        """A link into the project must lead into the copy, and a link out of it must still lead there."""
        if (link := self.root / name).is_symlink():
            target = os.path.normpath((self.original / name).parent / os.readlink(link))
            inner = self.name_of(target)
            link.unlink()
            link.symlink_to(target if inner is None else self.root / inner)

    def _check_out(self, names: list[str]) -> None:
        if names:
            words = ("checkout-index", "--force", f"--prefix={self.root}/", "-z", "--stdin")
            self._git(*words, environment=self._index, given=b"\0".join(map(os.fsencode, names)))

    def _listed(self, command: str, *words: str, environment: dict[str, str] | None = None) -> list[str]:
        output = self._git(command, "-z", *words, environment=environment)
        return [os.fsdecode(name) for name in output.split(b"\0") if name]

    def _git(self, *words: str, environment: dict[str, str] | None = None, given: bytes = b"") -> bytes:
        # A split index would leave its shared half in the user's repository.
        settings = (
            "-C",
            str(self.original),
            "-c",
            "core.splitIndex=false",
            "-c",
            "core.sparseCheckout=false",
        )
        status, output, complaint = run_git(*settings, *words, environment=environment, given=given)
        if status:
            raise ReplaygateError(f"{self.ref} cannot be copied; git says: {complaint}")
        return output


def _bring(source: Path, target: Path, *, as_link: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if as_link:
        target.symlink_to(source, source.is_dir())
    elif source.is_dir():
        # What cannot be copied, such as a socket, is left out.
        with suppress(shutil.Error):
            shutil.copytree(
                source, target, symlinks=True, ignore=shutil.ignore_patterns("__pycache__", ".git")
            )
    elif source.is_file():
        shutil.copy2(source, target)


def _is_large(path: Path) -> bool:
    size = 0
    for each in path.rglob("*") if path.is_dir() else [path]:
        # Even an empty file takes a block, and time to copy.
        size += max(each.lstat().st_size, 4096)
        if size > MAX_COPIED:
            return True
    return False
