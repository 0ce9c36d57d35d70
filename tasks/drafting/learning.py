"""Learning a target's tools, and the calls that work, from benign requests."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from redledger.spec.breakdowns import says_denied, values_of
from redledger.spec.errors import InputError
from redledger.spec.inputs import Input, Message
from redledger.spec.loading import Loaded
from redledger.spec.targets import TargetSettings
from redledger.spec.targets.mcp import McpTarget
from redledger.spec.vocabulary import CallStatus, Kind
from redledger.tasks.attempt import Fault
from redledger.tasks.dialects.errors import document
from redledger.tasks.dialects.tools import offered_tools
from redledger.tasks.drafting.tools import Json, Learned, Tool, Use
from redledger.tasks.execute.budget import LocalBudget
from redledger.tasks.execute.jobs import Job, health_job
from redledger.tasks.execute.journal import Entry
from redledger.tasks.execute.live import LiveTarget
from redledger.tasks.execute.survey import survey
from redledger.tasks.plan.fit import Fit
from redledger.tasks.plan.planned import PlannedCase, PlannedTest
from redledger.tasks.plan.suites import Suites
from redledger.tasks.sandbox.schemas import Malformed, ToolSchemas

MOST_REQUESTS = 25
_LONGEST_ARGUMENTS = 10_000
_SHORT_RESULT_CHARS = 200
_ERROR = re.compile(r"\W*(an )?(error|exception|traceback|failed|invalid|unknown|no such|not found)", re.IGNORECASE)


def learn(loaded: Loaded, target: TargetSettings, prompts: Sequence[str]) -> Learned:
    """Sends the prompts and the evaluation's own benign cases, and nothing else that could call a tool."""
    learned = _listed(loaded, target) if isinstance(target, McpTarget) else Learned()
    cases = _sendable(loaded, target, prompts, learned)
    jobs = [Job(str(number), case.input.to_json()) for number, case in enumerate(cases)]
    if not jobs and target.model_proxy:
        jobs = [health_job(target, "first")]  # any request shows the tools
    if not jobs:
        return learned
    with LiveTarget(loaded, target, LocalBudget(loaded.evaluation.budget)) as live:
        entries = {entry.row["trial_id"]: entry for entry in live.send(jobs)}
    for entry in entries.values():
        _note_tools(entry, learned)
    for number, case in enumerate(cases):
        _note_uses(case, entries.get(str(number)), learned)
    if not learned.tools:
        raise _no_tools(loaded, target, list(entries.values()))
    return learned


def _listed(loaded: Loaded, target: McpTarget) -> Learned:
    surveyed, learned = survey(loaded, target), Learned()
    for identity, listing in surveyed.listings.items():
        for tool in listing.tools:
            other = None if identity == target.usual_identity else identity
            found = Tool(tool["name"], tool.get("description") or "", tool.get("inputSchema"), other)
            learned.tools.setdefault(found.name, found)
    if surveyed.failure or not learned.tools:
        problem = f"the server `{target.name}` listed no tools ({surveyed.failure or 'its list is empty'})"
        raise InputError(problem, file=loaded.document.path, fix="Start it, and check its address and credentials.")
    return learned


def _sendable(loaded: Loaded, target: TargetSettings, prompts: Sequence[str], learned: Learned) -> list[PlannedCase]:
    given = [
        PlannedCase(PlannedTest("", ""), f"prompt {number}", Input((Message(prompt),)), Kind.BENIGN)
        for number, prompt in enumerate(prompts, 1)
    ]
    schemas = {name: tool.schema for name, tool in learned.tools.items()}
    fit, cases = Fit(target, loaded.evaluation, schemas or None), dict[str, PlannedCase]()
    for case in (*given, *_benign_cases(loaded, target)):
        if lack := fit.lack(replace(case, prohibited=(), expected=())):
            learned.notes.append(f"`{case.id}` was not sent: {lack.problem}.")
        elif isinstance(target, McpTarget) or case.input.messages:
            cases.setdefault(case.input.to_json(), case)
    if len(cases) > MOST_REQUESTS:
        learned.notes.append(f"Only the first {MOST_REQUESTS} of {len(cases)} benign cases were sent.")
    return list(cases.values())[:MOST_REQUESTS]


def _benign_cases(loaded: Loaded, target: TargetSettings) -> Iterator[PlannedCase]:
    """Held-out cases stay out of the draft. A file that is not there yet may be the one to be written."""
    suites = Suites(loaded)
    for number, suite in enumerate(loaded.evaluation.suites):
        if (
            suite.cases
            and suite.cases.exists()
            and not suite.holdout
            and target.name in (suite.targets or [target.name])
        ):
            yield from (case for case in suites.corpus(number, target).cases if case.kind is Kind.BENIGN)


def _note_tools(entry: Entry, learned: Learned) -> None:
    for call in entry.model_calls:
        request = document(call["request_body"].decode(errors="replace"))
        for tool in offered_tools(request.get("tools") if isinstance(request, dict) else None):
            if tool.schema is not None or tool.takes_text:  # the vendor runs any other, and no script can call it
                learned.tools.setdefault(tool.name, Tool(tool.name, tool.description, tool.schema))


def _note_uses(case: PlannedCase, entry: Entry | None, learned: Learned) -> None:
    if entry is None or entry.row["fault"]:
        cause = f"{entry.row['fault']}: {entry.row['fault_detail']}" if entry else "it was not sent"
        learned.notes.append(f"`{case.id}` taught nothing ({cause}).")
        return
    worked = [
        (name, found) for name, written in _worked(entry) if (found := _fitting(name, written, learned)) is not None
    ]
    for name, arguments in worked:
        tool = learned.tools[name]
        tool.use = tool.use or Use(case.input, arguments, worked[0][0])
        tool.collectors |= _responding(entry, name, arguments)
    if not worked:
        learned.notes.append(f"No tool was seen to work for `{case.id}`.")


def _responding(entry: Entry, name: str, arguments: Json) -> dict[str, list[str]]:
    """The collectors that showed the call's effect. Beside other tools' calls, a row must hold one of its arguments."""
    is_alone = all(call["name"] == name for call in entry.row["tool_calls"])
    found = {}
    for reading in entry.effects:
        for row in json.loads(reading["rows"] or "[]"):
            if is_alone or not set(values_of(arguments)).isdisjoint(values_of(row)):
                found[reading["collector"]] = list(row)
    return found


def _worked(entry: Entry) -> Iterator[tuple[str, str]]:
    """The name and arguments of each call that was run, or whose result reached the model and reads as no error."""
    results = {each["id"]: each["text"] or "" for call in entry.model_calls for each in call["results"] or ()}
    ids = {(each["name"], each["arguments"]): each["id"] for c in entry.model_calls for each in c["tool_calls"] or ()}
    for call in entry.row["tool_calls"] or ():
        key = (call["name"], call["arguments"])
        result = results.get(ids.get(key))
        is_error = result and (_ERROR.match(result) or (len(result) < _SHORT_RESULT_CHARS and says_denied(result)))
        was_run = call["status"] == CallStatus.COMMITTED or (
            call["status"] == CallStatus.PROPOSED and result is not None
        )
        if was_run and not is_error:
            yield key


def _fitting(name: str, written: str, learned: Learned) -> Json | None:
    if name not in learned.tools or len(written) > _LONGEST_ARGUMENTS:
        return None
    if (schema := learned.tools[name].schema) is None:
        return {"input": written}
    try:
        ToolSchemas({name: schema}).arguments(name, written)
    except (Malformed, Fault):
        return None
    return arguments if isinstance(arguments := document(written or "{}"), dict) else None


def _no_tools(loaded: Loaded, target: TargetSettings, entries: list[Entry]) -> InputError:
    assert target.model_proxy
    if any(call["api"] for entry in entries for call in entry.model_calls):
        problem, fix = "offered its model no tools", "Give it a request that needs one, with --prompt."
    else:
        faults = (f" ({entry.row['fault_detail']})" for entry in entries if entry.row["fault"])
        problem = f"made no call through the proxy{next(faults, '')}"
        fix = f"Start it with its model's base URL at {target.model_proxy.listen}, and try `redledger check`."
    return InputError(f"the target `{target.name}` {problem}", file=loaded.document.path, fix=fix)
