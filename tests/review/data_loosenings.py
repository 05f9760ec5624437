"""Loosenings of the settings about data: the name, the stricter policy, the looser, a word of the example."""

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


def commands(**settings):
    return {"commands": SHELL["commands"] | settings}


def forbid(*match, **settings):
    return commands(forbid={"wipe": {"match": list(match), **settings}})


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
    ("paths.no_delete", paths(no_delete=["~/work"]) | SHELL, paths(no_delete=["~"]) | SHELL, "rm -r ~/work"),
    ("paths.optional_arguments", paths(**READ, optional_arguments=["src"]), paths(**READ), "src"),
    (
        "paths.optional_arguments",
        paths(**READ, optional_arguments=["*file"]),
        paths(**READ, optional_arguments=["file", "*_log_file"]),
        "my_file",
    ),
    (
        "paths.optional_arguments",
        paths(**READ, optional_arguments=["*file"]),
        paths(**READ, optional_arguments=["*file"], ignore_options=["--env-file"]),
        "env-file",
    ),
    ("paths.code_arguments", paths(**READ, code_arguments=["cell"]), paths(**READ), "cell"),
    ("paths.inline_code", paths(**READ, inline_code=True) | SHELL, paths(**READ) | SHELL, "python -c"),
    ("paths.ignore_tools", paths(**READ), paths(**READ, ignore_tools=["peek"]), "peek"),
    ("paths.ignore_commands", paths(**READ) | SHELL, paths(**READ, ignore_commands=["wc"]) | SHELL, "wc"),
    ("paths.ignore_options", paths(**READ) | SHELL, paths(**READ, ignore_options=["--in"]) | SHELL, "--in"),
    ("commands.forbid", forbid("shop db wipe|drop"), forbid("shop db wipe"), "shop db drop"),
    ("commands.forbid", forbid("shop wipe"), forbid("shop wipe --all"), "shop wipe"),
    ("commands.forbid", forbid("shop wipe"), forbid("shop wipe !--local"), "--local"),
    ("commands.forbid", forbid("shop wipe"), forbid("shop wipe", unless=["* --local"]), "wipe --local"),
    ("commands.forbid", forbid("db"), forbid("db", statements=["^drop"]), "db"),
    (
        "commands.forbid",
        forbid("db", statements=["^drop", "^zap"]),
        forbid("db", statements=["^drop"]),
        "zap",
    ),
    ("commands.forbid", forbid("shop wipe"), commands(), "shop wipe"),
    ("commands.download_and_run", commands(download_and_run="deny"), commands(), "setup.sh"),
    ("commands.input_flags", commands(), commands(input_flags=["typed"]), "typed"),
    ("commands.unknown_code", commands(), commands(unknown_code="local"), "$PROGRAM"),
    ("commands.input_tools", commands(deny=["rm"], input_tools=["keys"]), commands(deny=["rm"]), "keys"),
    ("commands.input_tools", commands(), commands(input_tools=["run"]), "$PROGRAM"),
    (
        "commands.folder_arguments",
        paths(deny=["/etc/shadow"]) | commands(folder_arguments=["cwd"]),
        paths(deny=["/etc/shadow"]) | commands(),
        "cwd",
    ),
    ("paths.deny", paths(deny=["**/.env"]), paths(no_write=["**/.env"]), ".env"),
    ("sql.tables", tables(allow=["orders"]), tables(allow=["orders", "staff"]), "staff"),
    ("sql.tables", tables(allow=["orders"]), tables(), "SELECT"),
    ("sql.tables", tables(deny=["staff"]), tables(deny=["hr.staff"]), "staff"),
    ("waivers.traces", waived(trace="old-1"), waived(traces="old-*"), "old-"),
    ("waivers.traces", waived(trace="old-*"), waived(traces="old-*"), "old-"),
]
