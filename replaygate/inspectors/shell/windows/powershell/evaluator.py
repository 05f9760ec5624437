"""Follows PowerShell code, and tells the reader what it would run. Every branch and script block counts."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from replaygate.inspectors.shell.scope import Input, Scope
from replaygate.inspectors.shell.script import UNKNOWN
from replaygate.inspectors.shell.windows.arguments import split_command_line
from replaygate.inspectors.shell.windows.host import Host
from replaygate.inspectors.shell.windows.paths import ENVIRONMENT, posix_path
from replaygate.inspectors.shell.windows.powershell import dotnet, tree
from replaygate.inspectors.shell.windows.powershell.binding import Argument, Bound, Cmdlet
from replaygate.inspectors.shell.windows.powershell.cmdlets import CMDLETS
from replaygate.inspectors.shell.windows.powershell.filters import narrowed, picked
from replaygate.inspectors.shell.windows.powershell.parser import parse
from replaygate.inspectors.shell.windows.powershell.values import ANY, NOTHING, Value, concatenated, gathered

# They cannot be set, so after `$home = "tmp"` fails, `$home` is still the profile.
_CONSTANTS = {"home": Value(["~"]), "true": Value(["True"]), "false": Value(["False"]), "null": NOTHING}
_INHERITED = {f"env:{name}": Value([text]) for name, text in ENVIRONMENT.items()} | {"pwd": Value(["."])}
_MODULE = re.compile(r"(?i)^microsoft\.powershell\.\w++\\")
_VERB_NOUN = re.compile(r"[A-Za-z]++-\w++")
# Windows PowerShell takes `curl` and `wget` for Invoke-WebRequest, and later versions for the programs.
_REQUEST_PARAMETER = re.compile(r"(?i)uri|outf\w*|inf\w*|useb\w*|method|headers|body|contenttype")
_WHERE = ("where-object", "where", "?")
_QUIET = ("Write-", "Format-T", "Format-L", "Out-Null", "Out-Host", "Out-String")


class PowerShell:
    def __init__(self, host: Host, scope: Scope) -> None:
        self._host, self._scope = host, scope
        self._variables = dict(_INHERITED)
        self._downloaded: set[str] = set()
        self._aliases: dict[str, str] = {}
        self._items = ["_", "psitem"]
        """The variables that hold each item in turn."""
        self._open_blocks = 0
        self._picked: list[str] = []
        """The names that the tests so far pick."""

    def read(self, text: str) -> None:
        with self._host.nested(text):
            statements, reason = parse(text, self._host.depth)
            self._host.script.unknown += [reason] if reason else []
            self._values(statements)

    def _values(self, nodes: Sequence[tree.Node]) -> list[Value]:
        with self._host.nested():
            return [self._value(node) for node in nodes]

    def _value(self, node: tree.Node, piped: Value | None = None) -> Value:
        value = self._evaluate(node, piped)
        self._host.count_work(value.items or [""])
        return value

    def _evaluate(self, node: tree.Node, piped: Value | None) -> Value:
        match node:
            case tree.Text(text):
                return Value([text])
            case tree.Variable(name):
                self._host.downloads += name in self._downloaded
                return _CONSTANTS.get(name) or self._variables.get(name, ANY)
            case tree.Joined(parts):
                return _sum(self._values(parts))
            case tree.Items(parts):
                return gathered(self._values(parts))
            case tree.Computed(parts, operators):
                self._picked += picked(operators, self._values(parts))
                return ANY
            case tree.Table(entries):
                pairs = map(self._values, entries)
                return Value(table={key.text.lower(): item for key, item in pairs})
            case tree.Member():
                return self._member(node)
            case tree.Invocation():
                return self._invoke(node, piped)
            case tree.Pipeline(elements):
                return self._pipeline(elements)
            case tree.TypeName() | tree.Parameter():
                return ANY
        return self._statement(node, piped)

    def _statement(self, node: tree.Node, piped: Value | None) -> Value:
        match node:
            case tree.Control():
                return self._control(node)
            case tree.Block():
                output = self._block(node)
                return replace(output, items=output.items or ANY.items, is_code=True)
            case tree.Redirected(source, files):
                paths = gathered(self._values(files)).paths
                self._host.add_files(paths, self._scope, "w", upcoming=True)
                return self._value(source, piped)
            case tree.Assignment(tree.Variable(name), operator, source):
                self._assign(name, lambda: self._values([source])[0], operator)
            case tree.Assignment(target, _, source):
                self._values([target, source])
            case tree.Loop(name, source, body):
                self._variables.pop(name, None)
                self._assign(name, lambda: replace(self._value(source), is_list=False))
                self._items.append(name)
                output = self._block(body)
                self._items.pop()
                return output
            case tree.Function(_, body):
                folder = self._scope.folder
                self._value(body)
                self._scope.folder = folder
        return NOTHING

    def _control(self, control: tree.Control) -> Value:
        """In a loop over a listing, an `if` does what `Where-Object` would."""
        start = len(self._picked)
        self._values(control.conditions)
        whole = {name: value for name in self._items if (value := self._variables.get(name))}
        self._variables.update({name: narrowed(value, self._picked[start:]) for name, value in whole.items()})
        output = gathered(map(self._block, control.bodies))
        self._variables.update(whole)
        return output

    def _block(self, block: tree.Block) -> Value:
        self._open_blocks += 1
        output = gathered(self._values(block.statements))
        self._open_blocks -= 1
        return output

    def _assign(self, name: str, evaluate: Callable[[], Value], operator: str = "=") -> None:
        downloads = self._host.downloads
        value, old = evaluate(), self._variables.get(name)
        if self._host.downloads > downloads:
            self._downloaded.add(name)
        if operator != "=":
            value = _sum([old or ANY, value]) if operator == "+=" else ANY
        elif self._open_blocks and old:  # The block may not run.
            value = replace(gathered([old, value]), is_list=value.is_list)
        self._variables[name] = replace(value, is_list=value.is_list or not value.items)

    def _pipeline(self, elements: list[tree.Node]) -> Value:
        inherited, item, downloads = self._scope.input, self._variables.get("_", ANY), self._host.downloads
        value = self._value(elements[0])
        for element in elements[1:]:
            text = "\n".join(value.items)
            is_downloaded = self._host.downloads > downloads or inherited.downloaded
            self._scope.input = Input(None if text == UNKNOWN else text, True, is_downloaded)
            self._variables.update(dict.fromkeys(("_", "psitem"), replace(value, is_list=False)))
            value = self._value(element, value)
        self._scope.input = inherited
        self._variables.update(dict.fromkeys(("_", "psitem"), item))
        return value

    def _member(self, node: tree.Member) -> Value:
        downloads = self._host.downloads
        target, *arguments = self._values([node.target, *(node.arguments or ())])
        if not isinstance(node.target, tree.TypeName):
            if node.arguments is not None:
                self._run_method(node.name, dotnet.twin(target, node.name, arguments))
                self._picked += picked([node.name], [])
            if node.name == "invokescript" and arguments:
                self._run_text("InvokeScript", arguments[0], downloads)
            return dotnet.value(target, node.name)
        kind = node.target.name
        if (kind.rpartition(".")[2], node.name) == ("scriptblock", "create") and arguments:
            self._run_text("a script block", arguments[0], downloads)
            return Value(is_code=True)
        if (kind, node.name) == ("diagnostics.process", "start") and arguments:
            self._start(arguments[0], gathered(arguments[1:2]), self._scope.copy(), downloads)
        self._run_method(node.name, dotnet.static_twin(kind, node.name, arguments))
        return dotnet.static_value(kind, node.name, arguments)

    def _run_method(self, name: str, twin: list[str]) -> None:
        """No list of allowed programs names a method, so its twin must be listed."""
        if twin:
            self._host.run(twin, self._scope, downloaded=False)

    def _invoke(self, node: tree.Invocation, piped: Value | None) -> Value:
        downloads, start = self._host.downloads, len(self._picked)
        callee = self._value(node.name)
        arguments = [argument for each in node.arguments for argument in self._arguments(each)]
        if callee.is_code:
            return ANY
        output = gathered(self._call(name, arguments, piped, downloads) for name in callee.items)
        if piped and callee.text.lower() in _WHERE:
            tests, operands = (name for name, _ in arguments if name), (each for _, each in arguments if each)
            return narrowed(piped, self._picked[start:] + picked(tests, operands))
        return output

    def _arguments(self, node: tree.Node) -> list[Argument]:
        if isinstance(node, tree.Parameter):
            return [(node.name, self._value(node.value) if node.value else None)]
        value = self._value(node)
        if isinstance(node, tree.Variable) and node.is_splatted and value.table is not None:
            return list(value.table.items())
        return [(None, value)]

    def _call(self, written: str, arguments: list[Argument], piped: Value | None, downloads: int) -> Value:
        written = _MODULE.sub("", self._aliases.get(written.lower(), written))
        key = written.lower()
        if key in ("curl", "wget") and any(_REQUEST_PARAMETER.fullmatch(name or "") for name, _ in arguments):
            key = "iwr"
        if key in ("sudo", "gsudo") and (first := arguments and arguments[0][1]) and not first.is_code:
            self._host.add_own(key, [], self._scope)
            with self._host.nested():
                return self._call(first.text, arguments[1:], piped, downloads)
        if key not in CMDLETS:
            self._run_other(written, arguments, downloads)
            return ANY
        name, cmdlet = CMDLETS[key]
        bound = cmdlet.bind(arguments, piped)
        words = self._spelt_out(name, bound).words()
        self._host.add_own(name, words, self._scope, needs_allowing=not name.startswith(_QUIET))
        if "WhatIf" in bound:
            return NOTHING
        for twin in cmdlet.twins(bound) if cmdlet.twins else ():
            self._host.run_twin(twin, self._scope)
        return cmdlet.output(bound) if cmdlet.output else self._special(name, bound, downloads)

    def _spelt_out(self, name: str, bound: Bound) -> Bound:
        """A shortened parameter that the cmdlet's table lacks may be one that the policy names."""
        _, listed = self._host.cmdlet_named(name) or ("", "")
        spelt = Bound()
        for given, value in bound.items():
            longer = (each for each in listed.split() if given and each.lower().startswith(given.lower()))
            spelt[given if given in listed.split() else next(longer, given)] = value
        return spelt

    def _special(self, name: str, bound: Bound, downloads: int) -> Value:
        match name:
            case "Invoke-Expression":
                self._run_text(name, bound["Command"], downloads)
            case "Start-Process":
                scope = self._scope.copy()
                for folder in bound["WorkingDirectory"].paths[:1]:
                    scope.enter(folder)
                self._host.add_files(bound["RedirectStandardInput"].paths, self._scope, "r")
                written = bound["RedirectStandardOutput"].paths + bound["RedirectStandardError"].paths
                self._host.add_files(written, self._scope, "w")
                self._start(bound["FilePath"], bound["ArgumentList"], scope, downloads)
            case "ForEach-Object":
                each = bound["Process"]
                if each.is_code:
                    return replace(each, is_code=False)
                self._run_method(name, dotnet.twin(bound["InputObject"], each.text.lower(), []))
                return dotnet.value(bound["InputObject"], each.text.lower())
            case "New-Object":
                kind = bound["TypeName"].text.lower().removeprefix("system.")
                arguments = [Value(bound["ArgumentList"].items[:1])]
                self._run_method(name, dotnet.static_twin(kind, "new", arguments))
                return dotnet.static_value(kind, "new", arguments)
            case "Set-Alias" | "New-Alias":
                self._aliases[bound["Name"].text.lower()] = bound["Value"].text
            case "Set-Variable":
                self._assign(bound["Name"].text.lower(), lambda: bound["Value"])
        return ANY

    def _run_other(self, name: str, arguments: list[Argument], downloads: int) -> None:
        if _VERB_NOUN.fullmatch(name) and (listed := self._host.cmdlet_named(name)):
            name, parameters = listed
            bound = Cmdlet(switches=parameters).bind([each for each in arguments if each[0]])
            values = gathered(value for _, value in arguments if value)
            self._host.add_own(name, [*bound.words(), *values.items], self._scope)
            self._host.add_files(values.paths, self._scope, "rw")
            return
        argv = [name]
        for parameter, value in arguments:
            if parameter:
                argv.append(f"-{parameter}:{value.text}" if value else f"-{parameter}")
            elif value:  # Another PowerShell may be given a script block, which has been read.
                argv += ["{}"] if value.is_code else value.items
        self._host.run_native(argv, self._scope, downloaded=self._host.downloads > downloads)

    def _start(self, program: Value, words: Value, scope: Scope, downloads: int) -> None:
        """The arguments are joined with no quotes, and the program splits them again."""
        for name in program.items:
            if "://" not in name:
                argv = [posix_path(name), *split_command_line(words.text)]
                self._host.run_native(argv, scope, downloaded=self._host.downloads > downloads)

    def _run_text(self, runner: str, code: Value, downloads: int) -> None:
        text = "\n".join(code.items)
        if UNKNOWN in text and (self._host.downloads > downloads or self._scope.input.downloaded):
            self._host.script.piped_shells.append(runner)
        elif text.strip() == UNKNOWN:
            self._host.run([UNKNOWN], self._scope, downloaded=False)
        else:
            self.read(text)


def _sum(values: list[Value]) -> Value:
    return replace(gathered(values), is_list=True) if values[0].is_list else concatenated(values)
