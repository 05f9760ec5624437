"""The worker that runs a user's agent for `provider: agent`, with a module for each framework.

It runs in the user's interpreter, which need not have replaygate. So it imports only the standard library,
the frameworks, and its own modules, by relative imports. The frameworks' versions are the user's choice, so
each private name goes through `patching`, which refuses to run when the name is gone.
"""
