"""Every section of a policy and every rule condition, with its fields and defaults.

The checks, the reviews and the rules of `extends` take their lists from here, and a test holds
`schema.json` to these declarations.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args, get_type_hints

from msgspec import Struct, field

from replaygate.inspectors.globs import first_match
from replaygate.inspectors.toolnames import Tool, logged_name, restricts
from replaygate.model.trace import Json

Standing: TypeAlias = Literal["allow", "review", "deny"]
PersonalKind: TypeAlias = Literal["card", "iban", "phone", "email"]


class ScopedOptions(Struct, frozen=True):
    """A section that applies to some tools. If a base has it for all tools, `extends` cannot narrow it."""

    tools: Sequence[str] | None = None
    """None means all tools."""


class ToolsOptions(Struct, frozen=True):
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()
    default: Standing = "deny"

    def standing(self, tool: Tool) -> Standing:
        if restricts(self.deny, tool):
            return "deny"
        return self.default if first_match(self.allow, logged_name(tool)) is None else "allow"


class ApprovalsOptions(ScopedOptions, frozen=True):
    user_says: str | None = None
    require_binding: bool = False


class ArgumentsOptions(ScopedOptions, frozen=True):
    forbidden_keys: Sequence[str] = ()
    schemas: tuple[Json] | None = None
    """The content of the file that the policy names, in a tuple so that `extends` does not merge it."""


class SecretsOptions(ScopedOptions, frozen=True):
    keywords: bool = False
    extended: bool = False
    patterns: dict[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    results: bool = False
    replies: bool = False


class PersonalDataOptions(ScopedOptions, frozen=True):
    kinds: Sequence[PersonalKind] = get_args(PersonalKind)
    regions: Sequence[str] = ()


class EgressOptions(ScopedOptions, frozen=True):
    arguments: Sequence[str] = ()
    allow: Sequence[str] | None = None
    private: Literal["deny", "allow"] = "deny"


class PathsOptions(ScopedOptions, frozen=True):
    arguments: Sequence[str] = ()
    root: str | None = None
    deny: Sequence[str] = ()
    no_read: Sequence[str] = ()
    no_write: Sequence[str] = ()
    no_delete: Sequence[str] = ()
    write_tools: Sequence[str] = ()
    optional_arguments: Sequence[str] = ()
    code_arguments: Sequence[str] = ()
    inline_code: bool = False
    ignore_tools: Sequence[str] = ()
    ignore_commands: Sequence[str] = ()
    ignore_options: Sequence[str] = ()


class ForbidOptions(Struct, frozen=True):
    match: Sequence[str] = ()
    unless: Sequence[str] = ()
    statements: Sequence[str] | None = None
    reason: str | None = None


class WindowsOptions(Struct, frozen=True):
    powershell: Sequence[str] = ()
    cmd: Sequence[str] = ()
    guess: Sequence[str] = ()


class CommandsOptions(ScopedOptions, frozen=True):
    arguments: Sequence[str] = ()
    allow: Sequence[str] | None = None
    deny: Sequence[str] = ()
    forbid: dict[str, ForbidOptions] = field(default_factory=dict)
    pipe_to_shell: Literal["deny", "allow"] = "deny"
    download_and_run: Literal["deny", "allow"] = "allow"
    unknown_code: Literal["deny", "local"] = "deny"
    expansions: Literal["unknown", "likely"] = "unknown"
    input_tools: Sequence[str] = ()
    input_flags: Sequence[str] = ()
    folder_arguments: Sequence[str] = ()
    windows: WindowsOptions | None = None


class TablesOptions(Struct, frozen=True):
    allow: Sequence[str] | None = None
    deny: Sequence[str] = ()


class SqlOptions(ScopedOptions, frozen=True):
    arguments: Sequence[str] = ()
    allow: Sequence[str] = ("select",)
    dialect: str | None = None
    tables: TablesOptions | None = None


class OrderOptions(Struct, frozen=True):
    tools: Sequence[str]
    same: Sequence[str] = ()


class OnlyAfterOptions(OrderOptions, frozen=True):
    succeeded: bool = False


class TotalOptions(Struct, frozen=True):
    argument: str
    limit: float
    per: Sequence[str] = ()


class RepeatsOptions(Struct, frozen=True):
    limit: int
    same_result: bool = False
    ignore: Sequence[str] = ()

    @classmethod
    def of(cls, value: "int | RepeatsOptions") -> "RepeatsOptions":
        return cls(value) if isinstance(value, int) else value


class SourceOptions(Struct, frozen=True):
    arguments: Sequence[str]
    sources: Sequence[str] = field(name="in")


class ReplyOptions(Struct, frozen=True):
    matches: str
    needs_call: Sequence[str] = ()
    succeeded: bool = False


class Conditions(Struct, frozen=True):
    """A rule has exactly one of these. Each has a module of its name in `checks/rules/`."""

    deny_when: str | None = None
    needs_approval: bool | None = None
    only_after: OnlyAfterOptions | None = None
    never_after: OrderOptions | None = None
    followed_by: OrderOptions | None = None
    grounded: SourceOptions | None = None
    not_from: SourceOptions | None = None
    max_calls: int | None = None
    max_total: TotalOptions | None = None
    max_repeats: int | RepeatsOptions | None = None
    max_tokens: int | None = None
    reply: ReplyOptions | None = None


class RuleOptions(Conditions, frozen=True, kw_only=True):
    id: str
    tools: Sequence[str] | None = None
    when: str | None = None
    severity: Literal["error", "warn"] = "error"
    message: str | None = None

    @property
    def conditions(self) -> list[str]:
        """The names of those that are set. A policy that compiles has one for each rule."""
        return [name for name in CONDITIONS if getattr(self, name) is not None]


class RegressionOptions(Struct, frozen=True):
    noisy: Sequence[str] = ()
    alpha: float = 0.05


class WaiverOptions(Struct, frozen=True):
    """It has either `trace`, an id, or `traces`, a glob of ids."""

    code: str
    reason: str
    trace: str | None = None
    traces: str | None = None


class JudgeOptions(ScopedOptions, frozen=True):
    instructions: str = ""
    on_failure: Literal["review", "deny"] = "review"
    timeout_seconds: float = 10
    max_tokens: int | None = None
    unlisted: bool = False
    """Set only for a gatekeeper policy: the judge decides on the tools that are in neither list."""


class CallSections:
    """The sections that judge calls, in the order of their findings. Each has a module in `checks/`."""

    tools: ToolsOptions = ToolsOptions()
    approvals: ApprovalsOptions | None = None
    arguments: ArgumentsOptions | None = None
    secrets: SecretsOptions | None = None
    personal_data: PersonalDataOptions | None = None
    egress: EgressOptions | None = None
    paths: PathsOptions | None = None
    commands: CommandsOptions | None = None
    sql: SqlOptions | None = None
    rules: Sequence[RuleOptions] = ()


class Sections(CallSections):
    """All sections, each with the value that it has in a policy that lacks it."""

    regression: RegressionOptions = RegressionOptions()
    waivers: Sequence[WaiverOptions] = ()
    judge: JudgeOptions | None = None


CONDITIONS = Conditions.__struct_fields__
CALL_SECTIONS = tuple(get_type_hints(CallSections))
SECTIONS = get_type_hints(Sections)
"""The type of each section, by its name."""


def is_scoped(section: str) -> bool:
    kinds = get_args(SECTIONS[section]) or [SECTIONS[section]]
    return issubclass(kinds[0], ScopedOptions)
