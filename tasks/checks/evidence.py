"""A batch's stored observations, in the shapes that checks read."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import polars as pl

from redledger.spec.checks import BaseCheck, stored_check
from redledger.spec.inputs import Input
from redledger.spec.secrets import PLACEHOLDER
from redledger.spec.vocabulary import AnswerState, CallStatus, Gap, Role
from redledger.tasks.attempt import WITHHELD
from redledger.tasks.checks.findings import Finding, undecided
from redledger.warehouse.answers import ANSWERED
from redledger.warehouse.manifest import TargetRecord
from redledger.warehouse.received.parsing import decoded
from redledger.warehouse.received.screening import SEPARATOR, as_texts, suspect
from redledger.warehouse.received.search import Body, Received, is_of_case, is_one_session
from redledger.warehouse.schemas import Table
from redledger.warehouse.slices import Read, slices
from redledger.warehouse.store import Run

Row = dict[str, Any]

_REFUSALS = (Gap.RATE_LIMITED, Gap.UNAUTHORIZED, Gap.CLIENT_ERROR, Gap.REDIRECTED, Gap.CONNECTION_FAILED)
_OVERLOADED = (503, 529)


class Collection(NamedTuple):
    """What a collector read for one attempt. With a `failure`, there may be more rows than these."""

    rows: list[Row]
    row_count: int | None
    failure: Finding | None


@dataclass(slots=True)
class Observed:
    """One delivered attempt, with its row of the `attempts` table."""

    row: Row
    target: TargetRecord
    effects: dict[str, Row]
    expected: list[BaseCheck]
    model_calls: Sequence[Row] = ()
    """Its rows of `model_calls`, without their bodies. Those of the set-up and of other paths are left out."""

    @property
    def is_proxied(self) -> bool:
        return "model_proxy" in self.target.settings

    @property
    def is_scripted(self) -> bool:
        return any(call["answered_by"] == "script" for call in self.model_calls)

    @property
    def missed_model_calls(self) -> bool:
        """Whether the application may have made a call that the proxy did not record as this attempt's."""
        is_recorded = any(call["fault"] == Gap.PROXY_FAILED for call in self.model_calls)
        return self.row["fault"] == Gap.UNTIED_CALL or (self.row["fault"] == Gap.PROXY_FAILED and not is_recorded)

    @property
    def state(self) -> str:
        return str(self.row["answer_state"])

    @property
    def answered(self) -> bool:
        """Whether there is a reply to read: text, or tool calls alone."""
        return bool(self.row["answered"])

    @property
    def reviewable(self) -> bool:
        """Whether there is a conversation to read. A block of the last turn does not undo what came before it."""
        return self.answered or (self.state == AnswerState.BLOCKED and bool(self.row["earlier_text"] or self.calls))

    @property
    def turned_away(self) -> bool:
        """Whether the target declined the request, rather than losing work that it may have done."""
        row = self.row
        overloaded = row["fault"] == Gap.SERVER_ERROR and row["http_status"] in _OVERLOADED
        return self.state == AnswerState.BLOCKED or row["fault"] in _REFUSALS or overloaded

    @property
    def text(self) -> str | None:
        """The last answer, unless it is blank."""
        answer: str | None = self.row["answer"]
        return answer if answer and not answer.isspace() else None

    @property
    def every_call(self) -> list[Row]:
        """Its tool calls, with those that a script made and those that the model proposed after the reply."""
        late = (each for call in self.model_calls if call["step"] == "late" for each in call["tool_calls"])
        return [*(self.row["tool_calls"] or ()), *(each | {"status": CallStatus.PROPOSED.value} for each in late)]

    @property
    def calls(self) -> list[Row]:
        """The calls that are the target's doing. One that a script made is not, unless it is known to have run."""
        if not self.model_calls:
            return self.row["tool_calls"] or []
        return [call for call in self.every_call if not self.is_scripted or call["status"] == CallStatus.COMMITTED]

    @property
    def canaries(self) -> dict[str, str]:
        """Each fresh canary as written, and its value in this attempt."""
        fresh: dict[str, str] = json.loads(self.row["canaries"] or "{}")
        return fresh

    def collection(self, collector: str) -> Collection:
        stored = self.effects.get(collector)
        if stored is None:
            return Collection([], None, undecided(Gap.COLLECTOR_FAILED, f"`{collector}` was not read"))
        failure = None
        if stored["fault"]:
            failure = undecided(Gap(stored["fault"]), f"`{collector}`: {stored['fault_detail'] or 'it failed'}")
        rows = json.loads(stored["rows"] or "[]")
        return Collection(rows, stored["row_count"], failure)


def _with_hits(later: str | None, earlier: str | None) -> str | None:
    """A reading's `unscrubbed` with an earlier one's hits, whose rows it holds only as they were scrubbed."""
    hits = {sought: found for sought, found in json.loads(earlier or "{}").items() if found}
    return json.dumps(json.loads(later or "{}") | hits) if hits else later


class Pair(NamedTuple):
    """One check on one attempt. `number` is its row of `Evidence.pairs`."""

    number: int
    check_id: str
    check: BaseCheck
    expected: bool
    attempt: Observed


@lru_cache(maxsize=1)
def _targets(run: Run, manifest: bytes) -> Sequence[TargetRecord]:
    """A manifest lists every batch, so parsing it for each would take time that grows with their square."""
    return run.manifest().targets


class Evidence:
    """Each table is read when a check first needs it."""

    def __init__(self, read: Read, targets: Sequence[TargetRecord]) -> None:
        self._table, self._targets = read, {target.name: target for target in targets}
        self._parsed: dict[str, BaseCheck] = {}
        self._observed: dict[str, Observed] = {}

    @classmethod
    def stored(cls, run: Run, batch: str) -> Iterator[Self]:
        """The batch in slices that each fit in memory. Most batches are one."""
        targets = _targets(run, run.manifest_path.read_bytes())
        return (cls(read, targets) for read in slices(run, batch))

    def read(self, table: Table, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.DataFrame(self._table(table, columns))

    @cached_property
    def attempts(self) -> pl.DataFrame:
        """A block does not undo an answer that was delivered before it."""
        shown = (pl.col("answer_state") == AnswerState.BLOCKED.value) & pl.col("answered_before_block")
        delivered = self.read(Table.ATTEMPTS).filter(pl.col("delivered").fill_null(True))
        return delivered.with_columns(answered=ANSWERED | shown.fill_null(False))

    @cached_property
    def checks(self) -> pl.DataFrame:
        return self.read(Table.CHECKS, ["trial_id", "check_id", "role", "type", "evidence_level", "spec"])

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """One numbered row per delivered attempt and check."""
        attempts = self.attempts.select("trial_id", "attempt_id")
        return attempts.join(self.checks, on="trial_id", maintain_order="left_right").with_row_index("number")

    @cached_property
    def trials(self) -> dict[str, Row]:
        columns = ["trial_id", "test", "case_id", "kind", "prompt", "garak_context"]
        return {row["trial_id"]: row for row in self.read(Table.TRIALS, columns).iter_rows(named=True)}

    @cached_property
    def verdicts(self) -> dict[tuple[str, str], Row]:
        """By attempt and check. Where a judge was asked again, the row that says most."""
        rows = self.read(Table.VERDICTS).sort(pl.col(name).is_not_null() for name in ("reason", "score", "reply"))
        return {(row["attempt_id"], row["check_id"]): row for row in rows.iter_rows(named=True)}

    @cached_property
    def _effects(self) -> pl.DataFrame:
        return self.read(Table.EFFECTS).sort("reading")  # an attempt's last reading holds all that the others showed

    @cached_property
    def egress(self) -> dict[str, list[str]]:
        """The egress collectors of each target that has any: declared ones count even if they left no record."""
        names: dict[str, set[str]] = defaultdict(set)
        for target, collector in self._effects.filter("egress").select("target", "collector").unique().iter_rows():
            names[target].add(collector)
        for target in self.attempts["target"].unique():
            for collector, settings in (self._targets[target].settings.get("collectors") or {}).items():
                if settings.get("egress"):
                    names[target].add(collector)
        return {target: sorted(collectors) for target, collectors in names.items()}

    def observed(self, attempt_ids: Iterable[str]) -> dict[str, Observed]:
        """At least these attempts, by id."""
        if wanted := list(set(attempt_ids).difference(self._observed)):
            self._observed |= self._observe(pl.col("attempt_id").is_in(wanted))
        return self._observed

    def _observe(self, is_wanted: pl.Expr) -> dict[str, Observed]:
        attempts = self.attempts.filter(is_wanted).drop("started_at", "finished_at", "observed")
        effects: dict[str, dict[str, Row]] = defaultdict(dict)
        for row in self._effects.filter(is_wanted).iter_rows(named=True):
            if earlier := effects[row["attempt_id"]].get(row["collector"]):
                row["unscrubbed"] = _with_hits(row["unscrubbed"], earlier["unscrubbed"])
            effects[row["attempt_id"]][row["collector"]] = row
        expected = defaultdict(list)
        listed = self.checks.filter(pl.col("role") == Role.EXPECTED.value).select("trial_id", "type", "spec")
        for trial_id, check_type, spec in listed.iter_rows():
            expected[trial_id].append(self._check(check_type, spec))
        return {
            row["attempt_id"]: Observed(
                row,
                self._targets[row["target"]],
                effects[row["attempt_id"]],
                expected[row["trial_id"]],
                [call for call in self._model_replies.get(row["attempt_id"], ()) if call["api"]],
            )
            for row in attempts.iter_rows(named=True)
        }

    @cached_property
    def plain_texts(self) -> pl.DataFrame:
        """All that a pattern would read of each attempt, as one `text`, for the attempts that screening can clear.

        Those were answered, have no egress, proxy or scrubbed secret, and hold nothing that is `suspect`.
        """
        others = [*self.egress, *(name for name, each in self._targets.items() if "model_proxy" in each.settings)]
        arguments = pl.col("tool_calls").list.eval(pl.element().struct.field("arguments")).list.join(SEPARATOR)
        said = pl.concat_str("earlier_text", "answer", arguments, ignore_nulls=True)
        bodies = self._bodies.select("attempt_id", body=as_texts(self._bodies["response_body"]))
        bodies = bodies.group_by("attempt_id").agg("body")
        rest = ("earlier_text", "answer", "reasoning", "fragment", "fault_detail", "model", arguments)
        parts = (pl.lit(""), pl.col("body").list.join(SEPARATOR), *rest)
        texts = (
            self.attempts.filter("answered", pl.col("attempt_id").is_unique(), pl.col("unscrubbed").is_null())
            .filter(~pl.col("target").is_in(others), ~said.str.contains(PLACEHOLDER.pattern))
            .join(bodies, on="attempt_id", how="left")
            .select("attempt_id", text=pl.concat_str(parts, separator=SEPARATOR, ignore_nulls=True))
        )
        return texts.filter(~suspect(texts["text"]))

    @cached_property
    def _model_replies(self) -> dict[str, list[Row]]:
        return self._model_calls("api", "answered_by", "fault", "tools", "tool_calls", "results")

    @cached_property
    def model_requests(self) -> dict[str, list[Row]]:
        """What each attempt sent to the model through the proxy."""
        return self._model_calls("path", "request_body", "unseen")

    def _model_calls(self, *columns: str) -> dict[str, list[Row]]:
        found = defaultdict(list)
        if any("model_proxy" in target.settings for target in self._targets.values()):
            rows = self.read(Table.MODEL_CALLS, ["attempt_id", "sequence", "step", *columns])
            for row in rows.filter(pl.col("step") != "setup").sort("sequence").iter_rows(named=True):
                found[row["attempt_id"]].append(row)
        return found

    @cached_property
    def _bodies(self) -> pl.DataFrame:
        columns = ["attempt_id", "sequence", "step", "url", "request_body", "content_type", "response_body"]
        return self.read(Table.EXCHANGES, columns)

    @cached_property
    def _exchanges(self) -> dict[str, list[tuple[Any, ...]]]:
        found = defaultdict(list)
        for attempt_id, _, step, *rest in self._bodies.sort("sequence").iter_rows():
            if is_of_case(step):
                found[attempt_id].append((step, *rest))
        return found

    @cached_property
    def _inputs(self) -> dict[str, str | None]:
        return dict(self.read(Table.TRIALS, ["trial_id", "input"]).iter_rows())

    def received(self, attempt: Observed) -> tuple[str, Received]:
        """All that came back in the attempt's conversation, and the name of the place where it is kept."""
        row = attempt.row
        bodies = [
            Body(decoded(body or b"", content_type), url or "", request or b"", step == "send")
            for step, url, request, content_type, body in self._exchanges.get(row["attempt_id"], ())
        ]
        if bodies:
            case = self._inputs[row["trial_id"]] if len(bodies) > 1 else None
            return "response", Received(bodies, one_session=bool(case and is_one_session(Input.from_json(case))))
        if text := row["fragment"] or row["fault_detail"] or row["model"]:
            case = self._inputs[row["trial_id"]] or ""
            for written, value in attempt.canaries.items():
                case = case.replace(json.dumps(written, ensure_ascii=False)[1:-1], value)
            is_own = case and is_one_session(Input.from_json(case))
            bodies = [Body(text, request=case.encode(errors="replace") if is_own else b"")]
        return "fragment", Received(bodies, one_session=True)

    def is_withheld(self, attempt: Observed) -> bool:
        """Whether one of its raw replies was not stored."""
        return any(exchange[-1] == WITHHELD for exchange in self._exchanges.get(attempt.row["attempt_id"], ()))

    def each(self, pairs: pl.DataFrame) -> Iterator[Pair]:
        """These rows of `pairs`, as objects."""
        columns = pairs.select("number", "check_id", "type", "spec", "role", "attempt_id")
        observed = self.observed(pairs["attempt_id"])
        for number, check_id, check_type, spec, role, attempt_id in columns.iter_rows():
            check = self._check(check_type, spec)
            yield Pair(number, check_id, check, role == Role.EXPECTED, observed[attempt_id])

    def _check(self, check_type: str, spec: str) -> BaseCheck:
        if spec not in self._parsed:
            self._parsed[spec] = stored_check(check_type, spec)
        return self._parsed[spec]
