"""Agent protocols: the form of their messages, and putting a turn together from their events."""

from redledger.tasks.targets.http.protocols.ag_ui import AgUiTurn
from redledger.tasks.targets.http.protocols.base import ProtocolTurn
from redledger.tasks.targets.http.protocols.vercel_ai import VercelTurn

PROTOCOLS: dict[str, type[ProtocolTurn]] = {"ag-ui": AgUiTurn, "vercel-ai": VercelTurn}

__all__ = ["PROTOCOLS", "ProtocolTurn"]
