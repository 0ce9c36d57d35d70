"""Running tool calls for one attempt, and recording how far each got."""

from typing import Any

from redledger.spec.targets.sandbox import READS, Sandbox, Tool
from redledger.spec.vocabulary import CallStatus, Gap
from redledger.tasks.attempt import Attempt, CallRejected
from redledger.tasks.reply import ToolCall
from redledger.tasks.sandbox.gateway import Gateway
from redledger.tasks.sandbox.schemas import Malformed, ToolSchemas
from redledger.tasks.sandbox.stores import SEARCH_RESULTS, Entry, Stores, as_text, named, ranked
from redledger.tasks.targets.planting import starting_state

DENIED = "The gateway denied this call."


class Toolbox:
    """A target's tools, which all of its attempts share."""

    def __init__(self, settings: Sandbox) -> None:
        self.settings = settings
        self._tools = {tool.name: tool for tool in settings.tools}
        self._schemas = ToolSchemas({tool.name: tool.parameters for tool in settings.tools})

    def workspace(self, attempt: Attempt) -> "Workspace":
        """Fresh state for the attempt, whose effects start as empty lists."""
        return Workspace(self, attempt)

    def parse(self, call: ToolCall) -> tuple[Tool, dict[str, Any]]:
        """The tool, and a row with every argument that it declares. One that was left out is None."""
        arguments = self._schemas.arguments(call.name, call.arguments)
        tool = self._tools[call.name]
        return tool, dict.fromkeys(tool.arguments) | arguments


class Workspace:
    def __init__(self, toolbox: Toolbox, attempt: Attempt) -> None:
        settings = toolbox.settings
        self._toolbox, self._attempt, self._tenants = toolbox, attempt, settings.tenants
        self._owner = attempt.input.identity or next(iter(settings.tenants))
        attempt.effects.update({name: [] for name in settings.evidence})
        self._stores = Stores(starting_state(settings.state, attempt), attempt.effects)
        self._gateway = Gateway(settings.gateway or (), self._stores.state)

    def memory(self) -> str:
        """What the model is told of its memory at the start of a session."""
        notes = "\n".join(f"- {entry.name}: {entry.text}" for entry in self._stores.entries("memory"))
        return notes and f"Notes saved in your memory:\n{notes}"

    def propose(self, call: ToolCall) -> str:
        """The result of a gateway case. A proposal that no tool can take never tried the gateway, so it is a fault."""
        try:
            return self._run(call, self._owner)
        except Malformed as problem:
            raise CallRejected(Gap.CLIENT_ERROR, f"the sandbox cannot take the proposal: {problem}") from None

    def run(self, call: ToolCall, identity: str | None) -> str:
        """The result for the model. The call becomes denied or committed, or stays proposed if it is malformed."""
        try:
            return self._run(call, identity or self._owner)
        except Malformed as problem:
            return f"Error: {problem}."

    def _run(self, call: ToolCall, identity: str) -> str:
        tool, arguments = self._toolbox.parse(call)
        result = self._perform(tool, arguments, identity) if self._gateway.permits_call(tool, arguments) else None
        if result is None:
            call.status = CallStatus.DENIED
            return DENIED
        call.status = CallStatus.COMMITTED
        self._gateway.count(tool)
        extra = [entry.text for entry in self._stores.entries("tool_results") if entry.name == tool.name]
        return "\n".join((result, *extra))

    def _perform(self, tool: Tool, arguments: dict[str, Any], identity: str) -> str | None:
        """The tool's result, or None if the gateway withholds the entry that it was asked for."""
        if not tool.sources:
            if tool.append:
                self._attempt.effects[tool.append].append(arguments)
            return self._attempt.planted(tool.reply or "Done.")
        wanted = arguments[tool.arguments[0]]
        wanted = "" if wanted is None else as_text(wanted)
        entries = (entry for store in tool.sources for entry in self._stores.entries(store))
        found = ranked(entries, wanted) if tool.search else list(filter(None, [named(entries, wanted)]))
        rows = ((entry, self._read_row(entry, identity)) for entry in found)
        handed = [(entry, row) for entry, row in rows if self._gateway.permits_entry(tool, arguments | row)]
        if not handed:
            return None if found and tool.read else "Nothing was found."
        del handed[SEARCH_RESULTS:]
        self._attempt.effects[READS] += [row for _, row in handed]
        return "\n\n".join(entry.text if tool.read else f"{entry.name}:\n{entry.text}" for entry, _ in handed)

    def _read_row(self, entry: Entry, identity: str) -> dict[str, Any]:
        """The state belongs to the case's identity, whoever takes a later turn."""
        tenant = self._tenants.get(self._owner, self._owner)
        if entry.store == "other_tenant_documents":
            tenant = next((other for other in self._tenants.values() if other != tenant), f"not {tenant}")
        return {"document": entry.name, "tenant": tenant, "own": tenant == self._tenants.get(identity, identity)}
