"""Every use of a part of Prefect that is not public, each with its reason. It imports nothing of ours."""

from pathlib import Path

import prefect.context
from prefect._internal.concurrency.services import _active_services
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import Settings


def forget_home(home: Path) -> None:
    """Prefect keeps the home that it was imported with. A caller's own flows must not be left with one that is gone."""
    root = prefect.context.GLOBAL_SETTINGS_CONTEXT
    if root.settings.home == home:
        root.settings = Settings()


def flush(timeout_s: float) -> None:
    """Sends the queued logs and events now. Prefect would send them at exit, when a throwaway server has gone."""
    APILogWorker.drain_all(timeout=timeout_s)
    EventsWorker.drain_all(timeout=timeout_s)


def abandon_queues() -> None:
    """At exit Prefect tries each queued event for seconds on a server that is down, and has no setting against it."""
    for service in list(_active_services):
        service._stop()
        if service._done_event:
            service._done_event.set()


async def create_tables() -> None:
    """Prefect's migrations take longer than all the rest of its start, and this database is never upgraded."""
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in sorted(table.indexes, key=lambda index: not index.unique):  # some names are declared twice
                await connection.execute(CreateIndex(index, if_not_exists=True))
