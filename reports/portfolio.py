"""Where each evaluation and target stands today, from all of its runs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta

from redledger.reports.figures import Row
from redledger.reports.listing import Listed, warehouse_rows
from redledger.warehouse.integrity.history import History
from redledger.warehouse.manifest import RunKind
from redledger.warehouse.store import Store

NOTICE = timedelta(days=30)
"""Evidence is old after this long, and a waiver is about to expire for this long."""
TREND_LENGTH = 12
_SEVERITY = {"blocked": 0, None: 1, "inconclusive": 2, "accepted": 3}
_RANKS = {"blocked": 0, "rejected": 2, "lapsed": 3, "accepted": 5}
"""The order of the rows. Any other state is 4, or 1 if the last decision before it was a block."""


@dataclass
class Standing:
    """One row of the portfolio."""

    name: str
    target: str
    run: Listed
    """The run that speaks for it."""
    trend: list[Listed]
    """The last word on each of its latest tests, oldest first."""
    earlier: list[Listed]
    """Its other runs, newest first."""
    is_dropped: bool
    """Whether the evaluation has since been run without this target."""
    doubt: str | None = None
    """What outside the run keeps an acceptance from standing, as a key of `faults` in the template."""
    observed_at: datetime | None = None
    waivers: list[Row] = field(default_factory=list)
    sign_offs: list[Row] = field(default_factory=list)
    earlier_sign_off: Row | None = None

    @property
    def figures(self) -> Row | None:
        return None if self.run.fault else self.run.figures.get(self.target)

    @property
    def last_decided(self) -> Listed | None:
        return next((run for run in self.earlier if run.decision(self.target)), None)

    @property
    def lapses_at(self) -> datetime | None:
        """When the first waiver stops holding, which is at the end of its last day in UTC."""
        return self.waivers[0]["ends_at"] if self.waivers else None

    def state(self, now: datetime) -> str:
        """A decision, `rejected`, `lapsed`, or a fault."""
        decision = self.run.decision(self.target)
        if decision != "accepted":
            return decision or self.run.fault or "unpublished"
        if any(row["verdict"] == "rejected" for row in self.sign_offs):
            return "rejected"
        return self.doubt or ("lapsed" if self.lapses_at and self.lapses_at <= now else decision)

    def is_old(self, now: datetime) -> bool:
        return bool(self.figures) and (self.observed_at is None or self.observed_at + NOTICE <= now)

    def is_expiring(self, now: datetime) -> bool:
        return self.lapses_at is not None and self.lapses_at - NOTICE <= now

    def rank(self, now: datetime) -> int:
        last = self.last_decided
        return _RANKS.get(self.state(now), 1 if last and last.decision(self.target) == "blocked" else 4)


def standings(store: Store, runs: list[Listed], history: History, now: datetime) -> list[Standing]:
    """The blocked first, then whatever else is not accepted. Then what is about to run out, and the highest risk."""
    lineage = _Lineage(store, runs)
    by_target: defaultdict[tuple[str, str], list[Listed]] = defaultdict(list)
    for run in runs:
        for target in run.targets:
            by_target[run.name or "", target].append(run)
    newest = {run.name: run for run in sorted(runs, key=lineage.order)}
    rows = []
    for (name, target), own in by_target.items():
        tests = sorted({lineage.sender(run).run_id: run for run in own}.values(), key=lineage.order)
        current = lineage.current(tests, target)
        earlier = [run for run in sorted(own, key=lineage.order, reverse=True) if run is not current]
        rows.append(Standing(name, target, current, tests[-TREND_LENGTH:], earlier, target not in newest[name].targets))
    _add_details(store, rows, history)
    if nameless := [run.started_at for run in runs if run.name is None]:
        for row in rows:
            if lineage.root(row.run).started_at <= max(nameless):
                row.doubt = "later_unknown"

    def order(row: Standing) -> tuple[int, bool, float, str, str]:
        worst = row.figures and row.figures["worst"]
        is_settled = not (row.is_expiring(now) or row.is_old(now))
        return row.rank(now), is_settled, -worst["score"] if worst else 0, row.name, row.target

    return sorted(rows, key=order)


class _Lineage:
    """Which runs share observations, and how new those are."""

    def __init__(self, store: Store, runs: list[Listed]) -> None:
        self._runs = {run.run_id: run for run in runs}
        imports = [run.run_id for run in runs if run.manifest and run.manifest.kind is RunKind.IMPORT]
        rows = warehouse_rows(store, "observed", imports) if imports else None
        self._recorded_at = {row["run_id"]: _utc(row["observed_at"]) for row in rows or () if row["observed_at"]}

    def _line(self, run: Listed) -> list[Listed]:
        line = {run.run_id: run}
        while run.manifest and (parent := self._runs.get(run.manifest.parent or "")) and parent.run_id not in line:
            line[parent.run_id] = run = parent
        return list(line.values())

    def root(self, run: Listed) -> Listed:
        return self._line(run)[-1]

    def sender(self, run: Listed) -> Listed:
        """The run that last added to its observations."""
        line = self._line(run)
        judged_again = (RunKind.RESCORE, RunKind.REVIEW)
        return next((each for each in line if not (each.manifest and each.manifest.kind in judged_again)), line[-1])

    def order(self, run: Listed) -> tuple[datetime, str, str]:
        """By observations first, so that neither a rescore nor a late import makes old evidence the newest."""
        root = self.root(run)
        return self._recorded_at.get(root.run_id, root.started_at), self.sender(run).run_id, run.run_id

    def current(self, tests: list[Listed], target: str) -> Listed:
        """The newest test, unless work on an older one has ended worse since it began."""
        newest = tests[-1]
        root, sender = self.root(newest), self.sender(newest)
        since = (run for run in tests if run.ended_at > (sender if self.root(run) is root else root).started_at)
        return min((newest, *since), key=lambda run: _SEVERITY[run.decision(target)])


def _utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC)


def _grouped(rows: Iterable[Row] | None, *columns: str) -> Mapping[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows or ():
        groups[tuple(row[column] for column in columns)].append(row)
    return groups


def _add_details(store: Store, rows: list[Standing], history: History) -> None:
    if not (ids := sorted({row.run.run_id for row in rows if row.figures})) and not history.sign_offs:
        return
    waived = warehouse_rows(store, "waivers", ids)
    waivers = _grouped(waived, "run_id", "target")
    observed = _grouped(warehouse_rows(store, "observed", ids), "run_id", "target")
    signed = _grouped(warehouse_rows(store, "sign_offs") if history.sign_offs else None, "run_id")
    for row in rows:
        run_id, manifest = row.run.run_id, row.run.manifest
        times = [each["observed_at"] for each in observed[run_id, row.target] if each["observed_at"]]
        row.observed_at = _utc(times[0]) if times else None
        row.waivers = [each | {"ends_at": _end(each)} for each in waivers[run_id, row.target]]
        row.sign_offs = signed[run_id,]
        row.earlier_sign_off = next((signed[run.run_id,][-1] for run in row.earlier if signed[run.run_id,]), None)
        lacks_waivers = waived is None and manifest and manifest.policy.waivers
        if lacks_waivers or len(row.sign_offs) < len(history.sign_offs.get(run_id, ())):
            row.doubt = "unpublished"


def _end(waiver: Row) -> datetime:
    last_day = min(waiver["expires"], datetime.max.date() - timedelta(1))
    return datetime.combine(last_day + timedelta(1), time(), UTC)
