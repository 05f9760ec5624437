"""The process in which a stack's `python: module:function` runs: a request on stdin, the answer on stdout."""

import asyncio
import inspect
import json
import os
import pkgutil
import sys
import traceback

from replaygate.traces import as_json


def main(name: str) -> None:
    # Whatever the agent prints goes to stderr, so that it does not mix with the answer.
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        sys.path.insert(0, os.getcwd())
        # Cached bytecode misses an edit that keeps the size and the second, and would record the old agent.
        sys.dont_write_bytecode = True
        try:
            answer = pkgutil.resolve_name(name)(json.load(sys.stdin))
            json.dump(as_json(asyncio.run(answer) if inspect.iscoroutine(answer) else answer), answers)
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            sys.exit(f"{type(error).__name__}: {error} ({os.path.basename(last.filename)}:{last.lineno})")


if __name__ == "__main__":
    main(sys.argv[1])
