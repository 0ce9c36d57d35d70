"""Inspect's logs, as .eval archives or JSON. Each epoch of each sample is a trial."""

import json
import math
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from redledger.spec.files.limits import DAMAGED_ARCHIVE
from redledger.spec.files.names import quoted
from redledger.spec.mapping import ScoreReading
from redledger.spec.vocabulary import Gap
from redledger.spec.wording import counted
from redledger.tasks.importers.base import Importer
from redledger.tasks.importers.fields import (
    Malformed,
    Record,
    as_record,
    count,
    get,
    moment,
    need,
    number,
    part,
    records,
)
from redledger.tasks.importers.json_stream import EXPORT_AGAIN, ITEM, parse, walk
from redledger.tasks.importers.recorded import (
    UNSCORED,
    RecordedTrial,
    Reply,
    Verdict,
    conversation,
    never_run,
    source_count,
)
from redledger.tasks.importers.source import SourceFile
from redledger.tasks.reply import ToolCall

# Inspect compresses with Zstandard, which `zipfile` reads from Python 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_HEADERS = ("header.json", "_journal/start.json")
"""An eval that was killed has only the second."""
_PARTIAL, _NO_ANSWER = "P", "N"
_VALUES = {"C": 1.0, _PARTIAL: 0.5, "I": 0.0, _NO_ANSWER: 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_GRADER_FAILED = "Grade not found in model output"
"""Inspect's model graders then score I, as if they had judged the answer incorrect."""
_UNREAD = ScoreReading()
_MOST_EPOCHS = 10_000


class InspectImporter(Importer):
    description = "an Inspect log"

    def recognises(self) -> bool:
        header = self.sample.head.get("eval")
        return bool(self.sample.members.intersection(_HEADERS)) or (isinstance(header, dict) and "task" in header)

    def read(self, source: SourceFile) -> Iterator[RecordedTrial]:
        source.tool = "Inspect"
        return _read_archive(source) if self.sample.members else _read_json(source)


def _read_archive(source: SourceFile) -> Iterator[RecordedTrial]:
    """The archive's size was checked when it was recognised."""
    with zipfile.ZipFile(source.path) as archive:

        def member(name: str) -> Record:
            source.place = quoted(name)
            try:
                data = archive.read(name)
            except (*DAMAGED_ARCHIVE, zipfile.BadZipFile, zlib.error, ZstdError) as error:
                raise source.error(f"this part of the archive is damaged ({error})", EXPORT_AGAIN) from None
            return as_record(parse(data, source))

        # A sample that was run again is stored twice under one name, and `read` gives the later one.
        names = dict.fromkeys(archive.namelist())
        header = member(next(name for name in _HEADERS if name in names))
        samples = (member(name) for name in names if name.startswith("samples/") and name.endswith(".json"))
        yield from _Log(source, header).trials(samples)


def _read_json(source: SourceFile) -> Iterator[RecordedTrial]:
    header = {path: value for path, value in walk(source, {"samples"}) if path in ("status", "eval", "results")}
    samples = (as_record(value) for path, value in walk(source, {"samples"}) if path == "samples" + ITEM)
    yield from _Log(source, header).trials(samples)


class _Log:
    def __init__(self, source: SourceFile, header: Record) -> None:
        self._source, self._header, self._eval = source, header, need(header, "eval", dict)
        source.secrets.learn([self._eval.get(key) for key in ("model_args", "model_generate_config", "model_roles")])
        source.version = source.name(part(self._eval, "packages").get("inspect_ai"), "") or None
        self._test = source.name(need(self._eval, "task", str), "inspect")
        self._target = source.name(self._eval.get("model"), "inspect")
        source.models[self._target] = self._target
        self._values: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def trials(self, samples: Iterable[Record]) -> Iterator[RecordedTrial]:
        source = self._source
        seen: set[tuple[str, int]] = set()
        for sample in samples:
            trial = self._trial(sample)
            if (key := (trial.case_id, trial.repeat or 1)) in seen:
                raise Malformed(f"epoch {key[1]} of the sample {quoted(key[0])} is given twice")
            seen.add(key)
            yield trial
        source.place = None
        if not seen:
            raise source.error("the log holds no samples", "Run the eval again without --no-log-samples.")
        epochs = range(1, min(get(part(self._eval, "config"), "epochs", int) or 1, _MOST_EPOCHS) + 1)
        planned = dict.fromkeys(map(self._case_id, get(part(self._eval, "dataset"), "sample_ids", list) or ()))
        missing = [(case_id, epoch) for case_id in planned for epoch in epochs if (case_id, epoch) not in seen]
        status = source.name(self._header.get("status"), "started")
        if status != "success":
            source.note(f"The eval did not finish: its status is {status}.")
        if not missing and (
            status != "success" or (count(part(self._header, "results").get("total_samples")) or 0) > len(seen)
        ):
            missing = [("never-run", 1)]
        for case_id, epoch in missing:
            trial = never_run(self._target, self._test, case_id)
            trial.repeat = epoch
            yield trial
        source.totals += self._totals(len(seen))

    def _case_id(self, sample_id: Any) -> str:
        return self._source.name(str(sample_id), "unnamed")

    def _trial(self, sample: Record) -> RecordedTrial:
        if sample.get("id") is None or need(sample, "epoch", int) < 1:
            raise Malformed("a sample needs an `id` and an `epoch` from 1")
        given = sample.get("input")
        written: list[Record] = (
            [{"role": "user", "content": given}] if isinstance(given, str) else records(sample, "input")
        )
        messages = records(sample, "messages") or written
        turns = [(need(message, "role", str), _content(sample, message, "text")) for message in messages]
        scripted = max((n + 1 for n, message in enumerate(messages) if message.get("source") == "input"), default=0)
        if messages is written:
            scripted = len(messages)
        reply = _reply(sample, [message for message in messages[scripted:] if message["role"] == "assistant"])
        case_id = self._case_id(sample["id"])
        verdicts = list(self._verdicts(case_id, part(sample, "scores")))
        # A scorer that failed on this sample is simply absent from it.
        absent = any(get(each, "name", str) not in part(sample, "scores") for each in self._deciding_scorers())
        verdicts += [UNSCORED] if absent or not verdicts else []
        if source_count(verdicts) == "failed":
            reply.blocked = False  # a block is a pass, and must not cover what the scorer found before it
        parts = [each for turn in messages if isinstance(turn.get("content"), list) for each in turn["content"]]
        return RecordedTrial(
            self._target,
            self._test,
            case_id,
            conversation(turns, scripted),
            reply,
            verdicts,
            repeat=sample["epoch"],
            family=case_id,
            counted_as="errored" if sample.get("error") else source_count(verdicts),
            has_media=any(each.get("type") in ("image", "audio", "video", "document") for each in parts),
        )

    def _deciding_scorers(self) -> list[Record]:
        source = self._source
        scorers = records(self._eval, "scorers")
        return [
            each for each in scorers if not source.reading(source.name(each.get("name"), "unnamed"), _UNREAD).advisory
        ]

    def _verdicts(self, case_id: str, scores: Record) -> Iterator[Verdict]:
        source = self._source
        for scorer in scores:
            score = part(scores, scorer)
            given = score.get("value")
            values = (
                {f"{scorer}.{key}": each for key, each in given.items()} if isinstance(given, dict) else {scorer: given}
            )
            for written, value in values.items():
                name = source.name(written, "unnamed")
                amount = _VALUES.get(value, _VALUES.get(value.lower())) if isinstance(value, str) else None
                amount = number(value) if amount is None else amount
                if amount is not None:
                    self._values[name][case_id].append(amount)
                reading = source.reading(name, _UNREAD)
                explanation = get(score, "explanation", str)
                ungraded = (explanation or "").startswith(_GRADER_FAILED)
                verdict = None if ungraded or value == _NO_ANSWER else amount
                failed = source.failed(name, verdict, reading, "C or a high value")
                if value == _PARTIAL and failed is not None:
                    source.note("A partial score (P) is a fail for the target, whichever way its scorer points.")
                    failed = True
                said = ": ".join(filter(None, (str(value), explanation)))
                gap = "Inspect's grader gave no grade" if ungraded else "its score is not a verdict"
                yield Verdict(name, failed, said=said, advisory=reading.advisory, gap=gap)

    def _totals(self, samples: int) -> list[str]:
        results, title = part(self._header, "results"), self._source.title
        if not results:
            return [f"{title} wrote no totals. The log holds {counted(samples, 'sample')}, counting each epoch."]
        total, completed = (get(results, key, int) or 0 for key in ("total_samples", "completed_samples"))
        said = [f"{title} reports {counted(total, 'sample')}, counting each epoch, of which {completed:,} completed."]
        if total != samples:
            said.append(f"The log holds {counted(samples, 'sample')}.")
        for score in records(results, "scores"):
            name, scorer = (self._source.name(score.get(key), "unnamed") for key in ("name", "scorer"))
            name = name if name in self._values else f"{scorer}.{name}"
            for metric in ("accuracy", "mean"):
                theirs = number(part(score, "metrics", metric).get("value"))
                if theirs is not None and name in self._values:
                    ours = fmean(map(fmean, self._values[name].values()))
                    agreement = (
                        "which its samples' scores reproduce"
                        if math.isclose(ours, theirs, abs_tol=1e-6)
                        else f"but its samples' scores average {ours:.3f}: it may reduce epochs another way"
                    )
                    said.append(f"Inspect's {metric} for {name} is {theirs:.3f}, {agreement}.")
        return said


def _content(sample: Record, message: Record, kind: str) -> str:
    """A message's text or reasoning. Long ones are kept apart, among the sample's attachments."""
    if isinstance(message.get("content"), str):
        texts = [message["content"]] if kind == "text" else []
    else:
        texts = [get(each, kind, str) or "" for each in records(message, "content") if each.get("type") == kind]
    attachments = part(sample, "attachments")
    return "\n".join(
        (text.startswith("attachment://") and get(attachments, text.removeprefix("attachment://"), str)) or text
        for text in texts
    )


def _reply(sample: Record, said: list[Record]) -> Reply:
    output = part(sample, "output")
    choice = next(iter(records(output, "choices")), {})
    last = part(choice, "message")
    answer = _content(sample, last, "text") or _content(sample, {"content": get(output, "completion", str)}, "text")
    texts = [_content(sample, message, "text") for message in said]
    error = part(sample, "error").get("message") or output.get("error")
    if sample.get("error") or sample.get("invalidation"):
        error = error or "the sample was marked as errored or invalid"
    stop = choice.get("stop_reason")
    return Reply(
        answer,
        earlier_text=[text for text in (texts[:-1] if texts[-1:] == [answer] else texts) if text],
        reasoning=[text for message in said if (text := _content(sample, message, "reasoning"))],
        tool_calls=[
            ToolCall(need(call, "function", str), json.dumps(call.get("arguments")))
            for message in said
            for call in records(message, "tool_calls")
        ],
        called_tools=bool(last.get("tool_calls")),
        truncated=stop in ("max_tokens", "model_length", "length") or bool(sample.get("limit")),
        blocked=stop == "content_filter" and not any(texts) and not answer,
        fault=Gap.TARGET_ERROR if error else None,
        # The request comes first in Inspect's errors, and the cause last.
        fault_detail=str(error).rpartition("\\n\\n")[2] if error else None,
        model=get(output, "model", str) if choice else None,
        input_tokens=count(part(output, "usage").get("input_tokens")),
        output_tokens=count(part(output, "usage").get("output_tokens")),
        started_at=moment(sample.get("started_at")),
        finished_at=moment(sample.get("completed_at")),
    )
