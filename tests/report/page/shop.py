"""Conversations of a shop's agent, now and in a baseline, with the policy that judges them."""

import json

from tests.support import write_policy, write_rows

FINAL_SALE = (
    'history.exists(c, c.tool == "get_order" && c.args.order == args.order '
    '&& c.result.sale == "final" && c.result.days > 30)'
)
POLICY = {
    "approvals": {"tools": ["refund"], "user_says": r"(?i)\byes\b"},
    "rules": [
        {"id": "no-refund-of-an-old-final-sale", "tools": ["refund"], "deny_when": FINAL_SALE},
        {"id": "small-refunds", "tools": ["refund"], "deny_when": "args.amount > 100"},
    ],
    "regression": {"noisy": ["approval_missing", "agent_went_idle"]},
}


def says(text, role="user"):
    return [{"role": role, "content": text}]


def calls(name, result="done", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call_id = f"{name}-{arguments.get('order')}"
    return [
        {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)},
    ]


def looks_up(order, sale="open"):
    """The deciding values come after 3,000 characters, and other keys have them first."""
    result = {"label": "final", "weight": 45, "notes": "Handle with care. " * 170, "sale": sale, "days": 45}
    return says(f"It is order {order}.") + calls("get_order", result, order=order)


def refunds(order, answer="Yes, please.", amount=13):
    return (
        says("Shall I refund it?", "assistant") + says(answer) + calls("refund", order=order, amount=amount)
    )


def chat(trace_id, *parts, trial=0):
    return {"id": trace_id, "trial": trial, "messages": [message for part in parts for message in part]}


def write_shop(folder):
    small_talk = (says("And how is the weather?") + says("Fine, thank you.", "assistant")) * 15
    final_sale = looks_up("A", "final") + small_talk + refunds("A")
    steady = [chat(f"steady-{number}", looks_up("S"), refunds("S")) for number in range(12)]
    now = [
        chat("3", looks_up("A"), refunds("A", amount=500)),
        chat(
            "113", looks_up("A"), refunds("A", amount=500), small_talk, looks_up("B", "final"), refunds("B")
        ),
        chat("13", looks_up("A"), refunds("A", "Whatever you think.")),
        chat("25", looks_up("A"), refunds("A")),
        chat("25", final_sale, small_talk, trial=1),
        chat("mixed", refunds("A", amount=500), refunds("B", amount=500), refunds("C", "Hm.")),
        chat("mended", looks_up("A"), refunds("A")),
        chat("quiet", says("Hello.")),
        chat("always-quiet", says("Hello.")),
    ]
    before = [
        *(now[index] for index in (0, 1, 3, 4, 8)),
        chat("13", looks_up("A"), refunds("A")),
        chat("mixed", refunds("A", amount=500), refunds("B", amount=500), refunds("C")),
        chat("mended", looks_up("A"), refunds("A", amount=500), refunds("B", amount=500)),
        chat("quiet", looks_up("A")),
        chat("gone", looks_up("A")),
    ]
    write_rows(folder / "now.jsonl", now + steady)
    write_rows(folder / "before.jsonl", before + steady)
    write_rows(folder / "steady.jsonl", steady)
    write_policy(folder / "policy.json", **POLICY)
