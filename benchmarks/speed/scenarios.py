"""The speed targets, and the races that show whether each is met."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.speed.contenders import Bare, Contender, FirstRelease, Garak, Inspect, Promptfoo, Redledger
from benchmarks.speed.measuring import Cost
from benchmarks.speed.services import dask_cluster, prefect_server
from benchmarks.speed.stores import copy_store, filled_store
from benchmarks.speed.track import Track
from benchmarks.speed.work import Work


@dataclass(frozen=True)
class Target:
    what: str
    at_most: float | None
    figure: float

    @property
    def met(self) -> bool:
        return self.at_most is None or self.figure <= self.at_most


@dataclass
class Meeting:
    track: Track
    peers: dict[str, Path]
    """The folder of each peer that takes part."""
    scale: float = 1
    _costs: dict[tuple[str, Work], Cost] = field(default_factory=dict)

    def scaled(self, count: int) -> int:
        return max(min(count, 10), round(count * self.scale))

    def cost(self, contender: Contender, work: Work, *, short: bool = True) -> Cost:
        """Two scenarios that need the same race share it."""
        if (contender.name, work) not in self._costs:
            self._costs[contender.name, work] = self.track.race(contender, work, short=short)
        return self._costs[contender.name, work]

    def ratio(self, contender: Contender, other: Contender, work: Work) -> float:
        """One's wall time over the other's."""
        return self.cost(contender, work).wall_s / self.cost(other, work).wall_s


def typical(meeting: Meeting) -> Iterator[Target]:
    work = Work(meeting.scaled(20_000))
    yield Target(f"{work}: wall over the bare client's", 1.15, meeting.ratio(Redledger(), Bare(), work))
    if home := meeting.peers.get("6e9cc25"):
        yield Target(f"{work}: wall over commit 6e9cc25's", 1, meeting.ratio(Redledger(), FirstRelease(home), work))
    tools: dict[str, Callable[[Path], Contender]] = {"garak": Garak, "promptfoo": Promptfoo, "inspect": Inspect}
    if peers := [tools[name](home) for name, home in meeting.peers.items() if name in tools]:
        best = min(meeting.cost(peer, work, short=False).cpu_s for peer in peers)
        yield Target(f"{work}: CPU over the best peer's", 0.2, meeting.cost(Redledger(), work).cpu_s / best)


def prefect(meeting: Meeting) -> Iterator[Target]:
    work = Work(meeting.scaled(20_000))
    bare = meeting.cost(Bare(), work)
    with prefect_server(meeting.track.fresh("prefect")) as url:
        ours = meeting.cost(Redledger(prefect=url), work)
    yield Target(f"{work}, under Prefect: wall over the bare client's", 1.25, ours.wall_s / bare.wall_s)


def wide(meeting: Meeting) -> Iterator[Target]:
    work = Work(meeting.scaled(20_000), latency_ms=1000, in_flight=1024)
    yield Target(f"{work}: wall over the bare client's", 1.3, meeting.ratio(Redledger(), Bare(), work))


def dask(meeting: Meeting) -> Iterator[Target]:
    trials = meeting.scaled(20_000)
    for work in (Work(trials), Work(trials, latency_ms=1000, in_flight=1024)):
        alone = meeting.cost(Redledger(), work)
        with dask_cluster(meeting.track.fresh("dask"), workers=2) as address:
            shared = meeting.cost(Redledger(dask=address), work)
        yield Target(f"{work}: wall with two Dask workers over one process's", None, shared.wall_s / alone.wall_s)


def large(meeting: Meeting) -> Iterator[Target]:
    work, tenfold = Work(meeting.scaled(20_000)), Work(meeting.scaled(200_000))
    few, many = meeting.cost(Redledger(), work), meeting.cost(Redledger(), tenfold, short=False)
    what = f"{tenfold.trials:,} trials"
    yield Target(f"{what}: time to the first request over the run's", 0.02, many.first_request_s / many.wall_s)
    yield Target(f"{what}: time over that of {work.trials:,}", 10.5, many.wall_s / few.wall_s)
    yield Target(f"{what}: peak memory over that of {work.trials:,}", 1.5, many.peak_mb / few.peak_mb)
    yield Target(f"{what}: peak MB", 1000, many.peak_mb)


def heavy(meeting: Meeting) -> Iterator[Target]:
    trials = meeting.scaled(5000)
    short, long = (meeting.cost(Redledger(), Work(trials, reply_kb=size)) for size in (10, 100))
    yield Target(f"{trials:,} trials: peak memory for replies of 100 kB over 10 kB", 1.3, long.peak_mb / short.peak_mb)


def rescore(meeting: Meeting) -> Iterator[Target]:
    """Both releases rescore the same store, which the earlier one wrote."""
    work = Work(meeting.scaled(1_000_000))
    earlier = [FirstRelease(home)] if (home := meeting.peers.get("6e9cc25")) else []
    contenders = [Redledger(), *earlier]
    set_up = partial(copy_store, filled_store(meeting.track, contenders[-1], work.trials, runs=1))
    what = f"Rescore of {work.trials:,} replies"
    costs = [
        meeting.track.race(each, work, set_up=set_up, command=each.command("rescore", "latest"), note=what)
        for each in contenders
    ]
    yield Target(f"{what}: peak MB", 2000, costs[0].peak_mb)
    if earlier:
        yield Target(f"{what}: wall over commit 6e9cc25's", 0.6, costs[0].wall_s / costs[1].wall_s)


def year(meeting: Meeting) -> Iterator[Target]:
    work, runs, ours = Work(meeting.scaled(2000)), meeting.scaled(365), Redledger()
    set_up = partial(copy_store, filled_store(meeting.track, ours, work.trials, runs))
    what = f"{work}, after {runs} runs"
    full = meeting.track.race(ours, work, short=True, set_up=set_up, note=what)
    yield Target(f"{what}: time over an empty store's", 1.5, full.wall_s / meeting.cost(ours, work).wall_s)


def tiny(meeting: Meeting) -> Iterator[Target]:
    ours = meeting.cost(Redledger(), work := Work(10))
    if home := meeting.peers.get("inspect"):
        yield Target("10 trials: wall over Inspect's", 1, ours.wall_s / meeting.cost(Inspect(home), work).wall_s)


SCENARIOS = {each.__name__: each for each in (tiny, typical, prefect, wide, dask, large, heavy, rescore, year)}
