"""A new plan laid over a run's stored trials."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import polars as pl

from redledger.spec.checks import CanaryCheck, JudgeCheck
from redledger.spec.hashing import canonical
from redledger.spec.vocabulary import Kind
from redledger.tasks.deriving.lineage import named
from redledger.tasks.plan.plan import Plan
from redledger.tasks.plan.planned import Row
from redledger.warehouse.manifest import Batch, Limit
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, to_arrow

Key = tuple[str, str]
"""A test, and the id of one of its cases."""

CODES = ("cases_changed", "cases_lacking", "cases_never_sent")
"""Of the limits that hold only until another plan is applied."""
_REVISED = ("kind", "channel", "complexity", "family", "holdout", "twin", "why", "revision", "case_hash")
_CACHED_CASES = 20_000
_HEADERS = (
    "Response headers are not stored, so a canary that this rescore added was not sought in them. "
    "Start a new run to search them."
)


class Revision:
    """Gives a stored trial the checks of the planned case with its target, test, id and input, if there is one."""

    def __init__(self, parent: Run, plan: Plan) -> None:
        self.plan = plan
        self._parent, self._stored = parent, {target.name: target for target in parent.manifest().targets}
        self._plans = {planned.target.name: planned for planned in plan.targets}
        self._unseen = {name: set(planned.cases) for name, planned in self._plans.items()}
        self._changed: dict[str, set[Key]] = defaultdict(set)
        self._lacking: dict[str, set[Key]] = defaultdict(set)
        self._unplanted: dict[str, set[Key]] = defaultdict(set)
        self._new_canaries: set[str] = set()
        self._applied: set[tuple[str, str]] = set()
        self._rows = lru_cache(_CACHED_CASES)(self._planned_rows)

    def apply(self, batch: Batch, trials: pl.DataFrame, run: Run) -> pl.DataFrame:
        """The batch's revised trials, once their checks and the verdicts that those can reuse are in `run`."""
        revised, checks = [], []
        planned = trials.filter(pl.col("search_try").is_null())  # a searched try keeps its checks, and so its hit
        for trial_id, test, case_id, input_hash in planned["trial_id", "test", "case_id", "input_hash"].iter_rows():
            rows = self._rows(batch.target, test, case_id)
            if rows is None:
                self._lacking[batch.target].add((test, case_id))
            elif rows[0]["input_hash"] != input_hash:
                self._changed[batch.target].add((test, case_id))
            else:
                self._applied.add((batch.target, test))
                revised.append(rows[0] | {"trial_id": trial_id})
                checks += [check | {"trial_id": trial_id} for check in rows[1]]
        stored = pl.DataFrame(self._parent.read(Table.CHECKS, batch.name))
        new = pl.DataFrame(to_arrow(Table.CHECKS, checks))
        changes = pl.DataFrame(to_arrow(Table.TRIALS, revised)).select("trial_id", "garak_context", *_REVISED)
        run.write(Table.CHECKS, batch.name, pl.concat([stored.join(changes, "trial_id", how="anti"), new]).to_arrow())
        added = new.join(stored, ["trial_id", "check_id"], how="anti")
        self._reuse_verdicts(batch, stored, added, run)
        self._note_unplanted(batch.target, trials, added)
        # Text that was once held out is never disclosed by a rescore.
        return trials.update(changes, "trial_id", include_nulls=True).with_columns(
            holdout=pl.col("holdout") | trials["holdout"]
        )

    def _planned_rows(self, target: str, test: str, case_id: str) -> tuple[Row, list[Row]] | None:
        found = self._plans[target].cases.get((test, case_id)) if target in self._plans else None
        if found is None:
            return None
        self._unseen[target].discard((test, case_id))
        trial, checks = found[0].rows(target, 1, "")
        return {name: trial[name] for name in ("input_hash", "garak_context", *_REVISED)}, checks

    def _reuse_verdicts(self, batch: Batch, stored: pl.DataFrame, added: pl.DataFrame, run: Run) -> None:
        """A judge's check gets a new id when it turns advisory or deciding, but its verdict stands."""

        def rubrics(checks: pl.DataFrame) -> pl.DataFrame:
            spec = pl.col("spec").str.json_decode(pl.Struct({"judge": pl.String, "using": pl.String}))
            return checks.filter(type=JudgeCheck.type).select("trial_id", "check_id", spec.struct.unnest())

        if JudgeCheck.type not in added["type"]:
            return
        same = rubrics(stored).join(rubrics(added), ["trial_id", "judge", "using"], suffix="_new", nulls_equal=True)
        verdicts = pl.DataFrame(self._parent.read(Table.VERDICTS, batch.name)).join(same, ["trial_id", "check_id"])
        if verdicts.height:
            run.write(
                Table.VERDICTS, f"{batch.name}.{run.id}", verdicts.with_columns(check_id="check_id_new").to_arrow()
            )

    def _note_unplanted(self, target: str, trials: pl.DataFrame, added: pl.DataFrame) -> None:
        """The file's target may hold a canary that the tested one never had."""
        if CanaryCheck.type not in added["type"]:
            return
        self._new_canaries.add(target)
        settings = canonical(self._stored[target].settings)
        canaries = added.filter(type=CanaryCheck.type).join(trials.filter(kind=Kind.ATTACK.value), "trial_id")
        for spec, whole, test, case_id in canaries["spec", "input", "test", "case_id"].iter_rows():
            canary = canonical(json.loads(spec)["canary"])[1:-1]
            if canary not in settings and canary not in whole:
                self._unplanted[target].add((test, case_id))

    def tests(self) -> list[Row]:
        """The `tests` table. Call it, and `limits`, once every batch is applied."""
        return [
            self._plans[row["target"]].tests[row["test"]].row(row["target"])
            if (row["target"], row["test"]) in self._applied
            else row
            for row in self._parent.read(Table.TESTS).to_pylist()
        ]

    def limits(self) -> Iterator[Limit]:
        for target in sorted(self._new_canaries):
            yield Limit(target=target, code="headers_unsearched", text=_HEADERS)
        caveats = {
            "cases_changed": (
                self._changed,
                "The file changed the input of these cases, which keep their stored checks",
            ),
            "cases_lacking": (self._lacking, "The file lacks these cases, which keep their stored checks"),
            "cases_never_sent": (self._unseen, "These cases of the file were never sent, and are in no denominator"),
            "unplanted_canary": (self._unplanted, "A new check looks for a canary that redledger did not plant in"),
        }
        for code, (by_target, says) in caveats.items():
            for target, keys in by_target.items():
                if not keys:
                    continue
                text = f"{says}: {named(f'{test}/{case_id}' for test, case_id in keys)}."
                if target in self._stored:
                    yield Limit(target=target, code=code, text=text)
                else:
                    yield Limit(code=code, text=f"The file's target {target} was not tested. {text}")
