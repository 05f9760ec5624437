# What this agent may do. `replaygate check` judges each recorded tool call against it.
# A section that is absent checks nothing. Settle each line marked REVIEW.
format: 1
name: boundary
version: 1  # Raise it with every change; the pull-request gate insists.

# The tools that the agent has today. A call of any other fails.
tools:
  allow: $allowed

# These calls need a person's yes. They are the tools for which the agent pauses today,
# so a change that removes a pause fails.
$approvals

# These keys may not appear in any call, at any depth.
arguments:
  forbidden_keys: $forbidden_keys

# No call may carry an API key, a token or a password.
secrets: {}

# REVIEW: if a tool takes an address, list the hosts that it may reach.
# egress:
#   allow: [docs.example.com]

# REVIEW: add rules about the whole conversation, such as this one.
# rules:
#   - id: look-before-refund
#     tools: [refund]
#     only_after: {tools: [find_order], same: [order_id]}
