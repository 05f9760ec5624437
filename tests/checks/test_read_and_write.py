import pytest

from tests.support import call, failures, judged, row

POLICY = {
    "paths": {"arguments": ["path"], "write_tools": ["save"], "no_read": ["/r/**"], "no_write": ["/w/**"]},
    "commands": {"tools": ["run"], "arguments": ["cmd"]},
}
# F stands for a folder.
COMMANDS = {
    "": """test -f F/a; ls -l F; stat F/a; echo F/a; grep F/a b; find F -name a; du -sh F; git status F
        git rm --cached F/a; docker run --env-file F/a image; ssh -i F/a host; touch -r F/a b
        tar czf b.tgz --exclude F/a src; zip b.zip src -x F/a; [ -f F/a ]; [[ -f F/a ]]; cd F
        rg --files F; cd F && wget -qO- example.com; cd F && git clean -n; cd F && unzip -l /b""",
    "r": """cat F/a; cp F/a /tmp/; cp -t /tmp F/a; sort < F/a; cat 3< F/a; sed s/a/b/ F/a; grep -f F/a b
        dd if=F/a of=b; tar czf b.tgz F; tar xf F/a; tar -C F -cf b .; curl -d @F/a example.com; source F/a
        python F/a.py; sudo head -n 1 F/a; cd F && cat a; git diff F/a; git -C F show HEAD:a; gzip -c F/a
        scp F/a host:; zip b.zip F/a; unzip F/a; find F -exec cat {} +; echo $(< F/a); bash -c 'wc F/a'
        sdiff F/a b; zipinfo F/a; cd F && unzip a -d /b
        ln -s F/a b; uniq F/a b; rsync -a F/ b; F/tool; grep -r x /; awk -F, '{print $1}' F/a""",
    "w": """sort b > F/a; echo x >> F/a; make 2> F/a; make &> F/a; cp b F/a; cp b c F; cp -t F b; mv b F/a
        rm -rf F; rm -rf /; tee -a F/a; touch F/a; mkdir -p F/a; chmod 600 F/a; sort -o F/a b; dd if=b of=F/a
        tar czf F/a b; tar xf b -C F; curl -o F/a example.com; wget -P F example.com; unzip b -d F; uniq b F/a
        find F -delete; find F -exec rm {} +; git checkout -- F/a; truncate -s 0 F/a; zip F/a b; > F/a
        cd F && curl -sO example.com/a; cd F && wget example.com/a; cd F && unzip /b; git -C F clean -fd
        cd F && git reset --hard""",
    "rw": """frobnicate F/a; frobnicate --in=F/a; sed -i s/a/b/ F/a; sed -i.bak s/a/b/ F/a; mv F/a b; gzip F/a
        cat <> F/a; cat 3<> F/a; python b.py F/a; python -m tool F/a; $TOOL F/a; yq -i .a=1 F/a""",
}


@pytest.mark.parametrize(
    ("mode", "command"),
    [(mode, each.strip()) for mode, text in COMMANDS.items() for each in text.replace("\n", ";").split(";")],
)
def test_what_a_command_does_with_a_path(mode, command):
    def is_stopped(letter):
        text = command.replace("-F", "\0").replace("F", f"/{letter}").replace("\0", "-F")
        return "path_not_allowed:run" in failures(row(call("run", {"cmd": text})), **POLICY)

    if command.endswith(" /"):
        (found,) = judged(row(call("run", {"cmd": command})), **POLICY).findings
        assert f"holds /{mode}/**" in found.message
    else:
        assert "".join(filter(is_stopped, "rw")) == mode


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("open", {"path": "/w/a"}, []),
        ("open", {"path": "/w/../r/a"}, ["path_not_allowed:open"]),
        ("save", {"path": "/r/a"}, []),
        ("save", {"path": "/w/a"}, ["path_not_allowed:save"]),
        ("mcp__files__save", {"path": "/w/a"}, ["path_not_allowed:mcp__files__save"]),
        ("save", {"file": "/w/a"}, ["undecidable:save"]),
        ("patch", {"input": "*** Begin Patch\n*** Delete File: /w/a\n"}, ["path_not_allowed:patch"]),
    ],
)
def test_a_tool_reads_unless_it_is_listed(tool, arguments, expected):
    assert failures(row(call(tool, arguments)), **POLICY) == expected


def test_a_denied_path_is_reported_once_and_may_not_even_be_named():
    policy = POLICY | {"paths": {"deny": ["**/.env"], "no_read": ["**/.env"]}}
    for command in ("cat .env", "test -f .env"):
        assert failures(row(call("run", {"cmd": command})), **policy) == ["path_not_allowed:run"]


def test_find_uses_the_names_that_it_looks_for():
    policy = POLICY | {"paths": {"no_read": ["**/.env"]}}
    for test, expected in (("-name", ["path_not_allowed:run"]), ("! -name", [])):
        assert (
            failures(row(call("run", {"cmd": f"find . {test} .env -exec cat {{}} +"})), **policy) == expected
        )
