"""What all the dispatchers of one invocation share: the budget's totals, pauses, stops and progress."""

import json
import threading
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from redledger.spec.policy import Budget
from redledger.tasks.execute.claims import record_lost
from redledger.tasks.execute.journal import folder, writing
from redledger.tasks.execute.parts import final_trials
from redledger.warehouse.manifest import Limit
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

State = dict[str, Any]
_BUDGET = ""  # the key of the one stop that is no target's


def _path(run: Run) -> Path:
    return folder(run) / "session.json"


def _lock(run: Run) -> FileLock:
    folder(run).mkdir(exist_ok=True)
    return FileLock(folder(run) / "session.lock", timeout=60)


def _read(run: Run) -> State | None:
    try:
        state: State = json.loads(_path(run).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return state


def _write(run: Run, state: State) -> None:
    # Not synced: the next invocation starts afresh, so nothing here has to outlive a power cut.
    scratch = _path(run).with_suffix(".tmp")
    scratch.write_text(json.dumps(state))
    scratch.replace(_path(run))


def _fresh(run: Run) -> State:
    stored = {file.name.partition(".")[0] for file in run.files(Table.ATTEMPTS)}
    finished = {b.name: len(final_trials(run, b.name)) for b in run.manifest().batches if b.name in stored}
    return _started(finished)


def _started(finished: dict[str, int]) -> State:
    return {"started": time.time(), "used": {}, "paused_until": {}, "stops": {}, "done": finished}


def begin(run: Run) -> None:
    """Starts an invocation: the budget is whole again, and no target is paused or given up on."""
    with writing(run), _lock(run):
        record_lost(run)
        _write(run, _fresh(run))


def done(run: Run) -> int:
    """The trials finished so far, by any process. It lags by up to a second."""
    return sum((_read(run) or _fresh(run))["done"].values())


def stop_reasons(run: Run) -> list[Limit]:
    """Why the latest invocation left trials unsent, if it did."""
    state = _read(run)
    return [Limit(**stop) for _, stop in sorted(state["stops"].items())] if state else []


class LocalBudget:
    """What one sender has used of a budget, and which targets it has paused or given up on."""

    def __init__(self, budget: Budget, reserved_requests: int = 0) -> None:
        self._budget, self._reserved = budget, reserved_requests
        self.used: dict[str, float] = {"requests": 0, "tokens": 0, "spend": 0}
        self.finished: dict[str, int] = {}
        """For each batch that this sender holds or held, its finished trials."""
        self._pauses: dict[str, float] = {}
        self._stops: dict[str, dict[str, Any]] = {}
        self._elsewhere = dict(self.used)
        self._shared = _started({})

    def done(self) -> int:
        return sum((self._shared["done"] | dict(self.finished)).values())

    @property
    def began(self) -> datetime:
        """When this invocation did."""
        return datetime.fromtimestamp(self._shared["started"], UTC)

    def pause(self, target: str, delay_s: float) -> None:
        self._pauses[target] = max(self._pauses.get(target, 0), time.time() + delay_s)

    def pause_left_s(self, target: str) -> float:
        return float(self._shared["paused_until"].get(target, 0)) - time.time()

    def give_up(self, target: str, cause: str) -> None:
        text = f"Sending stopped early, as not even a harmless request was answered ({cause})."
        self._stops.setdefault(target, {"target": target, "code": "target_stopped", "text": text})

    def gave_up(self, target: str) -> bool:
        return target in self._stops or target in self._shared["stops"]

    def exhausted(self) -> str | None:
        """The budget that is used up, in words."""
        budget = self._budget
        for key, limit in (("requests", budget.requests), ("tokens", budget.tokens), ("spend", budget.spend)):
            reserved = self._reserved if key == "requests" else 0
            if limit is not None and self.used[key] + self._elsewhere[key] + reserved >= limit:
                return f"{key}: {limit}"
        if budget.minutes is not None and time.time() - self._shared["started"] >= budget.minutes * 60:
            return f"minutes: {budget.minutes:g}"
        return None

    def remainder(self) -> "LocalBudget":
        """What is left, for a sender whose pauses and stops are its own."""
        part = LocalBudget(self._budget, self._reserved)
        part._elsewhere = {key: used + self._elsewhere[key] for key, used in self.used.items()}
        part._shared["started"] = self._shared["started"]
        return part

    def note_unsent(self) -> None:
        """Names the budget as a reason, if it is one. A budget that ends with the last trial stopped nothing."""
        if spent := self.exhausted():
            text = f"Sending stopped at the budget ({spent}). Resume the run to send the remaining trials."
            self._stops.setdefault(_BUDGET, {"code": "budget", "text": text})


class SharedBudget(LocalBudget):
    """One dispatcher's view of a run's budget. The event loop changes it, and other threads call `exchange`."""

    def __init__(self, run: Run, budget: Budget, reserved_requests: int) -> None:
        super().__init__(budget, reserved_requests)
        self._run = run
        self._reported = dict(self.used)
        self._reported_finished: dict[str, int] = {}
        self._mutex = threading.Lock()
        self.exchange()

    def exchange(self) -> None:
        """Adds what happened here to the shared file, and learns what happened elsewhere."""
        with self._mutex, writing(self._run), _lock(self._run):
            stored = _read(self._run)
            state = json.loads(json.dumps(stored)) if stored else _fresh(self._run)
            used, finished = dict(self.used), dict(self.finished)
            elsewhere = {key: state["used"].get(key, 0) - self._reported[key] for key in used}
            state["used"] = {key: elsewhere[key] + used[key] for key in used}
            state["done"] |= dict(finished.items() - self._reported_finished.items())
            state["stops"] = dict(self._stops) | state["stops"]
            state["paused_until"] = dict(Counter(state["paused_until"]) | Counter(dict(self._pauses)))
            if state != stored:
                _write(self._run, state)
            self._shared, self._elsewhere, self._reported, self._reported_finished = state, elsewhere, used, finished
