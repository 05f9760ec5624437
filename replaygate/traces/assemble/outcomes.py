"""Records what became of a call: it ran, waits, or was approved or refused."""

from replaygate.model.trace import Call, Json
from replaygate.traces.registry import REFUSALS


def ran(call: Call, result: Json, *, error: bool = False) -> None:
    """Records a result. It ends a wait without approving, and shows that a refusal was ignored."""
    call.result = "" if result is None else result
    call.error = call.error or error
    if result in REFUSALS:
        call.consent = "refused"
    elif call.consent == "waiting":
        call.consent = None
    elif call.consent == "refused":
        call.consent = "ran_after_refusal"


def decide(call: Call | None, approved: Json) -> None:
    """Records a person's answer. Only a literal true approves."""
    if call is not None and call.consent != "ran_after_refusal":
        call.consent = "approved" if approved is True else "refused"


def refuse(call: Call | None) -> None:
    """For a result that is the format's own record that the call never ran."""
    if call is not None:
        call.consent = "refused"


def wait(call: Call | None) -> None:
    if call is not None and call.consent is None and call.result is None:
        call.consent = "waiting"
