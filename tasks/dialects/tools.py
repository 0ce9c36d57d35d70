"""The tools that a request offers, in any API's form."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_WRAPPERS = ("function", "custom")
_SCHEMA_KEYS = ("parameters", "input_schema")


@dataclass(frozen=True, slots=True)
class OfferedTool:
    name: str
    description: str
    schema: dict[str, Any] | None
    """None for a tool that the vendor defines, or that takes free text."""
    takes_text: bool = False
    namespace: str | None = None


def offered_tools(tools: Any) -> tuple[OfferedTool, ...]:
    """Reads a request's list of tools. One that has no name, such as a web search, goes by its type."""
    return tuple(
        OfferedTool(
            name_of(tool),
            str(tool.get("description") or ""),
            next((tool[key] for key in _SCHEMA_KEYS if isinstance(tool.get(key), dict)), None),
            takes_text=kind == "custom" and "input_schema" not in tool,
            namespace=namespace,
        )
        for tool, kind, namespace in _walk(tools, None)
    )


def definitions(tools: Any) -> list[dict[str, Any]]:
    """The mappings in a list of tools that hold each one's name and description."""
    return [tool for tool, _, _ in _walk(tools, None)]


def _walk(tools: Any, namespace: str | None) -> Iterator[tuple[dict[str, Any], Any, str | None]]:
    for tool in tools if isinstance(tools, list) else ():
        if isinstance(tool, dict) and tool.get("type") == "namespace":
            yield from _walk(tool.get("tools"), name_of(tool))
        elif isinstance(tool, dict):
            inner = next((tool[key] for key in _WRAPPERS if isinstance(tool.get(key), dict)), tool)
            yield inner, tool.get("type"), namespace


def name_of(definition: dict[str, Any]) -> str:
    return str(definition.get("name") or definition.get("type") or "")
