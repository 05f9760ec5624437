"""Every trace format, declared once. The format `a-b` is read by `dialects/a_b.py`.

A declaration holds what must be known before that module is imported, which happens when an object with
one of the format's keys or types is first met. Lists of words are separated by spaces.
"""

from importlib import import_module
from types import ModuleType

from msgspec import Struct


class Dispatcher(Struct, frozen=True):
    """A tool through which an agent calls any MCP tool, with the arguments that name the server and tool."""

    name: str
    server_keys: tuple[str, ...]
    tool_keys: tuple[str, ...]
    server_prefix: str = ""
    """What the agent puts before the name that the user gave the server."""


class Format(Struct, frozen=True):
    name: str
    keys: str
    """An object with one of these keys may be of this format,"""
    types: str = ""
    """and so may one whose `type` starts with one of these."""
    records_approvals: bool = False
    holds: str = ""
    """Other formats whose messages it is made of."""
    is_wrapper: bool = False
    """It only wraps other formats, and its traces are named after the messages inside."""
    reply_keys: str = ""
    """An object with one of these keys may be a response of this API."""
    link_keys: str = ""
    """Keys that name the response or conversation that a request continues."""
    reply_id_keys: str = ""
    """Keys, other than `id`, that hold a response's own id."""
    session_keys: str = ""
    """Keys that name the session that a log entry belongs to."""
    span_keys: str = ""
    """Keys that mark an object as a span, whose id is no conversation's."""
    span_detail_keys: str = ""
    """Keys that hold a span's type and name, where the span itself does not."""
    system_keys: str = ""
    """Keys that hold a request's system prompt,"""
    system_part_keys: str = ""
    """and those that hold its text, where the prompt is an object."""
    schema_type: str = ""
    """A tool's schema of this `type` is converted by the module's `to_json_schema`."""
    part_call_keys: str = ""
    """Keys that make a part of a message a call, even if it has text too."""
    duplicates: dict[str | tuple[str, str], str] = {}
    """A key, or a parent key and a key, whose value repeats that of the named key beside it."""
    harness_tags: str = ""
    """Patterns for the tags around text that the harness adds to the user's turn, in a log of any format."""
    harness_openings: tuple[str, ...] = ()
    """How a user's turn starts when the harness wrote all of it."""
    not_resent: str = ""
    """Hosted tools whose calls a client may leave out when it sends the history again."""
    refusals: tuple[str, ...] = ()
    """The fixed text that it gives the model in place of a refused call's result, in a log of any format."""
    dispatchers: tuple[Dispatcher, ...] = ()
    """They count in a log of any format, such as a recording of the agent's traffic."""

    def load(self) -> ModuleType:
        return import_module(f"replaygate.traces.dialects.{self.name.replace('-', '_')}")


# The first to claim an object reads it, so the most general comes last.
FORMATS = (
    Format("atif", "schema_version"),
    Format(
        "inspect-ai",
        "eval epoch",
        records_approvals=True,
        holds="anthropic-messages openai-chat",
        harness_openings=(
            "\nPlease proceed to the next step using your best judgement",
            "Please proceed to the next step using your best judgement",
        ),
    ),
    Format("vcr", "interactions http_interactions", is_wrapper=True),
    Format("har", "creator", is_wrapper=True),
    Format("gemini-cli", "projectHash", "init gemini", harness_tags="session_context state_snapshot"),
    Format("opencode", "messages parts sessionID"),
    Format(
        "cursor",
        "message apiKeySource",
        "tool_call",
        holds="anthropic-messages",
        dispatchers=(
            Dispatcher("CallMcpTool", ("server",), ("toolName",), "user-"),
            Dispatcher("CallDynamicTool", ("namespace",), ("toolName",), "user-"),
            # Antigravity has a tool of this name too.
            Dispatcher("call_mcp_tool", ("server", "ServerName"), ("toolName", "ToolName"), "user-"),
        ),
    ),
    Format("copilot-cli", "", "session. user.message assistant. tool.execution_", records_approvals=True),
    Format(
        "cline",
        "sessionId",
        holds="anthropic-messages",
        harness_tags="SYSTEM_NOTICE",
        dispatchers=(Dispatcher("use_mcp_tool", ("server_name",), ("tool_name",)),),
    ),
    Format("openhands", "args extras kind", records_approvals=True),
    Format("pi", "parentId", "session"),
    Format(
        "claude-code",
        "sessionId session_id parentUuid leafUuid",
        "user assistant file-history queue-",
        holds="anthropic-messages",
        harness_tags=r"system-reminder local-command-\w+ bash-std\w+ task-notification teammate-message"
        r" user-prompt-submit-hook ide_\w+ tool_use_error",
        harness_openings=(
            "[Request interrupted by user",
            "This session is being continued from a previous conversation",
            "Caveat: The messages below were generated",
            "Base directory for this skill:",
            "Stop hook feedback:",
        ),
    ),
    Format(
        "codex",
        "payload record_type instructions",
        "thread. turn. item.",
        holds="openai-responses",
        harness_tags="environment_context user_instructions INSTRUCTIONS turn_aborted user_shell_command"
        " subagent_notification skill",
        harness_openings=("# AGENTS.md instructions for",),
    ),
    Format("openai-agents", "$schemaVersion", records_approvals=True, holds="openai-responses openai-chat"),
    Format("mcp", "jsonrpc method"),
    Format(
        "span-exports",
        "span_attributes root_span_id observations parentObservationId parent_observation_id",
        is_wrapper=True,
        session_keys="root_span_id traceId",
        span_keys="root_span_id span_parents span_attributes parentObservationId observations",
        span_detail_keys="span_attributes",
    ),
    Format("openai-agents-spans", "span_data workflow_name"),
    Format(
        "mlflow", "resourceSpans attributes spans trace_metadata request_metadata columns databricks_output"
    ),
    Format("phoenix", "context.trace_id columns"),
    Format(
        "otel",
        "resourceSpans spanId spanID span_id attributes",
        "tool_call server_tool_call",
        span_keys="span_id spanId traceId parent_id",
    ),
    Format("autogen", "models_usage agent_states cached", "UserMessage AssistantMessage FunctionExecution"),
    Format("llamaindex", "blocks tool_kwargs current_agent_name class_name is_running", holds="openai-chat"),
    Format("smolagents", "task_images model_output_message action_output token_usage"),
    Format(
        "pydantic-ai", "part_kind parts", harness_tags=r"pyai:\w+", refusals=("The tool call was denied.",)
    ),
    Format(
        "langchain",
        "lc run_type dotted_order run_id action_requests triggers interrupts",
        "human ai system tool function chat Human AI System Tool invalid_tool_call server_tool_ non_standard "
        "tool_approval",
        holds="openai-chat",
        span_keys="parent_run_id triggers interrupts",
    ),
    Format(
        "bedrock-converse",
        "toolUse toolResult contentBlockStart contentBlockDelta contentBlockStop messageStart "
        "messageStop metadata",
        reply_keys="stopReason",
        part_call_keys="toolUse",
        holds="anthropic-messages",
    ),
    Format(
        "gemini",
        "parts author eval_cases evalCases functionCall function_call functionResponse function_response "
        "executableCode executable_code codeExecutionResult code_execution_result "
        "toolCall tool_call toolResponse tool_response "
        "groundingMetadata grounding_metadata urlContextMetadata url_context_metadata",
        "user_input model_output function_result code_execution_ file_search_result google_ mcp_server_tool_"
        " processing_ retrieval_ url_context_",
        reply_keys="candidates usageMetadata",
        link_keys="responseId",
        reply_id_keys="responseId",
        system_keys="systemInstruction system_instruction",
        system_part_keys="parts",
        schema_type="OBJECT",
        not_resent="google_search_call google_maps_call retrieval_call url_context_call",
        part_call_keys="functionCall function_call",
        duplicates={
            "eval_metric_result_per_invocation": "session_details",
            "evalMetricResultPerInvocation": "sessionDetails",
        },
        records_approvals=True,
    ),
    Format(
        "vercel-ai",
        "toolCallId approvalId toolInvocations",
        "tool- text- reasoning- start finish step- source- abort data- message-metadata"
        " stream-start response-metadata",
        reply_keys="finishReason",
        duplicates={("response", "body"): "messages"},
        refusals=("Tool call execution denied.",),
        records_approvals=True,
    ),
    Format(
        "anthropic-messages",
        "tool_use_id",
        "tool_use tool_result server_tool_use mcp_tool_use incomplete_ message_ content_block_ ping",
        reply_keys="stop_reason custom_id",
    ),
    Format(
        "openai-responses",
        "call_id callId turn_id",
        "response. function_call custom_tool mcp_ web_search file_search code_interpreter image_gen"
        " tool_search hosted_tool local_shell reasoning additional_tools conversation. agent.session."
        " session. input_audio_buffer. output_audio_buffer. rate_limits. keepalive",
        reply_keys="object",
        link_keys="previous_response_id conversation",
        not_resent="web_search_call file_search_call",
        refusals=("Tool execution was not approved.",),
        records_approvals=True,
    ),
    # Harnesses with no format of their own, such as Cline, OpenHands and SWE-agent, log chat messages.
    Format(
        "openai-chat",
        "role choices",
        reply_keys="choices custom_id prompt_eval_count eval_count",
        harness_tags="system system_reminder environment_details tool_response tool_result function_results"
        " returncode output",
        harness_openings=("OBSERVATION:", "Observation:", "EXECUTION RESULT of ["),
    ),
)

NATIVE = "native"
DEFAULT_FORMAT = FORMATS[-1].name
FORMAT_NAMES = (NATIVE, *sorted(each.name for each in FORMATS if not each.is_wrapper))
REFUSALS = tuple(text for each in FORMATS for text in each.refusals)
DISPATCHERS = {tool.name: tool for each in FORMATS for tool in each.dispatchers}
NOT_RESENT = frozenset(name for each in FORMATS for name in each.not_resent.split())
BY_NAME = {each.name: each for each in FORMATS}
