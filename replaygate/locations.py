"""A file on disk, or at a git ref: `git:REF:PATH`."""

import os
import posixpath

from msgspec import Struct

from replaygate.errors import InputError, ReplaygateError


class Location(Struct, frozen=True):
    path: str
    """At a ref, as git reads it: from the repository's root, or from here when it starts with `./`."""
    ref: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Location":
        if not text.startswith("git:"):
            return cls(text)
        ref, _, path = text.removeprefix("git:").partition(":")
        if not ref or not path or ref.startswith("-"):
            raise ReplaygateError(f"{text}: write git:REF:PATH, as in git:main:policies/boundary.yaml")
        return cls(path, ref)

    def __str__(self) -> str:
        return self.path if self.ref is None else f"git:{self.ref}:{self.path}"

    def sibling(self, relative: str) -> "Location":
        """The file that this one means by a relative path."""
        if self.ref is None or os.path.isabs(relative):
            return Location(os.path.normpath(os.path.join(os.path.dirname(self.path), relative)))
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), relative))
        return Location(f"./{path}" if self.path.startswith("./") else path, self.ref)

    def read_bytes(self, limit: int) -> bytes:
        if self.ref is not None:
            data = self.git("cat-file", "blob", f"{self.ref}:{self.path}")
        else:
            try:
                with open(self.path, "rb") as file:
                    data = file.read(limit + 1)
            except OSError as error:
                raise InputError(str(self), None, f"cannot be read: {error.strerror}") from error
        if len(data) > limit:
            raise InputError(str(self), None, f"is larger than the limit of {limit >> 20} MiB")
        return data

    def git(self, *words: str) -> bytes:
        """The output of a git command about this location. A failure says how to fix it."""
        from replaygate.git import run_git

        status, output, complaint = run_git(*words)
        if status == 0:
            return output
        status, shallow, outside = run_git("rev-parse", "--is-shallow-repository")
        if status != 0:
            cause = f"git says: {outside}"
        elif run_git("rev-parse", "--verify", "--quiet", f"{self.ref}^{{tree}}").status == 0:
            cause = f"{self.ref} has no such file (git says: {complaint})"
        else:
            clone = "this clone is shallow and" if shallow.strip() == b"true" else "this clone"
            cause = f"{clone} does not have {self.ref}. Fetch it with: {_fetch_command(self.ref or '')}"
        raise InputError(str(self), None, cause)


def _fetch_command(ref: str) -> str:
    import shlex

    if "~" in ref or "^" in ref:
        return "git fetch --unshallow"
    branch = ref.removeprefix("origin/")
    is_commit = len(ref) >= 40 and set(ref) <= set("0123456789abcdef")
    target = ref if is_commit else f"{branch}:refs/remotes/{ref}" if branch != ref else f"{ref}:{ref}"
    return shlex.join(["git", "fetch", "--depth=1", "origin", target])
