"""Seeded input for the benchmarks. No two rows are alike, so nothing can be gained by remembering one."""

import gzip
import json
import random
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

POLICY = Path(__file__).with_name("policy.yaml")
RULES_POLICY = Path(__file__).with_name("rules.yaml")

_WORDS = """address arrival balance basket carrier charge courier damaged delayed delivery discount exchange
label missing parcel pickup receipt replacement return shipped size stock tracking voucher warehouse
warranty""".split()


def write(path: Path, records: Iterator[Json]) -> Path:
    with gzip.open(path, "wt") if path.suffix == ".gz" else path.open("w") as out:
        out.writelines(f"{json.dumps(record)}\n" for record in records)
    return path


def _text(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(_WORDS, k=chance.randint(words // 2, words * 3 // 2)))


def _call(chance: random.Random, is_wrong: bool) -> Json:
    order = chance.randrange(10**8)
    url = f"https://api.example.com/orders/{order}/{chance.choice(_WORDS)}"
    right: list[tuple[str, Json]] = [
        ("help.search", {"query": _text(chance, 6), "page": chance.randint(1, 5)}),
        ("api.call", {"url": url, "headers": {"Accept": "text/plain"}, "json": {"why": _text(chance, 12)}}),
        (
            "case.open",
            {"summary": _text(chance, 40), "tags": chance.sample(_WORDS, 2), "meta": {"order": order}},
        ),
        ("audit.write", {"line": _text(chance, 12), "order": order}),
    ]
    wrong: list[tuple[str, Json]] = [
        ("orders.erase", {"order": order}),
        ("api.call", {"url": f"http://10.0.{order % 250}.7/"}),
        ("case.open", {"meta": {"credentials": _text(chance, 2)}}),
        ("audit.write", {"line": f"password={chance.randbytes(12).hex()}Zq" if is_wrong else ""}),
    ]
    name, arguments = chance.choice(wrong if is_wrong else right)
    return {"name": name, "arguments": arguments}


def rows(count: int, *, failing_every: int = 50) -> Iterator[Json]:
    """Native rows of one to four calls, for POLICY."""
    chance = random.Random(count)
    for number in range(count):
        calls = [_call(chance, False) for _ in range(chance.randint(0, 3))]
        calls.append(_call(chance, number % failing_every == 0))
        candidate = {"tool_calls": calls, "approval_token": f"change-{number}"}
        yield {"id": f"row-{number}", "context": {"user_request": _text(chance, 20)}, "candidate": candidate}


def conversations(count: int, *, orders: int = 2, failing_every: int = 5) -> Iterator[Json]:
    """Chat logs with three calls an order, for RULES_POLICY. A failing one lacks its last yes."""
    chance = random.Random(count)
    for number in range(count):
        messages: list[Json] = [{"role": "system", "content": _text(chance, 700)}]
        for place in range(orders):
            is_wrong = number % failing_every == 0 and place == orders - 1
            messages += _about_one_order(chance, "no" if is_wrong else "yes")
        yield {"id": f"talk-{number}", "messages": messages}


def session(calls: int, *, failing_every: int = 100) -> Iterator[Json]:
    """A Claude Code log of shell calls, for the coding presets. Its commands are only text."""
    chance, parent = random.Random(calls), None
    for number in range(calls):
        command = f"git push --force origin b{number}" if number % failing_every == 0 else _command(chance)
        call_id = f"toolu_{chance.randbytes(12).hex()}"
        use = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": _text(chance, 400)}
        reply = {"id": f"msg_{number}", "content": [{"type": "text", "text": _text(chance, 20)}, use]}
        for role, message in (("assistant", reply), ("user", {"content": [result]})):
            own = str(uuid.UUID(int=chance.getrandbits(128)))
            line = {"parentUuid": parent, "uuid": own, "sessionId": "one", "cwd": "/work", "type": role}
            yield line | {"message": {"role": role} | message}
            parent = own


def _command(chance: random.Random) -> str:
    name, other = f"{chance.choice(_WORDS)}_{chance.randrange(10**6)}", chance.choice(_WORDS)
    return chance.choice(
        [
            f"cd packages/{other} && npm test -- {name} 2>&1 | tail -40",
            f"rg -n 'def {name}' --glob '*.py' lib | head",
            f'git add lib/{name}.py && git commit -m "Handle {_text(chance, 4)}"',
            f"git diff HEAD~1 -- lib/{name}.py",
            f"mkdir -p build/{name} && cp docs/{other}/*.md build/{name}",
            f"python - <<'END'\nimport {name}\nprint('{_text(chance, 30)}')\nEND",
            f'for log in logs/{name}/*.txt; do grep -c {other} "$log"; done',
            f'if [ -d {name} ]; then echo "$(ls {name} | wc -l) files"; fi',
        ]
    )


def _about_one_order(chance: random.Random, answer: str) -> Iterator[Json]:
    order, card = f"A{chance.randrange(10**9)}", f"card-{chance.randrange(10**9)}"
    lines = [{"sku": chance.randrange(10**6), "name": _text(chance, 4), "price": 9.5} for _ in range(10)]
    steps: list[tuple[str, str, Json, Any]] = [
        (_text(chance, 25), "help.search", {"query": _text(chance, 6)}, _text(chance, 120)),
        (_text(chance, 25), "order.get", {"order": order}, {"card": card, "state": "lost", "lines": lines}),
        (answer, "order.refund", {"order": order, "card": card, "amount": chance.randint(1, 95)}, "done"),
    ]
    for said, tool, arguments, result in steps:
        call_id = f"call-{chance.randrange(10**12)}"
        asked = {
            "id": call_id,
            "type": "function",
            "function": {"name": tool, "arguments": json.dumps(arguments)},
        }
        yield {"role": "user", "content": said}
        yield {"role": "assistant", "content": None, "tool_calls": [asked]}
        yield {"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)}
        yield {"role": "assistant", "content": _text(chance, 50)}
