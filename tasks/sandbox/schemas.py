"""Tools' schemas for a live target, to which a broken one is a fault."""

from typing import Any

from redledger.spec import tool_schemas
from redledger.spec.tool_schemas import BrokenSchema, Malformed
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault

__all__ = ["Malformed", "ToolSchemas"]


class ToolSchemas(tool_schemas.ToolSchemas):
    def arguments(self, name: str, written: str) -> dict[str, Any]:
        """Raises Fault for a broken `$ref`."""
        try:
            return super().arguments(name, written)
        except BrokenSchema as error:
            raise Fault(Gap.SETUP_FAILED, str(error)) from None
