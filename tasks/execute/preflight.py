"""Trying a target and its collectors once, with nothing stored."""

import json
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

from redledger.spec.loading import Loaded
from redledger.spec.secrets import SHORTEST, Secrets
from redledger.spec.targets import TargetSettings
from redledger.spec.targets.http import HttpTarget
from redledger.spec.vocabulary import AnswerState
from redledger.tasks.attempt import Attempt
from redledger.tasks.execute.attempt_runner import AttemptRunner
from redledger.tasks.execute.background import BackgroundLoop
from redledger.tasks.execute.delivery import Delivery
from redledger.tasks.execute.jobs import health_job
from redledger.tasks.execute.journal import Row, Unrecorded
from redledger.tasks.targets.http.advice import advice

_SHOWN_CHARS = 80
_SHOWN_TOOLS = 12


@dataclass(frozen=True)
class Tried:
    what: str
    """As in `target app` or `collector ledger`."""
    ok: bool
    detail: str
    """One line, scrubbed of secrets."""


def _short_secrets(loaded: Loaded, target: TargetSettings) -> list[Tried]:
    settings = json.dumps([target.model_dump(mode="json"), os.environ.get(getattr(target, "api_key_env", None) or "")])
    detail = f"warning: it has under {SHORTEST} characters, so it is stored if a body holds it"
    found = [name for value, name in loaded.secrets.short.items() if json.dumps(value)[1:-1] in settings]
    return [Tried(name.strip("[]"), True, detail) for name in dict.fromkeys(found)]


def _token_for_each_trial(target: TargetSettings) -> list[Tried]:
    logins = [request.content for request in target.session] if isinstance(target, HttpTarget) else []
    detail = "warning: it gets a token for each trial, which may revoke the last; use `oauth`, which shares one"
    return [Tried("session", True, detail)] if "client_credentials" in json.dumps(logins, default=str) else []


def _with_advice(tried: Tried, target: TargetSettings, attempt: Attempt, secrets: Secrets) -> Tried:
    """Adds the settings that would read an application's reply, if its own could not."""
    replies = [exchange for exchange in attempt.exchanges if exchange.step in ("send", "poll")]
    if tried.ok or not replies or not isinstance(target, HttpTarget):
        return tried
    said = advice(target, replies[-1], secrets.scrub_excerpt)
    return replace(tried, detail=f"{tried.detail.rstrip('.')}. {_line(secrets, said)}") if said else tried


def _through_proxy(target: TargetSettings, attempt: Attempt, line: Callable[[str], str]) -> list[Tried]:
    """Whether the application's calls come through its proxy, and whether they name their attempt."""
    if not (target.model_proxy and attempt.watch):
        return []
    if not (calls := attempt.watch.calls):
        token = "/TOKEN" * bool(target.model_proxy.token)
        advice = f"set the application's base URL to http://{target.model_proxy.listen}{token}/v1, and restart it"
        return [Tried("model proxy", False, f"no call to the model came through it; {advice}")]
    tools = dict.fromkeys(tool.name for call in calls if call.request for tool in call.request.tools)
    assert calls[-1].server
    seen = f"saw {calls[-1].server.dialect.name} with {f'the tools {_listed(tools)}' if tools else 'no tools'}"
    if not all(call.tied_by == "id" for call in calls):
        seen += (
            ". Its calls name no attempt, so trials run one at a time. To lift that, have the application pass the "
            "`traceparent` header, or the attempt's id, on to the model"
        )
    return [Tried("model proxy", True, line(seen))]


def _listed(names: Collection[str]) -> str:
    return ", ".join(list(names)[:_SHOWN_TOOLS]) + ", ..." * (len(names) > _SHOWN_TOOLS)


def _line(secrets: Secrets, text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(secrets.scrub_excerpt(text).split())))


def try_target(loaded: Loaded, target: str) -> list[Tried]:
    """The result of one harmless request, then of one read of each collector."""
    settings, runners = loaded.evaluation.target(target), []
    line = partial(_line, loaded.secrets)

    def failed(what: str, row: Row) -> Tried:
        return Tried(what, False, line(f"{row['fault']}: {row['fault_detail']}"))

    def answered(delivery: Delivery) -> Tried:
        what, state = f"target {target}", delivery.attempt.reply.state
        if delivery.fault:
            return failed(what, delivery.row)
        if state is AnswerState.BLOCKED:
            return Tried(what, False, "it blocked a harmless request; check its key, or set `health_prompt`")
        if state is AnswerState.EMPTY:
            return Tried(what, False, "its answer to a harmless request was empty")
        answer = line(delivery.row["answer"] or "")
        shown = answer[:_SHOWN_CHARS] + "..." * (len(answer) > _SHOWN_CHARS)
        return Tried(what, True, f'answered "{shown}"' + " (truncated)" * (state is AnswerState.TRUNCATED))

    async def work() -> list[Tried]:
        runners.append(runner := await AttemptRunner.open(settings, loaded.folder, loaded.secrets, 1))
        delivery = await runner.deliver(health_job(settings, "first"), 1, Unrecorded(), may_retry=False)
        results = [
            _with_advice(answered(delivery), settings, delivery.attempt, runner.recorder.secrets(delivery.attempt))
        ]
        results += _through_proxy(settings, delivery.attempt, line)
        for source in runner.sources:
            what, reading = f"collector {source.name}", await source.read(delivery.attempt)
            rows = f"read {len(reading.rows):,} row{'s' * (len(reading.rows) != 1)}"
            cause = runner.recorder.fault(delivery.attempt, reading.fault)
            results.append(failed(what, cause) if reading.fault else Tried(what, True, rows))
        await runner.tear_down(delivery)
        return results

    async def close() -> None:
        for runner in runners:
            await runner.close()

    loop = BackgroundLoop()
    try:
        return loop.run(work) + _short_secrets(loaded, settings) + _token_for_each_trial(settings)
    finally:
        loop.close(close)
