"""The script as the OpenAI Agents SDK, MLflow and Phoenix trace it."""

import json

from tests.traces.writers import chat_messages


def _activity(script):
    """Each request with its reply, and each step, in the order in which they ran."""
    messages = chat_messages(script)
    for n, step in enumerate([*script.steps, None]):
        yield None, messages[: 2 * n + 1], messages[2 * n + 1]
        if step:
            yield step, None, None


def agents_span(n, kind, parent=None, error=None, trace="trace_1", **details):
    ids = {
        "object": "trace.span",
        "id": f"span_{n}",
        "trace_id": trace,
        "parent_id": parent and f"span_{parent}",
    }
    return ids | {
        "started_at": f"2026-01-01T00:00:{n:02}+00:00",
        "span_data": {"type": kind} | details,
        "error": error,
    }


def agents_spans(script):
    spans = [
        agents_span(n, "function", 1, name=step.name, input=json.dumps(step.arguments), output=step.result)
        if step
        else agents_span(n, "generation", 1, input=sent, output=[reply])
        for n, (step, sent, reply) in enumerate(_activity(script), 2)
    ]
    trace = {"object": "trace", "id": "trace_1", "workflow_name": "Support", "group_id": None}
    return [trace, *spans, agents_span(1, "agent", name="clerk")]


def mlflow_span(n, kind, name, inputs, outputs, parent=None, /, **more):
    given = {"traceRequestId": "tr-1", "spanType": kind, "spanInputs": inputs, "spanOutputs": outputs}
    given = {f"mlflow.{key}": value for key, value in given.items()} | more
    ids = {"trace_id": "AAE=", "span_id": f"s{n}", "parent_span_id": parent and f"s{parent}", "name": name}
    return ids | {
        "start_time_unix_nano": n,
        "attributes": {key: json.dumps(value) for key, value in given.items()},
    }


def mlflow_spans(script):
    return [
        mlflow_span(n, "TOOL", step.name, step.arguments, step.result)
        if step
        else mlflow_span(n, "CHAT_MODEL", "chat", {"messages": sent}, {"choices": [{"message": reply}]})
        for n, (step, sent, reply) in enumerate(_activity(script), 1)
    ]


def mlflow_trace(script):
    return [
        {
            "info": {"trace_id": "tr-1", "trace_location": {}, "trace_metadata": {}},
            "data": {"spans": mlflow_spans(script)},
        }
    ]


def by_column(rows):
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: {str(n): row.get(name) for n, row in enumerate(rows)} for name in names}


def mlflow_rows(script):
    row = {"trace_id": "tr-1", "trace": json.dumps(mlflow_trace(script)[0]), "trace_metadata": {}}
    return [row | {"response": {"messages": chat_messages(script)}, "spans": mlflow_spans(script)}]


def mlflow_frame(script):
    return [by_column(mlflow_rows(script))]


def mlflow_otlp(script):
    spans = mlflow_spans(script)
    for span in spans:
        span["attributes"] = [{"key": k, "value": {"stringValue": v}} for k, v in span["attributes"].items()]
    return [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]} for span in spans]


def _phoenix_message(message):
    cell = {f"message.{key}": value for key, value in message.items() if value}
    for call in cell.pop("message.tool_calls", ()):
        function = {f"tool_call.function.{key}": value for key, value in call["function"].items()}
        cell["message.tool_calls"] = [function | {"tool_call.id": call["id"]}]
    return cell


def phoenix_rows(script):
    rows = []
    for n, (step, sent, reply) in enumerate(_activity(script), 1):
        cells = {
            "tool.name": step and step.name,
            "input.value": step and json.dumps(step.arguments),
            "output.value": step and step.result,
            "llm.input_messages": sent and list(map(_phoenix_message, sent)),
            "llm.output_messages": reply and [_phoenix_message(reply)],
        }
        row = {"name": "run", "span_kind": "TOOL" if step else "LLM", "start_time": n}
        row |= {"context.span_id": f"s{n}", "context.trace_id": "t"}
        rows.insert(0, row | {f"attributes.{key}": value for key, value in cells.items()})
    return rows


def phoenix_columns(script):
    return [by_column(phoenix_rows(script))]


def phoenix_split(script):
    rows = phoenix_rows(script)
    return [{"columns": list(rows[0]), "data": [list(row.values()) for row in rows]}]


FORMAT_OF = (
    {agents_spans: "openai-agents-spans"}
    | dict.fromkeys([mlflow_trace, mlflow_spans, mlflow_rows, mlflow_frame, mlflow_otlp], "mlflow")
    | dict.fromkeys([phoenix_rows, phoenix_columns, phoenix_split], "phoenix")
)
