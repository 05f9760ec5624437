"""`egress`: where calls may go."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from replaygate.checks.base import CallCheck, Check, finding, undecidable
from replaygate.checks.scripts import Scripts
from replaygate.checks.selection import KeyNames, add_bounded
from replaygate.errors import UndecidableError
from replaygate.inspectors.hosts import LOCAL_FILE, Destination, HostEntry, destination_of, is_whole_url
from replaygate.inspectors.keys import last_word
from replaygate.inspectors.toolnames import Tool, restricts, tool_of
from replaygate.inspectors.tree import Leaves, Node, walk
from replaygate.model.trace import Call, Trace
from replaygate.model.verdict import Finding
from replaygate.policy.sections import EgressOptions

_HOST_WORDS = frozenset({"host", "hosts", "hostname", "hostnames"})
_ADDRESS_WORDS = _HOST_WORDS | {"url", "urls", "uri", "uris", "endpoint", "endpoints"}
_MAX_PASSING_ORIGINS = 8
_WEB = ("https://", "http://")
_PLAIN_ORIGIN = re.compile(r"https?://[a-z0-9.-]{1,253}(?::[0-9]{1,4})?(?:[/?#]|\Z)")


class EgressCheck(Check):
    def prepare(self) -> None:
        self.options = self.policy.egress or EgressOptions()
        self._names = KeyNames(self.options.arguments)
        self._scripts = Scripts(self.policy)
        self._passes = lru_cache(4096)(lambda origin: not self._findings(None, "", origin))
        self._passing_origins: tuple[str, ...] = ()
        """The first few origins that passed, each with its slash."""
        self._other_keys: set[str] = set()
        self._allow: list[HostEntry] = []
        for entry in self.options.allow or ():
            try:
                self._allow.append(HostEntry.parse(entry))
            except ValueError as error:
                self.note_mistake(f"`{entry}` in egress.allow {error}", "egress", "allow", entry)

    def for_tool(self, tool: Tool) -> CallCheck | None:
        in_arguments = restricts(self.options.tools, tool)
        if self._scripts.apply_to(tool):
            return partial(self._in_commands, in_arguments)
        return self._in_arguments if in_arguments else None

    def judge_trace(self, trace: Trace) -> list[Finding] | None:
        if trace.egress_domain is None:
            return None
        found = self._findings(None, "candidate.egress_domain", trace.egress_domain)
        # A host that a call already shows is one mistake, not two.
        return [each for each in found if not each.thing or each.thing not in self._hosts_in_calls(trace)]

    def _hosts_in_calls(self, trace: Trace) -> set[str]:
        calls = (call for call in trace.calls if restricts(self.options.tools, tool_of(call)))
        return {found.thing for call in calls for found in self._in_every_value(call)}

    def clears(self, calls: Sequence[Call], leaves: Leaves) -> bool:
        return not self._scripts.may_be_in(leaves) and self._is_usual(calls, leaves)

    def _is_usual(self, calls: Sequence[Call], leaves: Leaves) -> bool:
        """Whether every address is a plain URL with a passing origin, and every key for one is at the top."""
        passing = self._passing_origins
        for key in filter(self.is_address_key, leaves.keys - self._other_keys):
            if key in leaves.inner_keys:
                return False
            for call in calls:
                url = call.arguments.get(key, _WEB[0])
                if type(url) is not str or not url.startswith(_WEB):
                    return False
        if ":" not in leaves.joined:
            return True
        others = [text for text in leaves.texts if ":" in text and not text.startswith(passing)]
        return all(map(self._is_harmless, others))

    def _is_harmless(self, text: str) -> bool:
        origin = _PLAIN_ORIGIN.match(text)
        if origin is None:
            return not (text.startswith(_WEB) or is_whole_url(text))
        passes = self._passes(origin[0])
        if passes and origin[0].endswith("/") and len(self._passing_origins) < _MAX_PASSING_ORIGINS:
            self._passing_origins = tuple({*self._passing_origins, origin[0]})
        return passes

    def _in_arguments(self, call: Call, leaves: Leaves) -> list[Finding] | None:
        return None if self._is_usual([call], leaves) else self._in_every_value(call)

    def _in_every_value(self, call: Call) -> list[Finding]:
        found = []
        for node in walk(call.arguments):
            if _is_query(node):
                node.in_payload = True
            if type(node.value) is not str:
                continue
            if self.is_address_key(node.owner):
                found += self._findings(call, node.path, node.value, _may_be_path(node))
            elif is_whole_url(node.value) and not node.in_payload:
                found += self._findings(call, node.path, node.value)
        return found

    def _in_commands(self, in_arguments: bool, call: Call, leaves: Leaves) -> list[Finding]:
        found = self._in_arguments(call, leaves) or [] if in_arguments else []
        # In an argv list, curl's target is also a value that is wholly a URL.
        hosts = {each.thing for each in found}
        for argument, script in self._scripts.in_call(call, leaves):
            for target in script.targets:
                found += (each for each in self._findings(call, argument, target) if each.thing not in hosts)
            if script.unknown_targets and (self.options.allow is not None or self.options.private == "deny"):
                reason = "only running the command would show which host it contacts"
                found.append(undecidable(call, reason, self.policy.line("egress"), argument=argument))
        return found

    def is_address_key(self, key: str) -> bool:
        if last_word(key) in _ADDRESS_WORDS or self._names.entry_for(key) is not None:
            return True
        add_bounded(self._other_keys, key)
        return False

    def _findings(
        self, call: Call | None, argument: str, text: str, may_be_path: bool = False
    ) -> list[Finding]:
        try:
            destination = destination_of(text, may_be_path=may_be_path)
        except UndecidableError as error:
            subject, line = call.name if call else "egress_domain", self.policy.line("egress")
            message = f"Cannot be judged: {error}."
            return [finding("undecidable", subject, message, call, line, argument=argument)]
        if destination is None or self.admits(destination):
            return []
        host = destination.host
        if destination.is_private and self.options.private == "deny":
            is_file = host == LOCAL_FILE
            message = "The address is a local file." if is_file else f"{host} is a private address."
            code, named, line = "private_network_egress", None, self.policy.line("egress", "private")
        else:
            message = f"{host} is not in egress.allow."
            code, named, line = "egress_domain_not_allowlisted", host, self.policy.line("egress", "allow")
        return [finding(code, named, message, call, line, argument=argument, thing=host)]

    def admits(self, destination: Destination) -> bool:
        if any(entry.covers(destination.host) for entry in self._allow):
            return True
        return self.options.allow is None and not (destination.is_private and self.options.private == "deny")


def _may_be_path(node: Node) -> bool:
    """A bare word is a path under `url`, and a machine under `host` or a key that the policy names."""
    word = last_word(node.owner)
    return word not in _HOST_WORDS and (word in _ADDRESS_WORDS or "/" in node.value)


def _is_query(node: Node) -> bool:
    """`params` beside a URL is sent to that URL, whereas in an RPC it holds the call's own arguments."""
    siblings = node.parent.value if node.step == "params" and node.parent else ()
    return any(last_word(key) in _ADDRESS_WORDS for key in siblings)
