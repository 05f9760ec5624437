"""`personal_data`: calls must carry no card number, IBAN, phone number or email address."""

from collections.abc import Iterator

from replaygate import extras
from replaygate.checks.base import CallCheck, Check, finding
from replaygate.checks.sensitive import sensitive_values
from replaygate.inspectors.secrets import SecretScanner
from replaygate.inspectors.toolnames import Tool, restricts
from replaygate.inspectors.tree import Leaves, Node, without_indexes
from replaygate.model.trace import Call
from replaygate.model.verdict import Finding
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.policy.sections import PersonalDataOptions, SecretsOptions

NOUNS = {"card": "a card number", "iban": "an IBAN", "phone": "a phone number", "email": "an email address"}


class PersonalDataCheck(Check):
    def prepare(self) -> None:
        for library in ("stdnum", "phonenumbers"):
            extras.require(library, extra="personal", needed_for="The `personal_data` section")
        from replaygate.inspectors.personal.finder import PersonalData
        from replaygate.inspectors.personal.phones import REGIONS

        self.options = options = self.policy.personal_data or PersonalDataOptions()
        for region in options.regions:
            if region not in REGIONS:
                cause = f"`{region}` in personal_data.regions is no country code, such as GB or US"
                self.note_mistake(cause, "personal_data", "regions", region)
        self.finder = PersonalData(options.kinds, options.regions)

    def for_tool(self, tool: Tool) -> CallCheck | None:
        return self._judge if restricts(self.options.tools, tool) else None

    def _judge(self, call: Call, leaves: Leaves) -> list[Finding]:
        return sensitive_values(call, self._kinds, self._finding, self.policy.line("personal_data"))

    def _kinds(self, node: Node) -> Iterator[str]:
        if type(node.step) is str:
            yield from self.finder.kinds_in(node.step)
        if type(node.value) in (str, int):
            yield from self.finder.kinds_in(str(node.value), node.owner)

    def _finding(self, call: Call, path: str, kind: str) -> Finding:
        line = self.policy.line("personal_data", "kinds", kind)
        details = {"argument": path, "thing": f"{kind} in {without_indexes(path)}"}
        return finding("personal_data", kind, f"The call carries {NOUNS[kind]}.", call, line, **details)


def masking_scanner(policy: ResolvedPolicy) -> SecretScanner:
    """Hides the policy's secrets and its kinds of personal data, in the calls of every tool."""
    finder, secrets = PersonalDataCheck(policy).finder, policy.secrets or SecretsOptions()
    from replaygate.inspectors.personal.scanner import PersonalScanner

    return PersonalScanner(
        finder,
        keywords=secrets.keywords,
        extended=secrets.extended,
        patterns=secrets.patterns,
        ignore=secrets.ignore,
    )
