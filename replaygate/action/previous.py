"""What the base commit gated, even where a pull request has moved the files and rewritten the workflow."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from replaygate.action.git import git, stored_path
from replaygate.action.inputs import NONE, Inputs

_WORKFLOWS = ".github/workflows"


class Previous:
    """Each attribute is a location that the commands accept, or None where the base commit has none."""

    def __init__(self, commit: str, now: Inputs) -> None:
        self.commit = commit
        then = self._predecessor(now) or now
        self.policy = self._find(then.policy, now.policy)
        self.tools = self._find(then.tools, now.tools)
        if now.baseline:
            self.baseline = None if now.baseline == NONE else self._find(now.baseline, then.baseline)
        else:
            self.baseline = self._find(then.traces, now.traces)

    def _predecessor(self, now: Inputs) -> Inputs | None:
        """This step as the base commit's workflows have it: unchanged, or else one that is gone from them."""
        kept = {(gate.policy, gate.traces) for gate in _gates_at("HEAD")} - {(now.policy, now.traces)}
        return max(
            (gate for gate in _gates_at(self.commit) if (gate.policy, gate.traces) not in kept),
            key=lambda gate: (gate.policy == now.policy, gate.traces == now.traces, gate.tools == now.tools),
            default=None,
        )

    def _find(self, *paths: str) -> str | None:
        for path in (path for path in paths if path not in ("", NONE) and "${{" not in path):
            if path.startswith("builtin:"):
                return path
            if found := stored_path(self.commit, path) or stored_path(self.commit, self._old_name(path)):
                return f"git:{self.commit}:{found}"
        return None

    def _old_name(self, path: str) -> str | None:
        """For a step whose inputs are expressions, git's guess at what a file or folder was called."""
        for old, new in self._renames:
            rest = new.removeprefix(path)
            if (new == path or new.startswith(f"{path}/")) and old.endswith(rest):
                return old.removesuffix(rest)
        return None

    @cached_property
    def _renames(self) -> list[tuple[str, str]]:
        options = ["-z", "-r", "--name-status", "--find-renames=30%", "--diff-filter=R"]
        fields = git("diff-tree", *options, self.commit, "HEAD").split("\0")
        return list(zip(fields[1::3], fields[2::3], strict=True))


def _gates_at(commit: str) -> Iterator[Inputs]:
    for path in git("ls-tree", "-z", "--name-only", commit, "--", f"{_WORKFLOWS}/").split("\0"):
        if path.endswith((".yml", ".yaml")):
            for step in _steps(git("cat-file", "blob", f"{commit}:{path}")):
                if _is_this_action(str(step.get("uses"))):
                    yield Inputs.read(_mapping(step.get("with")))


def _steps(workflow: str) -> list[dict[str, Any]]:
    try:
        jobs = _mapping(_mapping(yaml.load(workflow, yaml.BaseLoader)).get("jobs"))
    except yaml.YAMLError:
        # GitHub cannot run it either, so it gates nothing.
        return []
    return [_mapping(step) for job in jobs.values() for step in _mapping(job).get("steps", ())]


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _is_this_action(uses: str) -> bool:
    name, folder = uses.partition("@")[0], Path(os.environ["GITHUB_ACTION_PATH"]).resolve()
    if "replaygate" in name.lower().split("/"):
        return True
    # The runner keeps OWNER/NAME@REF in a folder that ends with OWNER/NAME/REF.
    return Path(name).resolve() == folder or f"/_actions/{name}/" in folder.as_posix()
