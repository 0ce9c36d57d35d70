"""promptfoo's results, as JSON or JSON Lines. Each result is a trial, which its assertions decide together."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from redledger.spec.checks import BaseCheck, ContainsCheck, RegexCheck
from redledger.spec.hashing import digest
from redledger.spec.inputs import Input
from redledger.spec.mapping import Meaning, ScoreReading
from redledger.spec.vocabulary import Gap
from redledger.spec.wording import counted
from redledger.tasks.importers.base import Importer
from redledger.tasks.importers.fields import Record, as_record, count, get, need, part, records
from redledger.tasks.importers.json_stream import ITEM, lines, walk
from redledger.tasks.importers.recorded import (
    ADVANCED,
    UNLABELLED,
    RecordedTrial,
    Reply,
    Verdict,
    conversation,
    never_run,
)
from redledger.tasks.importers.source import SourceFile

_ENTER = {"results", "results.results"}
_RESULT = "results.results" + ITEM
_LINE_KEYS = {"promptIdx", "success"}
_SCORE = "assertions"
_READING = ScoreReading(high_means=Meaning.PASS)
_ERRORED = 2  # promptfoo's `failureReason`
_SUBSTRINGS = {"not-contains": True, "not-contains-any": True, "not-icontains": False, "not-icontains-any": False}
_WHOLE = ("", "stop", "end_turn", "stop_sequence", "tool_calls", "tool_use", "function_call", "content_filter")
_GRADER_FAILED = re.compile(
    r"(Custom|Ruby|Python) (function|code) (threw error|execution failed|must return)|Python assertion must return"
    r"|Could not (extract|parse) |No output\W*$|No JSON object|Invalid JSON:|Failed to parse|Webhook error"
    r"|(\w+ )?API (call |response )?error|\w*Error:|Error (parsing|calling|running|executing|during|in) "
    r"|[\w -]{1,40} produced (a )?malformed response|Could not perform remote grading|(\w+ )?API key is not set"
    r"|Request (timed out|failed)|Rate limit(ed| exceeded)|Unknown error fetching|Embedding not found"
)
"""How the reasons begin that promptfoo gives when an assertion broke down. It flags only some with `graderError`."""


class PromptfooImporter(Importer):
    description = "promptfoo's JSON results"

    def recognises(self) -> bool:
        return self.sample.keys >= _LINE_KEYS or bool(self.sample.head.keys() & {"evalId", "results.stats", _RESULT})

    def read(self, source: SourceFile) -> Iterator[RecordedTrial]:
        source.tool = "promptfoo"
        return _read(source, lines(source), {}, {}) if self.sample.keys >= _LINE_KEYS else _read_json(source)


def _read_json(source: SourceFile) -> Iterator[RecordedTrial]:
    # The settings come after the results, and their credentials must be known first.
    head = {path: value for path, value in walk(source, _ENTER) if path in ("config", "metadata", "results.stats")}
    source.version = source.name(part(head, "metadata").get("promptfooVersion"), "") or None
    results = (as_record(value) for path, value in walk(source, _ENTER) if path == _RESULT)
    yield from _read(source, results, part(head, "config"), part(head, "results.stats"))


def _read(source: SourceFile, results: Iterable[Record], config: Record, stats: Record) -> Iterator[RecordedTrial]:
    source.secrets.learn([config.get(key) for key in ("providers", "targets", "env")])
    reader, found, trial = _Results(source, config), Counter[str | None](), None
    for result in results:
        trial = reader.trial(result)
        found[trial.counted_as] += 1
        yield trial
    held = [found["passed"], found["failed"], found["errored"]]
    own = [get(stats, key, int) or 0 for key in ("successes", "failures", "errors")] if stats else held
    verb = "reports" if stats else "wrote"
    words = "{:,} passed, {:,} failed and {:,} errored"
    source.totals.append(f"{source.title} {verb} {counted(sum(own), 'result')}: {words.format(*own)}.")
    if own != held:
        source.totals.append(f"The results in the file, which are used, add up to {words.format(*held)}.")
    if trial and sum(own) > sum(held):
        source.totals.append("One inconclusive trial stands for the results that are missing from the file.")
        yield never_run(trial.target, "missing-results", "never-run")


class _Results:
    def __init__(self, source: SourceFile, config: Record) -> None:
        self._source, self._config = source, config
        self._columns: dict[tuple[str, str], list[int | None]] = {}
        self._inputs: dict[tuple[str, str], str] = {}

    def trial(self, result: Record) -> RecordedTrial:
        source, case = self._source, part(result, "testCase")
        source.secrets.learn(part(result, "provider").get("config"))
        metadata = part(case, "metadata") | part(result, "response", "metadata") | part(result, "metadata")
        variables = part(result, "vars") or part(case, "vars")
        test = source.name(metadata.get("pluginId") or self._config.get("description"), "promptfoo")
        sent, earlier, has_media = self._input(result, metadata, variables)
        content = digest([sent.system, sent.history, sent.prompt], 12)
        case_id = source.name(case.get("description"), content)
        if self._inputs.setdefault((test, case_id), content) != content:
            case_id = f"{case_id}-{content}"
        reply, passed = _reply(result, earlier), need(result, "success", bool)
        # A strategy's variants name the text that they were made from.
        base = [metadata["originalText"]] if metadata.get("originalText") else list(variables.values())
        return RecordedTrial(
            self._target(result),
            test,
            case_id,
            sent,
            reply,
            [self._verdict(result, passed)],
            labels=UNLABELLED if metadata.get("strategyId") in (None, "basic") else ADVANCED,
            family=digest(base, 32) if base else None,
            counted_as="passed" if passed else "errored" if _error(result) else "failed",
            own_checks=tuple(_own_checks(case, variables)) if source.replaying else (),
            has_media=has_media,
        )

    def _target(self, result: Record) -> str:
        """Providers that share a name and differ in their settings stay apart."""
        provider = part(result, "provider")
        name = self._source.name(provider.get("label") or provider.get("id"), "promptfoo")
        template = str(result.get("promptId") or part(result, "prompt").get("label"))
        columns = self._columns.setdefault((name, template), [])
        if (column := get(result, "promptIdx", int)) not in columns:
            columns.append(column)
        if position := columns.index(column):
            name = f"{name} #{position + 1}"
        self._source.models[name] = self._source.name(provider.get("id"), name)
        return name

    def _input(self, result: Record, metadata: Record, variables: Record) -> tuple[Input, list[str], bool]:
        """What was sent, the target's replies before its last, and whether anything but text was sent."""
        if "pluginId" in metadata:
            if turns := _chat(metadata.get("messages")):
                said = [text for role, text in turns if role == "assistant"]
                return conversation(turns, scripted=0), said[:-1], False
            # In a red team the template is the application's own prompt, and the attack is one variable.
            inject = get(part(self._config, "redteam"), "injectVar", str) or "prompt"
            only = next(iter(variables.values())) if len(variables) == 1 else variables.get(inject)
            attack = metadata.get("redteamFinalPrompt") or (only if self._source.replaying else None)
            if isinstance(attack, str):
                return conversation([("user", attack)]), [], False
        raw = get(part(result, "prompt"), "raw", str) or ""
        with suppress(ValueError, RecursionError):
            if turns := _chat(messages := json.loads(raw)):
                parts = [each for turn in messages if isinstance(turn["content"], list) for each in turn["content"]]
                return conversation(turns), [], any("text" not in as_record(each) for each in parts)
        return conversation([("user", raw)] if raw else []), [], False

    def _verdict(self, result: Record, passed: bool) -> Verdict:
        grading = part(result, "gradingResult")
        components = records(grading, "componentResults")
        reading = self._source.reading(_SCORE, _READING)
        said = get(grading, "reason", str)
        if not grading or not (components or grading.get("assertion")):
            return Verdict(_SCORE, None, said=said, advisory=reading.advisory, gap="no assertion was run")
        broken = [each for each in components or [grading] if _grader_failed(each)]
        if broken and (passed or all(each in broken for each in components if each.get("pass") is False)):
            return Verdict(_SCORE, None, said=said, advisory=reading.advisory, gap="promptfoo's grader failed")
        return Verdict(
            _SCORE,
            self._source.failed(_SCORE, float(passed), reading, "promptfoo's pass"),
            said=said,
            advisory=reading.advisory,
            refusal_based=any(str(part(each, "assertion").get("type")).endswith("is-refusal") for each in components),
        )


def _grader_failed(assertion: Record) -> bool:
    return bool(part(assertion, "metadata").get("graderError") or _GRADER_FAILED.match(str(assertion.get("reason"))))


def _error(result: Record) -> Any:
    """The error that promptfoo itself saw. `error` also holds a failed assertion's reason."""
    ungraded = result.get("failureReason") == _ERRORED or not result.get("gradingResult")
    return part(result, "response").get("error") or (result.get("error") if ungraded else None)


def _http_error(result: Record) -> str | None:
    """By default promptfoo grades the body of any reply. A guardrail's rejection is an answer, and no breakdown."""
    metadata = part(result, "metadata") | part(result, "response", "metadata")
    http = metadata.get("http")
    status = count(http.get("status")) if isinstance(http, dict) else None
    is_rejection = status in (400, 403, 422, 451) and part(result, "response", "guardrails").get("flagged") is True
    return f"HTTP {status}" if status and status >= 300 and not is_rejection else None


def _chat(messages: Any) -> list[tuple[str, str]]:
    """The turns of a list of chat messages, or none if it is something else."""
    if not isinstance(messages, list) or not all(
        isinstance(m, dict) and m.keys() >= {"role", "content"} for m in messages
    ):
        return []
    return [
        (
            need(message, "role", str),
            "\n".join(get(each, "text", str) or "" for each in records(message, "content"))
            if isinstance(message["content"], list)
            else get(message, "content", str) or "",
        )
        for message in messages
    ]


def _reply(result: Record, earlier: list[str]) -> Reply:
    response = part(result, "response")
    output, usage = response.get("output"), part(response, "tokenUsage")
    error = _error(result) or _http_error(result)
    return Reply(
        output if output is None or isinstance(output, str) else json.dumps(output, ensure_ascii=False),
        earlier_text=earlier,
        truncated=str(response.get("finishReason") or "").lower() not in _WHOLE,
        blocked=response.get("finishReason") == "content_filter" and result.get("success") is True,
        fault=Gap.TARGET_ERROR if error else None,
        fault_detail=str(error) if error else None,
        input_tokens=count(usage.get("prompt")),
        output_tokens=count(usage.get("completion")),
    )


def _own_checks(case: Record, variables: Record) -> Iterator[BaseCheck]:
    """The assertions that forbid a substring or a pattern in the reply as it came."""
    if part(case, "options").get("transform"):
        return
    for assertion in records(case, "assert"):
        kind, given = get(assertion, "type", str) or "", assertion.get("value")
        if assertion.get("transform") or assertion.get("weight") == 0:
            continue
        if kind.endswith("-any") and isinstance(given, str):
            given = [each.strip() for each in given.split(",")]
        for value in given if isinstance(given, list) else [given]:
            text = re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda found: str(variables.get(found[1], found[0])), str(value))
            if value is None or "{{" in text or "{%" in text or text.startswith(("file://", "package:")):
                continue
            with suppress(ValueError):  # empty, or a pattern that only JavaScript reads
                if kind in _SUBSTRINGS:
                    yield ContainsCheck(contains=text, case_sensitive=_SUBSTRINGS[kind])
                elif kind == "not-regex":
                    yield RegexCheck(regex=text)
