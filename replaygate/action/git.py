"""Asks git about the checkout, and fetches what a shallow one lacks."""

import base64
import os
import posixpath

from replaygate.errors import ReplaygateError
from replaygate.git import run_git

_LINK_MODE = "120000"
_MAX_LINKS = 8


def git(*words: str, environment: dict[str, str] | None = None) -> str:
    status, output, complaint = run_git(*words, environment=environment, needed_for="the Action")
    if status:
        raise ReplaygateError(f"git {words[0]} failed: {complaint or 'it found nothing'}")
    return output.decode(errors="surrogateescape").removesuffix("\n")


def commit_of(ref: str) -> str | None:
    try:
        return git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except ReplaygateError:
        return None


def parents_of_head() -> list[str]:
    """Read from the commit itself, as in a shallow clone the history claims that it has none."""
    header = git("cat-file", "commit", "HEAD").partition("\n\n")[0]
    return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]


def stored_path(commit: str, path: str | None) -> str | None:
    """Where the commit holds the file or folder, after any link to it."""
    for _ in range(_MAX_LINKS):
        if path is None or os.path.isabs(path) or path.split("/")[0] == "..":
            return None
        if not (entry := git("ls-tree", commit, "--", path)):
            return None
        if not entry.startswith(_LINK_MODE):
            return path
        target = git("cat-file", "blob", f"{commit}:{path}")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return None


def fetch(ref: str, token: str, *, history: bool = False) -> str:
    """The commit that `origin` has for the ref. A full clone stays full."""
    is_shallow = git("rev-parse", "--is-shallow-repository") == "true"
    depth = ["--unshallow" if history else "--depth=1"] if is_shallow else []
    # Only the wanted ref comes first in FETCH_HEAD; the second deepens this branch too.
    refs = [ref, git("rev-parse", "HEAD")] if history and is_shallow else [ref]
    options = ["--quiet", "--no-tags", "--no-recurse-submodules", *depth]
    git("fetch", *options, "--", "origin", *refs, environment=_authorization(token))
    return git("rev-parse", "FETCH_HEAD^{commit}")


def _authorization(token: str) -> dict[str, str]:
    """For one command and one server, so that the checkout need not keep its credentials."""
    environment = {"GIT_TERMINAL_PROMPT": "0"}
    if not token or not (server := os.environ.get("GITHUB_SERVER_URL")):
        return environment
    basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    # The empty value drops a header that the checkout did keep: GitHub refuses a request with two.
    for index, header in enumerate(("", f"Authorization: Basic {basic}"), count):
        environment[f"GIT_CONFIG_KEY_{index}"] = f"http.{server}/.extraheader"
        environment[f"GIT_CONFIG_VALUE_{index}"] = header
    return environment | {"GIT_CONFIG_COUNT": str(count + 2)}
