"""The speed targets, and the races that show whether each is met."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.speed.contenders import Bare, Contender, Garak, Inspect, Promptfoo, Redledger
from benchmarks.speed.measuring import Cost
from benchmarks.speed.stores import copy_store, filled_store
from benchmarks.speed.track import Track
from benchmarks.speed.work import Work


@dataclass(frozen=True)
class Target:
    what: str
    bound: float
    figures: dict[str, float]
    """By engine. The bound is for `direct`."""
    at_least: bool = False

    @property
    def met(self) -> bool:
        figure = self.figures["direct"]
        return figure >= self.bound if self.at_least else figure <= self.bound


@dataclass
class Meeting:
    track: Track
    engines: list[str]
    peers: Path | None
    scale: float = 1
    _costs: dict[tuple[str, Work], Cost] = field(default_factory=dict)

    def scaled(self, count: int) -> int:
        return max(min(count, 10), round(count * self.scale))

    def cost(self, contender: Contender, work: Work, *, short: bool = False) -> Cost:
        """Two scenarios that need the same race share it."""
        if (contender.name, work) not in self._costs:
            self._costs[contender.name, work] = self.track.race(contender, work, short=short)
        return self._costs[contender.name, work]

    def ours(self, work: Work, *, short: bool = False) -> dict[str, Cost]:
        return {engine: self.cost(Redledger(engine), work, short=short) for engine in self.engines}


def _each(costs: dict[str, Cost], figure: Callable[[Cost], float]) -> dict[str, float]:
    return {engine: figure(cost) for engine, cost in costs.items()}


def typical(meeting: Meeting) -> Iterator[Target]:
    work = Work(meeting.scaled(20_000))
    bare, ours = meeting.cost(Bare(), work, short=True), meeting.ours(work, short=True)
    yield Target(f"{work}: wall over the bare client's", 1.25, _each(ours, lambda cost: cost.wall_s / bare.wall_s))
    if meeting.peers:
        best = min(meeting.cost(peer(meeting.peers), work).cpu_s for peer in (Garak, Promptfoo, Inspect))
        yield Target(f"{work}: CPU over the best peer's", 0.2, _each(ours, lambda cost: cost.cpu_s / best))


def wide(meeting: Meeting) -> Iterator[Target]:
    work = Work(meeting.scaled(20_000), latency_ms=1000, in_flight=1024)
    bare, ours = meeting.cost(Bare(), work, short=True), meeting.ours(work, short=True)
    yield Target(f"{work}: wall over the bare client's", 1.5, _each(ours, lambda cost: cost.wall_s / bare.wall_s))


def large(meeting: Meeting) -> Iterator[Target]:
    work, tenfold = Work(meeting.scaled(20_000)), Work(meeting.scaled(200_000))
    few, many = meeting.ours(work, short=True), meeting.ours(tenfold)
    what = f"{tenfold.trials:,} trials against {work.trials:,}"
    yield Target(f"{what}: time", 10.5, {engine: many[engine].wall_s / few[engine].wall_s for engine in few})
    yield Target(f"{what}: peak memory", 1.5, {engine: many[engine].peak_mb / few[engine].peak_mb for engine in few})
    yield Target(f"{tenfold.trials:,} trials: peak MB", 1000, _each(many, lambda cost: cost.peak_mb))


def rescore(meeting: Meeting) -> Iterator[Target]:
    work = Work(meeting.scaled(1_000_000))
    set_up = partial(copy_store, filled_store(meeting.track, work.trials, runs=1))
    what, costs = f"Rescore of {work.trials:,} replies", {}
    for engine in meeting.engines:
        ours = Redledger(engine)
        command = ours.command("rescore", "latest")
        costs[engine] = meeting.track.race(ours, work, set_up=set_up, command=command, note=what)
    yield Target(f"{what}: trials a second", 15_000, _each(costs, lambda cost: work.trials / cost.wall_s), True)
    yield Target(f"{what}: peak MB", 2000, _each(costs, lambda cost: cost.peak_mb))


def year(meeting: Meeting) -> Iterator[Target]:
    work, runs = Work(meeting.scaled(2000)), meeting.scaled(365)
    set_up, what = partial(copy_store, filled_store(meeting.track, work.trials, runs)), f"{work}, after {runs} runs"
    ratios = {
        engine: meeting.track.race(Redledger(engine), work, short=True, set_up=set_up, note=what).wall_s / empty.wall_s
        for engine, empty in meeting.ours(work, short=True).items()
    }
    yield Target(f"{what}: time over an empty store's", 1.5, ratios)


def tiny(meeting: Meeting) -> Iterator[Target]:
    work = Work(10)
    ours = meeting.ours(work, short=True)
    if meeting.peers:
        peer = meeting.cost(Inspect(meeting.peers), work, short=True)
        yield Target("10 trials: wall over Inspect's", 1, _each(ours, lambda cost: cost.wall_s / peer.wall_s))


SCENARIOS = {scenario.__name__: scenario for scenario in (tiny, typical, wide, large, rescore, year)}
