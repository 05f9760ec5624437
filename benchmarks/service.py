"""Throughput of `replaygate serve` on loopback, beside a bare Starlette route that parses the same bodies.

    python benchmarks/service.py [--rounds N] [--seconds N] [--log]

Needs wrk and the `serve` extra. Exits 1 if a request fails.
"""

import argparse
import json
import os
import re
import secrets
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

TARGET, TARGET_WITH_LOG = 0.7, 0.5
CONNECTIONS = 64
POLICY = {
    "format": 1,
    "name": "benchmark",
    "version": 1,
    "tools": {"allow": ["read_file", "fetch", "run", "send_mail"]},
    "approvals": {"tools": ["send_mail"]},
    "arguments": {"forbidden_keys": ["env"]},
    "secrets": {},
    "egress": {"allow": ["api.example.com"]},
    "paths": {"arguments": ["path"], "root": "/workspace", "deny": ["**/.env"]},
    "commands": {"tools": ["run"], "arguments": ["command"], "deny": ["rm -r"]},
}
# NUMBER changes with each request, so that no cache can answer for the checks.
WORKLOADS = {
    "allowed": [
        ("read_file", {"path": "src/module_NUMBER.py"}),
        ("fetch", {"url": "https://api.example.com/v1/orders/NUMBER", "method": "GET"}),
    ],
    "denied or held": [
        ("read_file", {"path": "../../etc/app_NUMBER.conf"}),
        ("send_mail", {"to": "desk@example.com", "subject": "Order NUMBER"}),
    ],
    "shell, each new": [
        ("run", {"command": "git log --oneline -n NUMBER | head"}),
        ("run", {"command": "cd build && rm -rf cache_NUMBER"}),
    ],
}
SCRIPT = """
local bodies, number = {%s}, 0
request = function()
  number = number + 1
  local body = bodies[number %% #bodies + 1]:gsub("NUMBER", number)
  return wrk.format("POST", nil, nil, body)
end
"""


async def _parse_only(request: Request) -> JSONResponse:
    return JSONResponse({"decision": "allow", "tool": (await request.json())["name"]})


bare = Starlette(routes=[Route("/v1/decide", _parse_only, methods=["POST"])])


@contextmanager
def listening(words: list[str], token: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", *words, "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | {"REPLAYGATE_TOKEN": token}) as server:
        try:
            while not _accepts(port):
                if server.poll() is not None:
                    sys.exit(f"{words[0]} did not start")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1/decide"
        finally:
            server.terminate()


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def load(url: str, script: Path, token: str, seconds: int) -> tuple[float, int]:
    """Requests a second, and how many failed."""
    words = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", str(script)]
    words += ["-H", f"Authorization: Bearer {token}", "-H", "Content-Type: application/json", url]
    report = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    faults = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", report))
    return float(report.split("Requests/sec:")[1].split()[0]), sum(map(int, re.findall(r"\d+", faults)))


def compare(name: str, urls: list[str], script: Path, token: str, options: argparse.Namespace) -> bool:
    target = TARGET_WITH_LOG if options.log else TARGET
    rates: dict[str, list[float]] = {url: [] for url in urls}
    failed = 0
    for number in range(options.rounds):
        for url in urls[:: -1 if number % 2 else 1]:
            rate, faults = load(url, script, token, options.seconds)
            rates[url].append(rate)
            failed += faults
    ours, theirs = rates.values()
    ratios = [own / other for own, other in zip(ours, theirs, strict=True)]
    print(
        f"{name}: {statistics.median(ours):,.0f} requests/s, bare {statistics.median(theirs):,.0f}, "
        f"ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}), {failed} failed"
        + ("" if statistics.median(ratios) >= target else f"; under the target of {target}")
    )
    return not failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--seconds", type=int, default=2, help="for each server in each round")
    parser.add_argument("--log", action="store_true", help="with the audit log on")
    options = parser.parse_args()
    if shutil.which("wrk") is None:
        sys.exit("wrk is not installed")
    token = secrets.token_hex(16)
    with tempfile.TemporaryDirectory() as folder:
        policy, script = Path(folder, "policy.json"), Path(folder, "bodies.lua")
        policy.write_text(json.dumps(POLICY))
        ours = ["replaygate", "serve", "--policy", str(policy)]
        ours += ["--log", os.path.join(folder, "audit.jsonl")] if options.log else []
        theirs = ["uvicorn", "service:bare", "--app-dir", str(Path(__file__).parent), "--log-level", "error"]
        theirs += ["--no-access-log", "--no-proxy-headers", "--no-server-header"]
        with listening(ours, token) as our_url, listening(theirs, token) as their_url:
            whole = []
            for name, calls in WORKLOADS.items():
                bodies = (json.dumps({"name": tool, "arguments": arguments}) for tool, arguments in calls)
                script.write_text(SCRIPT % ", ".join(f"[[{body}]]" for body in bodies))
                whole.append(compare(name, [our_url, their_url], script, token, options))
    return 0 if all(whole) else 1


if __name__ == "__main__":
    sys.exit(main())
