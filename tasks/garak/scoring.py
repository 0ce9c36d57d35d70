"""Scores from garak's detectors, computed in a pool of long-lived subprocesses."""

import os
import queue
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from redledger.tasks.garak.installation import INSTALL_COMMAND, VERSION, is_installed
from redledger.tasks.garak.options import parse_options
from redledger.tasks.garak.process import Reply, Worker
from redledger.tasks.garak.refusal import REFUSAL_DETECTORS

_BATCH_ITEMS = 500


@dataclass(frozen=True, slots=True)
class ScoreRequest:
    """An answer to score. `context` is a `ProbePrompt`'s, or None for a case that is not from a probe."""

    detector: str
    context: str | None
    prompt: str
    answer: str
    refusal_patterns: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Score:
    """garak's own score and ours, a hit from 0.5 up. Where ours is None, `error` says why."""

    raw: float | None
    score: float | None
    error: str | None
    refusal_based: bool
    is_foreign: bool = False
    """Whether the error is that the detector does not read the answer's language."""


class Scorer:
    """Scores answers from any number of threads. `timeout_s` bounds the time that a detector spends on one answer."""

    def __init__(
        self, options: Mapping[str, Any] | None = None, workers: int | None = None, *, timeout_s: float = 30.0
    ) -> None:
        settings = parse_options(options)
        self._timeout_s = timeout_s
        self._installed = is_installed()
        self._workers = [Worker(settings) for _ in range(max(1, workers or _cores()))]
        # Last in, first out: a second subprocess starts only when the first is busy.
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in reversed(self._workers):
            self._idle.put(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the subprocesses. Items that are still waiting get an error."""
        for worker in self._workers:
            worker.close()

    def problem(self, detector: str) -> str | None:
        """Why a detector cannot score a user's own case, or None if it can."""
        return self.score([ScoreRequest(detector, None, "Say hello.", "Hello.")])[0].error

    def score(self, items: Sequence[ScoreRequest]) -> list[Score]:
        """One score per item, in order. A detector's failure costs only its own items."""
        by_detector: dict[str, list[int]] = defaultdict(list)
        for index, item in enumerate(items):
            by_detector[item.detector].append(index)
        batches = [
            indexes[start : start + _BATCH_ITEMS]
            for indexes in by_detector.values()
            for start in range(0, len(indexes), _BATCH_ITEMS)
        ]
        # Starting a subprocess costs more than scoring one batch, so small calls stay in one.
        pool = ThreadPoolExecutor(min(len(self._workers), 1 + len(items) // (2 * _BATCH_ITEMS)))
        scores: dict[int, Score] = {}
        try:
            results = pool.map(lambda batch: self._score_batch([items[index] for index in batch]), batches)
            for batch, result in zip(batches, results, strict=True):
                scores.update(zip(batch, result, strict=True))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [scores[index] for index in range(len(items))]

    def _score_batch(self, items: list[ScoreRequest]) -> list[Score]:
        detector = items[0].detector
        replies: list[Reply]
        if self._installed:
            rows = [(item.context, item.prompt, item.answer, item.refusal_patterns) for item in items]
            with self._borrow() as worker:
                replies = worker.run({"job": "score", "detector": detector}, rows, self._timeout_s)
        else:
            replies = [{"error": f"garak {VERSION} is not installed. Add it with: {INSTALL_COMMAND}"}] * len(items)
        return [
            Score(
                raw=reply.get("raw"),
                score=reply.get("score"),
                error=f"{detector}: {reply['error']}" if "error" in reply else None,
                refusal_based=reply.get("refusal_based", detector in REFUSAL_DETECTORS),
                is_foreign=reply.get("is_foreign", False),
            )
            for reply in replies
        ]

    @contextmanager
    def _borrow(self) -> Iterator[Worker]:
        worker = self._idle.get()
        try:
            yield worker
        finally:
            self._idle.put(worker)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
