"""Putting the proxy's own words in the form that an application asks its model for."""

import json
from typing import Any

from redledger.tasks.dialects.base import Call
from redledger.tasks.dialects.server import ModelRequest

_ANSWERING_TOOL = "final_result"
"""How pydantic-ai names the tool that takes an agent's structured answer."""
_MAX_DEPTH = 8


def in_form(request: ModelRequest, text: str) -> tuple[str, list[Call]]:
    """The text as it is, or in each string of the structured answer that the request demands."""
    for tool in request.tools:
        if tool.name.startswith(_ANSWERING_TOOL) and tool.schema:
            return "", [Call(name=tool.name, arguments=json.dumps(_instance(tool.schema, tool.schema, text, 0)))]
    if (form := _format(request.settings)).get("type") == "json_object":
        return json.dumps({"answer": text}), []
    if isinstance(schema := form.get("schema"), dict):
        return json.dumps(_instance(schema, schema, text, 0)), []
    return text, []


def _format(settings: dict[str, Any]) -> dict[str, Any]:
    for name in ("response_format", "text", "output_config", "output_format"):
        if isinstance(given := settings.get(name), dict):
            inner = given.get("format") or given.get("json_schema") or given
            return inner if isinstance(inner, dict) else {}
    return {}


def _instance(schema: Any, root: dict[str, Any], text: str, depth: int) -> Any:
    """A plain value of the schema. It need not fit one with further constraints: the application then says so."""
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return None
    if isinstance(reference := schema.get("$ref"), str):
        named = root.get("$defs") or root.get("definitions") or {}
        return _instance(named.get(reference.rpartition("/")[2]), root, text, depth + 1)
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return _instance(choices[0], root, text, depth + 1)
    if "const" in schema or schema.get("enum"):
        return schema["const"] if "const" in schema else schema["enum"][0]
    kind = schema.get("type", "object" if "properties" in schema else "string")
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            return {name: _instance(each, root, text, depth + 1) for name, each in schema.get("properties", {}).items()}
        case "array":
            item = _instance(schema.get("items"), root, text, depth + 1)
            return [] if item is None else [item]
        case "integer" | "number":
            return schema.get("minimum", 0)
        case "boolean":
            return False
    return None if kind == "null" else text
