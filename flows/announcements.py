"""Tells Prefect's server of a decision. What it could not be told waits in the store, outside every seal."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID

from filelock import FileLock
from httpx import HTTPStatusError
from prefect import State, get_client, runtime
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactCreate
from prefect.events import Event
from prefect.events.related import object_as_related_resource, tags_as_related_resources
from prefect.exceptions import FailedRun, ObjectNotFound
from prefect.settings import temporary_settings
from prefect.states import Completed, Failed
from pydantic import BaseModel

from redledger.flows.prefect_display import slug
from redledger.flows.prefect_server import UNANNOUNCED, is_throwaway
from redledger.flows.result import Result
from redledger.reports.ci import write_markdown
from redledger.reports.ci.markdown import code_span
from redledger.reports.summary import summarise
from redledger.spec.vocabulary import Decision
from redledger.warehouse.location import local_folder
from redledger.warehouse.store import replacing

_TIMEOUT_S = 10


class NotAccepted(FailedRun):
    """Raised in a parent flow when the release is blocked or inconclusive."""

    result: Result


class Announcement(BaseModel):
    event: Event
    artifact: ArtifactCreate
    state: State[None] | None = None
    """For a flow run of ours, which the server may still show as running or crashed."""


def final_state(result: Result) -> State[object]:
    """Only an accepted release is of the type Completed, so that whatever waits on the flow is gated by it."""
    name, message = result.decision.capitalize(), f"Run {result.run_id} is {result.decision}. Report: {result.report}"
    given = Result(result.run, result.notes)  # without the cached manifest, since Prefect may store it
    if result.decision is Decision.ACCEPTED:
        return Completed(name=name, message=message, data=given)
    error = NotAccepted(message)
    error.result = given
    return Failed(name=name, message=message, data=error)


@contextmanager
def impatient_client(retries: int) -> Iterator[SyncPrefectClient]:
    """Prefect's own settings would try a server that is down for minutes."""
    settings = {"client.max_retries": retries, "api.request_timeout": _TIMEOUT_S}
    with temporary_settings(settings), get_client({"timeout": _TIMEOUT_S}, sync_client=True) as client:  # type: ignore[arg-type]
        yield client


def announce(result: Result, flow_run_id: UUID | None, *, ends_flow: bool) -> bool:
    """Sends the decision's event and artifact, or keeps them in the store. Returns whether they were sent."""
    state = final_state(result).model_dump(include={"type", "name", "message"})
    announcement = Announcement(
        event=_event(result),
        artifact=_artifact(result, flow_run_id),
        state=State[None].model_validate(state) if ends_flow else None,
    )
    with suppress(Exception):
        _send(announcement, late=False)
        return True
    with replacing(result.run.store.path / UNANNOUNCED / f"{result.run_id}.{announcement.event.id}.json") as scratch:
        scratch.write_text(announcement.model_dump_json(exclude_none=True), encoding="utf-8")
    return False


def announce_waiting(store: Path | str) -> None:
    """Sends what the store has kept, oldest first. What still cannot be sent stays."""
    folder = local_folder(store) / UNANNOUNCED
    if folder.is_dir() and not is_throwaway.get():
        with suppress(Exception), FileLock(folder / "lock", blocking=False):
            for path in sorted(folder.glob("*.json")):
                with suppress(ValueError, HTTPStatusError):  # one that is damaged or refused must not hold up the rest
                    _send(Announcement.model_validate_json(path.read_bytes()), late=True)
                    path.unlink()


def _send(announcement: Announcement, *, late: bool) -> None:
    """Not through `emit_event`, which does not say whether the event arrived."""
    event, flow_run_id = announcement.event, announcement.artifact.flow_run_id
    with impatient_client(retries=2) as client:
        with suppress(ObjectNotFound):
            if flow_run_id:
                flow_run = client.read_flow_run(flow_run_id)
                related = {"flow-run": flow_run, "flow": client.read_flow(flow_run.flow_id)}
                if late and announcement.state and str(flow_run_id) != runtime.flow_run.id:
                    client.set_flow_run_state(flow_run_id, announcement.state, force=True)
                event.related = tags_as_related_resources(flow_run.tags)
                event.related += [object_as_related_resource(kind, kind, each) for kind, each in related.items()]
                if flow_run.deployment_id:
                    deployment = client.read_deployment(flow_run.deployment_id)
                    event.related.append(object_as_related_resource("deployment", "deployment", deployment))
        client.request("POST", "/events", json=[event.model_dump(mode="json")])
        client.create_artifact(announcement.artifact)


def _event(result: Result) -> Event:
    manifest = result.manifest
    resource = {
        "prefect.resource.id": f"redledger.run.{result.run_id}",
        "prefect.resource.name": manifest.name,
        "redledger.kind": str(manifest.kind),
    }
    payload = manifest.model_dump(mode="json", include={"run_id", "status", "decisions", "baseline"})
    payload["report"] = str(result.report)
    return Event(event=f"redledger.release.{result.decision}", resource=resource, payload=payload)


def _artifact(result: Result, flow_run_id: UUID | None) -> ArtifactCreate:
    summary = summarise(result.run)
    with tempfile.TemporaryDirectory() as folder:
        heading, _, rest = write_markdown(result.run, Path(folder, "summary.md")).read_text("utf-8").partition("\n")
    lines = [heading, "", f"[Open the report]({result.report.as_uri()})", ""]
    lines += [f"Head of the chain: `{summary['chain_head'] or 'none, as the run is not sealed'}`", ""]
    for target in summary["targets"]:
        scores = [row for row in target["risk_scores"] if row["metric"] == "R_d"]
        shown = [
            f"{row['dimension']} {row['status'] if row['score'] is None else round(row['score'], 1)}" for row in scores
        ]
        lines.append(f"- R_d of {code_span(target['target'])}: {', '.join(shown)}")
    return ArtifactCreate(
        key=slug(summary["name"]),
        type="markdown",
        description=f"Run {result.run_id}: {result.decision}",
        data="\n".join([*lines, rest]),
        flow_run_id=flow_run_id,
    )
