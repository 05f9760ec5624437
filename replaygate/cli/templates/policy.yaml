# What this agent may do. `replaygate check` judges each recorded tool call against it.
# A section that is absent checks nothing, and an unknown key is an error.
format: 1
name: boundary
version: 1  # Raise it with every change; the pull-request gate insists.

# To start from a preset:
# extends: ["builtin:web-agent"]  # or builtin:coding-agent-2

# A tool that is not listed is denied. `*` matches any run of characters.
tools:
  allow: [search.*, page.fetch, order.lookup, order.refund]
  deny: [shell.exec]

# These calls need a person's yes on record.
approvals:
  tools: [order.refund]

# These keys may not appear in any call, at any depth.
arguments:
  forbidden_keys: [env, credentials, private_key]

# No call may carry an API key, a token or a password.
secrets: {}

# The hosts that a call may reach. Private addresses are denied unless they are listed.
egress:
  allow: [docs.example.com]

# For an agent that reads files or runs commands:
# paths: {tools: [file.read], arguments: [path], root: /workspace, deny: ["**/.env"]}
# commands: {tools: [task.run], arguments: [cmd], deny: [rm, git push --force]}

# Rules look at the whole conversation.
rules:
  - id: look-before-refund
    tools: [order.refund]
    only_after: {tools: [order.lookup], same: [order_id]}
