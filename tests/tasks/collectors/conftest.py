import asyncio
from contextlib import asynccontextmanager

import pytest

from redledger.spec.inputs import Input
from redledger.spec.targets.http import HttpTarget
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors import open_collector


class Live:
    """A started reader, whose `read` gives the rows and the reason of any fault."""

    def __init__(self, reader):
        self.reader = reader

    def watch(self, name, **fields):
        attempt = Attempt(name, fields.pop("input", Input()), **fields)
        self.reader.watch(attempt)
        return attempt

    async def read(self, attempt):
        rows = []
        try:
            await self.reader.read(attempt, rows)
        except Fault as fault:
            return rows, fault.gap
        return rows, None


@pytest.fixture
def opened(tmp_path):
    @asynccontextmanager
    async def open_(collector, **settings):
        basic = {"name": "app", "type": "http", "url": "http://app.test", "body": "{{ prompt }}", "answer": "$"}
        target = HttpTarget.model_validate({**basic, "collectors": {"rows": collector}, **settings})
        reader = open_collector("rows", target, tmp_path)
        await reader.start()
        try:
            yield Live(reader)
        finally:
            await reader.close()

    return open_


@pytest.fixture
def collect(opened):
    """Reads a collector once for the attempt `a1`."""

    async def run(collector, attempt, settings):
        async with opened(collector, **settings) as live:
            return await live.read(live.watch("a1", **attempt))

    return lambda collector, attempt=None, **settings: asyncio.run(run(collector, attempt or {}, settings))
