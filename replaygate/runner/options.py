"""What the user asked for. A shard stores these fields, so that `merge` can finish the run."""

from collections.abc import Sequence

from msgspec import Struct

DEFAULT_TRACES = "fixtures/boundary.jsonl"
DEFAULT_POLICY = "policies/boundary.yaml"


class RunOptions(Struct, frozen=True):
    paths: Sequence[str]
    policy: str
    trace_ids: Sequence[str] = ()
    """Only the traces with these ids, if there are any."""
    baseline: str | None = None
    stack: str | None = None
    no_stack: bool = False
    input_format: str | None = None
    jobs: int | None = None
    scheduler: str | None = None

    def selects(self, trace_id: str) -> bool:
        return not self.trace_ids or trace_id in self.trace_ids
