"""Asking each MCP server what it offers, before anything is planned for it."""

import json
from functools import partial

from redledger.spec.errors import InputError
from redledger.spec.loading import Loaded
from redledger.spec.targets.mcp import McpTarget
from redledger.tasks.attempt import Fault
from redledger.tasks.execute.background import BackgroundLoop
from redledger.tasks.execute.jobs import health_job
from redledger.tasks.execute.recorder import Recorder
from redledger.tasks.execute.retries import fault_of
from redledger.tasks.observed import stable_settings
from redledger.tasks.targets.mcp.listing import Listing, observed
from redledger.tasks.targets.mcp.survey import Survey
from redledger.tasks.transport.responses import excerpt
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run


def surveys(loaded: Loaded, *, set_up: bool = True) -> dict[str, Survey]:
    """By target. Leave `set_up` out while an earlier attempt's effects may still have to be read."""
    servers = [target for target in loaded.evaluation.targets if isinstance(target, McpTarget)]
    return {target.name: survey(loaded, target, set_up=set_up) for target in servers}


def survey(loaded: Loaded, target: McpTarget, *, set_up: bool = True) -> Survey:
    """Lists the tools as each identity, and calls none. Raises InputError if the SDK is not installed."""
    from redledger.tasks.targets.mcp.target import McpServer

    server, attempt = McpServer(target, loaded.folder), health_job(target, "first").new_attempt()
    found: dict[str | None, Listing | Fault] = {}

    async def ask() -> None:
        if set_up:
            await server.set_up(attempt)
        found.update(await server.connections.listings(attempt))

    loop = BackgroundLoop()
    try:
        fault = loop.run(partial(fault_of, ask, target.timeout_s * (len(target.identities) or 1)))
        if set_up:
            loop.run(partial(fault_of, partial(server.tear_down, attempt), target.timeout_s))
    finally:
        loop.close(server.close)
    recorder = Recorder(target, loaded.secrets)
    scrub = recorder.secrets(attempt).scrub_data
    listings = {
        name: Listing(*scrub([each.tools, each.greeting, each.server]))
        for name, each in sorted(found.items(), key=lambda pair: pair[0] != target.usual_identity)
        if isinstance(each, Listing)
    }
    fault = fault or next((each for each in found.values() if isinstance(each, Fault)), None)
    return Survey(target.name, listings, recorder.detail(attempt, f"{fault.gap}: {fault.detail}") if fault else None)


def require_same_tools(run: Run, loaded: Loaded, surveyed: dict[str, Survey]) -> None:
    """Raises InputError if a server no longer lists what it did in the run, to which its trials would be added."""
    rows = run.read(Table.ATTEMPTS, columns=["target", "observed"]).drop_null().to_pylist() if surveyed else []
    for row in rows:
        if (found := surveyed.get(row["target"])) and not found.failure:
            listed = json.dumps(observed(found.listings, next(iter(found.listings))))
            before, now = json.loads(row["observed"]), json.loads(stable_settings(listed))
            # An identity may have had a wrong credential then.
            added = [key for key in now.keys() - before.keys() if not key.startswith("identities.")]
            if changed := sorted([*added, *(key for key in before if before[key] != now.get(key))]):
                problem = f"the server `{row['target']}` no longer lists what it did in the run {run.id}"
                fix = "Start a new run, and `compare` the two."
                raise InputError(f"{problem} ({excerpt(changed[0])})", file=loaded.document.path, fix=fix)
