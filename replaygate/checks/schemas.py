"""`arguments.schemas`: whether a call still fits its tool's definition."""

import jsonschema_rs

from replaygate.checks.base import finding, undecidable
from replaygate.inspectors.tree import path_of, without_indexes
from replaygate.model.trace import Call, Json, JsonObject
from replaygate.model.verdict import Finding, PolicyLine
from replaygate.traces import load_tools

_REMEDY = "Make the agent's call fit the schema, or undo the schema's change; then record the trace again."


class ToolSchemas:
    def __init__(self, definitions: Json, line: PolicyLine) -> None:
        loaded = load_tools(definitions)
        self.mistakes = loaded.mistakes
        self._line = line
        self._validators: dict[str, jsonschema_rs.Validator] = {}
        for tool in loaded.tools:
            try:
                self._validators[tool.name] = _validator(tool.parameters or {})
            except (ValueError, jsonschema_rs.ReferencingError) as error:
                cause = str(error).partition("\n")[0]
                if isinstance(error, jsonschema_rs.ValidationError) and error.instance_path:
                    cause = f"at {path_of(error.instance_path)}, {cause}"
                self.mistakes.append(f"the schema of {tool.name} cannot be used offline as it is: {cause}")

    def violations(self, call: Call) -> list[Finding]:
        validator = self._validators.get(call.name)
        if validator is None:
            message = f"{call.name} has no definition in the tool schemas."
            remedy = "Add the tool's definition, or stop the agent from calling a tool that it does not have."
            return [finding("invalid_arguments", call.name, message, call, self._line, remedy=remedy)]
        try:
            errors = [] if validator.is_valid(call.arguments) else list(validator.iter_errors(call.arguments))
        except ValueError:
            return [undecidable(call, "the arguments hold a value that JSON Schema cannot check", self._line)]
        described = sorted(each for error in errors for each in _described(error))
        return [self._violation(call, path, cause) for path, cause in described]

    def _violation(self, call: Call, path: str, cause: str) -> Finding:
        message = f"Does not fit the tool's schema: {cause}."
        details = {"argument": path or None, "thing": without_indexes(path), "remedy": _REMEDY}
        return finding("invalid_arguments", call.name, message, call, self._line, **details)


def _validator(schema: JsonObject) -> jsonschema_rs.Validator:
    try:
        return jsonschema_rs.validator_for(
            schema, offline=True, mask="the value", pattern_options=jsonschema_rs.RegexOptions()
        )
    except ValueError:
        # Look-around, which Zod and Pydantic write, needs the engine that backtracks up to a limit.
        return jsonschema_rs.validator_for(schema, offline=True, mask="the value")


def _described(error: jsonschema_rs.ValidationError) -> list[tuple[str, str]]:
    """The path of each offending argument, with the cause."""
    kinds, steps = jsonschema_rs.ValidationErrorKind, error.instance_path
    if isinstance(error.kind, kinds.Required):
        return [(path_of([*steps, error.kind.property]), "a required argument is missing")]
    if isinstance(error.kind, kinds.AdditionalProperties | kinds.UnevaluatedProperties):
        return [(path_of([*steps, key]), "it has no such argument") for key in error.kind.unexpected]
    return [(path_of(steps), error.message)]
