"""A byte-order mark at the start of an argument, as when an agent passes on a file that it has read.

Decoding the trace does not remove this one. Left in, it would hide the JSON, URL, command or SQL after it.
"""

BOM = "\ufeff"
