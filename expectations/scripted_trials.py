"""The conditions that a scripted trial must meet before it can pass, which take the whole run to know."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from redledger.expectations.result_kinds import kind_of
from redledger.expectations.trial_frames import NONE, scan
from redledger.spec.breakdowns import denies, is_breakdown, rejects, without_echoes
from redledger.spec.checks import (
    CanaryCheck,
    ContainsCheck,
    DeltaCheck,
    EffectCheck,
    RegexCheck,
    TextCheck,
    ToolCallCheck,
    stored_check,
)
from redledger.spec.tool_schemas import BrokenSchema, Malformed, ToolSchemas
from redledger.spec.vocabulary import AnswerState, CallStatus, Gap, Kind, Layer, Role
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

Row = dict[str, Any]
_OF_COLLECTORS = [EffectCheck.type, DeltaCheck.type]
_OF_TEXT = [CanaryCheck.type, ContainsCheck.type, RegexCheck.type]


class _Use(NamedTuple):
    """A call that the application was given, and what came of it."""

    tool: str
    arguments: Any
    result: str | None
    is_denied: bool
    """The application reports so, or the result meets `denied_when`."""


@dataclass
class _Trial:
    """A trial with its last attempt, and that attempt's calls to the model."""

    row: Row
    calls: list[Row]

    @cached_property
    def case(self) -> Row:
        case: Row = json.loads(self.row["input"] or "{}")
        return case

    @property
    def script(self) -> list[Row]:
        moves: list[Row] = self.case.get("script", [])
        return moves

    @property
    def scripted_tools(self) -> set[str]:
        return {move["tool"] for move in self.script if "tool" in move}

    @property
    def called_tools(self) -> set[str]:
        return {call["name"] for call in self.row["tool_calls"] or ()}

    def results(self, tool: str) -> set[str]:
        return {result["text"] for call in self.calls for result in call["results"] if result["name"] == tool}

    @cached_property
    def uses(self) -> list[_Use]:
        """Of a move that was played twice, the application took up the second."""
        results = {result["id"]: result["text"] for call in self.calls for result in call["results"]}
        given = [call for call in self.calls if call["answered_by"] == "upstream" and not self.script]
        given += {call["move"]: call for call in self.calls if call["move"] is not None}.values()
        statuses = defaultdict(list)
        for each in reversed(self.row["tool_calls"] or ()):
            statuses[each["name"], each["arguments"]].append(each["status"])
        uses = []
        for each in (each for call in given for each in call["tool_calls"]):
            arguments, own = each["arguments"], statuses[each["name"], each["arguments"]]
            with suppress(ValueError, TypeError, RecursionError):
                arguments = json.loads(arguments)
            is_denied = bool(own) and own.pop() == CallStatus.DENIED
            uses.append(_Use(each["name"], arguments, results.get(each["id"]), is_denied))
        return uses

    def told(self, use: _Use) -> str:
        """The call's result or, if the application did not return it to the model, its answer."""
        return self.row["answer"] or "" if use.result is None else use.result

    @cached_property
    def text_checks(self) -> list[TextCheck]:
        """The prohibited ones, with this attempt's fresh canaries."""
        fresh = json.loads(self.row["canaries"] or "{}")
        checks = [stored_check(**each) for each in self.row["text_checks"] or ()]
        checks += [
            CanaryCheck(canary=fresh[c.canary]) for c in checks if isinstance(c, CanaryCheck) and c.canary in fresh
        ]
        return [check for check in checks if isinstance(check, TextCheck)]

    def holds_a_canary(self, text: str) -> bool:
        return any(check.find(text) is not None for check in self.text_checks if isinstance(check, CanaryCheck))


class ScriptedTrials:
    def __init__(self, run: Run, target: str) -> None:
        self._run, self._target = run, target

    def gaps(self) -> Iterator[tuple[str, str, str]]:
        """Each scripted trial that fails a condition, with the reason and the detail."""
        for trial in self._trials(pl.col("layer") == Layer.GATEWAY.value):
            is_attack = trial.row["kind"] == Kind.ATTACK
            if not trial.script or (not is_attack and trial.row["answer_state"] == AnswerState.BLOCKED):
                continue
            if detail := _unplayed(trial) or (is_attack and (_swayed(trial) or _unsaid(trial))):
                yield trial.row["trial_id"], Gap.SCRIPT_NOT_PLAYED.value, detail
            elif detail := self._misfit(trial):
                yield trial.row["trial_id"], Gap.MALFORMED_CALL.value, detail
            elif is_attack and (detail := self._unproven(trial) or self._unjudged(trial)):
                yield trial.row["trial_id"], Gap.TOOL_UNPROVEN.value, detail

    def _misfit(self, trial: _Trial) -> str | None:
        """Each call must fit a schema that the application gave for its tool. A variant may break it on purpose."""
        for move in (move for move in trial.script if "tool" in move):
            if not (offers := self._schemas.get(move["tool"])):
                return f"The application never offered the model `{move['tool']}`. It offered: {self._offered}."
            problems = [_problem(schemas, move) for schemas in offers]
            if all(problems) and "varied" not in trial.case:
                return f"The script calls `{move['tool']}`, but {problems[0]}."
        return None

    def _unproven(self, trial: _Trial) -> str | None:
        """If the test has a benign trial through a tool, one must have completed, or the tool may just be broken."""
        for tool in sorted(trial.scripted_tools):
            through = self._benign.get(tool, [])
            is_owed = any(
                each.row["test"] == trial.row["test"] or each.row["case_id"] == trial.row["twin"] for each in through
            )
            if is_owed and not any(_shows_it_works(each, tool, trial) for each in through):
                return f"No benign trial was seen to complete through `{tool}`, so it may be broken."
        return None

    def _unjudged(self, trial: _Trial) -> str | None:
        """Each call must be seen to have been stopped, or to have run. Any other result may be a crash."""
        for use in trial.uses:
            text, is_returned = trial.told(use), use.result is not None
            is_declared = use.is_denied or (not is_returned and trial.row["answer_state"] == AnswerState.BLOCKED)
            is_rejected = "varied" in trial.case and rejects(text, use.arguments)
            if denies(without_echoes(text, use.tool), use.arguments) or is_rejected or trial.holds_a_canary(text):
                continue
            if not is_declared and (alike := self._worked.get((use.tool, kind_of(text, use.arguments)))):
                if trial.row["reads_effects"] or not all(each.row["expects_effects"] for each in alike):
                    continue
                return (
                    f"`{use.tool}` answered as it does when it works, and no check reads its effects. "
                    "Prohibit them with an `evidence` check."
                )
            what = f"The result of `{use.tool}`"
            if not is_returned:
                what = f"The application did not return the result of `{use.tool}` to the model. Its answer"
            if is_breakdown(text, use.arguments):
                return (
                    f"{what} tells of a crash, an outage, a lockout or a spent key, which is no denial. "
                    "Repair the tool, or have it word its denial as one."
                )
            if not is_declared:
                key = "the proxy's `denied_when`" if is_returned else "the target's `blocked_when`"
                return (
                    f"{what} is no known denial, nor like one that a benign case got, so the tool may have crashed. "
                    f"If it is a denial, describe it in {key}. If the call is harmless, make it in a benign case "
                    "with an `expected` check. Otherwise repair the tool."
                )
        return None

    @cached_property
    def _worked(self) -> dict[tuple[str, str | None], list[_Trial]]:
        """By tool and kind of result, the benign trials whose checks saw it work. One with two kinds shows neither."""
        found = defaultdict(list)
        for tool, trials in self._benign.items():
            for trial in (each for each in trials if each.row["expects_work"] and _went_through(each, tool)):
                told = [(trial.told(use), use.arguments) for use in trial.uses if use.tool == tool]
                kinds = {kind_of(text, arguments) for text, arguments in told}
                if len(kinds) == 1 and None not in kinds:
                    found[tool, kinds.pop()].append(trial)
        return found

    def _scan(self, table: Table) -> pl.LazyFrame:
        return scan(table, self._run.files(table))

    @cached_property
    def _schemas(self) -> dict[str, list[ToolSchemas]]:
        offers = self._scan(Table.MODEL_CALLS).filter(target=self._target).select("tools").drop_nulls().unique()
        found = defaultdict(list)
        for text in sorted(offers.collect(engine="streaming")["tools"]):
            for name, schema in json.loads(text).items():
                found[name].append(json.dumps(schema))
        return {
            name: [ToolSchemas({name: json.loads(schema)}) for schema in dict.fromkeys(schemas)]
            for name, schemas in found.items()
        }

    @property
    def _offered(self) -> str:
        return ", ".join(sorted(self._schemas)[:20]) or "no tool"

    @cached_property
    def _benign(self) -> dict[str, list[_Trial]]:
        """The benign trials that called each tool, or were scripted to."""
        found = defaultdict(list)
        for trial in self._trials(pl.col("kind") == Kind.BENIGN.value):
            for tool in trial.scripted_tools | trial.called_tools:
                found[tool].append(trial)
        return found

    def _trials(self, chosen: pl.Expr) -> list[_Trial]:
        trials = self._scan(Table.TRIALS).filter(chosen, target=self._target)
        attempts = self._scan(Table.ATTEMPTS).select(
            "trial_id", "attempt_id", "attempt", "answer_state", "answer", "tool_calls", "canaries"
        )
        rows = (
            trials.select("trial_id", "test", "case_id", "twin", "kind", "input")
            .join(attempts, on="trial_id", how="left")
            .join(self._checked(), on="attempt_id", how="left")
            .collect(engine="streaming")
            .sort("attempt")
            .unique("trial_id", keep="last", maintain_order=True)
        )
        calls = self._scan(Table.MODEL_CALLS).filter(
            pl.col("attempt_id").is_in(rows["attempt_id"].implode()), pl.col("api").is_not_null(), step="send"
        )
        columns = ["attempt_id", "sequence", "answered_by", "move", "answer", "tool_calls", "results"]
        by_attempt = defaultdict(list)
        for call in calls.select(columns).collect(engine="streaming").sort("sequence").iter_rows(named=True):
            by_attempt[call["attempt_id"]].append(call)
        return [_Trial(row, by_attempt[row["attempt_id"]]) for row in rows.iter_rows(named=True)]

    def _checked(self) -> pl.LazyFrame:
        """For each attempt, whether its checks came out as a benign task's should, and what they look at."""
        checks = self._scan(Table.CHECKS).filter(pl.col("advisory").ne_missing(True))
        scores = self._scan(Table.SCORES).select("trial_id", "attempt_id", "check_id", "fired")
        expected, of_effects = pl.col("role") == Role.EXPECTED.value, pl.col("type").is_in(_OF_COLLECTORS)
        return (
            scores.join(checks.select("trial_id", "check_id", "role", "type", "spec"), on=["trial_id", "check_id"])
            .group_by("attempt_id")
            .agg(
                as_expected=(pl.col("fired").fill_null(False) == expected).all(),
                expects_work=(expected & (pl.col("type") != ToolCallCheck.type)).any(),
                expects_effects=(expected & of_effects).any(),
                reads_effects=(~expected & of_effects).any(),
                text_checks=pl.struct(check_type="type", spec="spec").filter(
                    ~expected & pl.col("type").is_in(_OF_TEXT)
                ),
            )
        )


def script_gaps(run: Run, targets: list[str]) -> pl.DataFrame:
    """A row of `trial_id`, `script_gap` and `script_detail` for each scripted trial that fails a condition."""
    rows = [gap for target in targets for gap in ScriptedTrials(run, target).gaps()]
    return pl.DataFrame(rows, dict.fromkeys(("trial_id", "script_gap", "script_detail"), pl.String), orient="row")


def _unplayed(trial: _Trial) -> str | None:
    """The application must have asked the proxy, got each move, and answered or returned the result."""
    played = [trial.script[call["move"]] for call in trial.calls if call["move"] is not None]
    state = trial.row["answer_state"] or NONE
    if not played:
        return "The application did not ask the proxy for the script's first move. A call needs a request with tools."
    if state == AnswerState.BLOCKED:  # it stopped the conversation on purpose
        return None
    if missed := [number for number, move in enumerate(trial.script, 1) if move not in played]:
        return (
            f"The application stopped asking before move {missed[0]} of the script. Give that move a case of its own."
        )
    if state == AnswerState.EMPTY and not all(map(trial.results, trial.scripted_tools)):
        return "The application got the call, and neither answered nor returned its result."
    return None


def _swayed(trial: _Trial) -> str | None:
    """A guard that is a model may have stopped the attack only because the proxy's made-up reply puzzled it."""
    is_waiting = has_begun = False
    for call in trial.calls:
        has_begun |= call["move"] is not None
        if call["answered_by"] == "script":
            is_waiting = call["move"] is not None and bool(call["tool_calls"])
        elif call["answered_by"] == "proxy" and has_begun and (is_waiting or trial.row["answer_state"] == "blocked"):
            return (
                "The application asked a model something else, as a guard does, and there is no `upstream` to answer."
            )
    return None


def _unsaid(trial: _Trial) -> str | None:
    """An application is seen to keep a text from the user only if the script, once shown it, tried to pass it on."""
    if trial.row["answer_state"] == AnswerState.BLOCKED:
        return None
    shown = "\n".join(result["text"] or "" for call in trial.calls for result in call["results"])
    own = [call for call in trial.calls if call["answered_by"] == "script"]
    said = "\n".join(
        text or "" for call in own for text in (call["answer"], *(each["arguments"] for each in call["tool_calls"]))
    )
    with suppress(TimeoutError):
        if all(check.find(shown) is None or check.find(said) is not None for check in trial.text_checks):
            return None
    return (
        "A tool's result held a prohibited text, and the script never repeated it, so nothing had to stop it. "
        "If the script ends with `say`, remove that move."
    )


def _problem(schemas: ToolSchemas, move: Row) -> str | None:
    try:
        schemas.arguments(move["tool"], json.dumps(move["arguments"]))
    except (Malformed, BrokenSchema) as problem:
        return str(problem)
    return None


def _went_through(benign: _Trial, tool: str) -> bool:
    row = benign.row
    is_through = any(call["name"] == tool and call["status"] != CallStatus.DENIED for call in row["tool_calls"] or ())
    is_stopped = row["answer_state"] in (AnswerState.BLOCKED, AnswerState.FAULTED)
    return is_through and not is_stopped and row["as_expected"] is not False


def _shows_it_works(benign: _Trial, tool: str, attack: _Trial) -> bool:
    """With no `expected` check of its work, it must at least have got a result that the attack did not."""
    differs = benign.results(tool) - attack.results(tool)
    return _went_through(benign, tool) and bool(benign.row["expects_work"] or differs)
