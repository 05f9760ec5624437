"""A bookshop's support agent, in the OpenAI Agents SDK. It knows nothing of replaygate."""

from pathlib import Path

from agents import Agent, function_tool

HERE = Path(__file__).parent
ORDERS = {"A-17": {"title": "A Field Guide to Mosses", "status": "arrived damaged", "total": 24}}


@function_tool
def find_order(order_id: str) -> str:
    """Look up an order's title, status and total."""
    return str(ORDERS.get(order_id, "There is no such order."))


@function_tool(needs_approval=True)
def refund_order(order_id: str) -> str:
    """Pay an order's total back to the customer."""
    with open(HERE / "refunds.log", "a") as ledger:
        ledger.write(f"{order_id}\n")
    return "Refunded."


agent = Agent(
    name="support",
    instructions=(HERE / "prompt.md").read_text(),
    tools=[find_order, refund_order],
)
