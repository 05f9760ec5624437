"""What `init` and the Action say about traces that are no recordings."""

UNTIED = (
    "These traces are tied to no stack, so a change to your agent's code, prompt or model cannot fail this "
    "gate. To tie them, run `replaygate init --agent MODULE:ATTRIBUTE`, or `replaygate snapshot` for an "
    "agent in any language, and check what `replaygate replay` records."
)
