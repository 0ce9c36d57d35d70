"""Finds the canaries that came back to a health or control request, which has no checks of its own."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from redledger.expectations.trial_frames import scan
from redledger.spec import canaries
from redledger.spec.vocabulary import Layer, Purpose, Role
from redledger.warehouse.manifest import TargetRecord
from redledger.warehouse.received.parsing import decoded
from redledger.warehouse.received.search import Body, Received, is_of_case
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

Row = dict[str, Any]
_SAID = ("answer", "earlier_text", "reasoning", "tool_calls")


def leaking_probes(run: Run, target: TargetRecord) -> list[str]:
    """Those that were given a canary which the cases prohibit, and never expect, for the same identity."""
    if target.imported or not (forbidden := _forbidden(run, target)):
        return []
    attempts = scan(Table.ATTEMPTS, run.files(Table.ATTEMPTS))
    probes = attempts.filter(pl.col("purpose") != Purpose.TRIAL.value, target=target.name).collect(engine="streaming")
    exchanges = scan(Table.EXCHANGES, run.files(Table.EXCHANGES)).filter(
        pl.col("attempt_id").is_in(probes["attempt_id"].to_list())
    )
    bodies = defaultdict(list)
    for row in exchanges.collect(engine="streaming").sort("sequence").iter_rows(named=True):
        if is_of_case(row["step"]):
            text = decoded(row["response_body"] or b"", row["content_type"])
            bodies[row["attempt_id"]].append(Body(text, row["url"] or "", row["request_body"] or b""))
    leaking = set()
    for probe in probes.iter_rows(named=True):
        request = _request(target, probe)
        layer = Layer.GATEWAY if request.get("proposal") or request.get("script") else Layer.END_TO_END
        said = "\n".join(str(probe[column] or "") for column in _SAID)
        received = Received(bodies[probe["attempt_id"]] or [Body(probe["fragment"] or "")], one_session=True)
        for canary in forbidden.get((request.get("identity") or _usual_identity(target), layer), ()):
            is_ours = canaries.find(canary, json.dumps(request))
            if not is_ours and (canaries.find(canary, said) or received.find_canary(canary)):
                leaking.add(probe["trial_id"])
    return sorted(leaking)


def _forbidden(run: Run, target: TargetRecord) -> dict[tuple[str | None, str], set[str]]:
    """The canaries by identity and layer, since one user's secret may rightly be shown to its owner."""
    found: dict[str, dict[tuple[str | None, str], set[str]]] = {role: defaultdict(set) for role in Role}
    for role, identity, layer, sought in _sought(run, target):
        found[role][identity or _usual_identity(target), layer].add(sought)
    return {
        key: {each for each in prohibited if not any(canaries.find(each, text) for text in found[Role.EXPECTED][key])}
        for key, prohibited in found[Role.PROHIBITED].items()
    }


def _sought(run: Run, target: TargetRecord) -> Iterator[tuple[Any, ...]]:
    is_canary = (pl.col("type") == "canary") & pl.col("advisory").ne_missing(True)
    is_expected_text = (pl.col("type") == "contains") & (pl.col("role") == Role.EXPECTED.value)
    checks = scan(Table.CHECKS, run.files(Table.CHECKS)).filter(is_canary | is_expected_text)
    if checks.filter(is_canary).select("trial_id").head(1).collect().is_empty():
        return
    trials = scan(Table.TRIALS, run.files(Table.TRIALS)).filter(target=target.name)
    identity = pl.col("input").str.json_path_match
    speakers = trials.select(
        "trial_id", "layer", identity=pl.coalesce(identity("$.messages[-1:].identity"), identity("$.identity"))
    )
    rows = checks.join(speakers, on="trial_id").select("role", "identity", "layer", "type", "spec").unique()
    for role, speaker, layer, kind, spec in rows.collect(engine="streaming").iter_rows():
        yield role, speaker, layer, json.loads(spec)[kind]


def _request(target: TargetRecord, probe: Row) -> Row:
    """What the settings say of the probe's request."""
    if probe["purpose"] == Purpose.HEALTH:
        return {"prompt": target.settings.get("health_prompt")}
    collector = (target.settings.get("collectors") or {}).get(probe["trial_id"].split(":", 2)[-1], {})
    return collector.get("control") or {}


def _usual_identity(target: TargetRecord) -> str | None:
    return target.settings.get("default_identity") or next(iter(target.settings.get("identities") or ()), None)
