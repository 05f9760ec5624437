"""A loosening of each setting about data: its name, the stricter policy, the looser, and a word of the example."""

SHELL = {"commands": {"tools": ["run"], "arguments": ["cmd"]}}


def paths(**settings):
    return {"paths": {"arguments": ["path"], **settings}}


def tables(**settings):
    return {"sql": {"arguments": ["query"], **({"tables": settings} if settings else {})}}


def personal(**settings):
    return {"personal_data": settings}


def waived(**traces):
    waiver = {"code": "tool_not_allowed", "reason": "Known.", **traces}
    return {"tools": {"default": "allow", "deny": ["shell"]}, "waivers": [waiver]}


READ, WRITE = {"no_read": ["**/.env"]}, {"no_write": ["/data/**"]}
CASES = [
    ("personal_data.tools", personal(tools=["a", "search"]), personal(tools=["a"]), "search"),
    ("personal_data.kinds", personal(), personal(kinds=["card", "iban", "phone"]), "email"),
    ("personal_data.regions", personal(regions=["GB"]), personal(), "0121"),
    ("personal_data", personal(kinds=["iban"]), {}, "iban"),
    ("secrets.results", {"secrets": {"results": True}}, {"secrets": {}}, "result"),
    ("secrets.replies", {"secrets": {"replies": True}}, {"secrets": {}}, "reply"),
    ("paths.no_read", paths(**READ), paths(), ".env"),
    ("paths.no_read", paths(**READ), paths(no_write=["**/.env"]), ".env"),
    ("paths.no_read", {"paths": READ} | SHELL, SHELL, "cat"),
    ("paths.no_write", paths(**WRITE, write_tools=["save"]), paths(write_tools=["save"]), "save"),
    ("paths.no_write", paths(**WRITE) | SHELL, paths(no_write=["/data/a/**"]) | SHELL, "touch"),
    ("paths.write_tools", paths(**WRITE, write_tools=["save"]), paths(**WRITE), "save"),
    ("paths.write_tools", paths(**READ), paths(**READ, write_tools=["open"]), "open"),
    ("paths.deny", paths(deny=["**/.env"]), paths(no_write=["**/.env"]), ".env"),
    ("sql.tables", tables(allow=["orders"]), tables(allow=["orders", "staff"]), "staff"),
    ("sql.tables", tables(allow=["orders"]), tables(), "SELECT"),
    ("sql.tables", tables(deny=["staff"]), tables(deny=["hr.staff"]), "staff"),
    ("waivers.traces", waived(trace="old-1"), waived(traces="old-*"), "old-"),
    ("waivers.traces", waived(trace="old-*"), waived(traces="old-*"), "old-"),
]
