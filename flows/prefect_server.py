"""A Prefect server for a flow to report to: the configured one, or a throwaway one on loopback."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from redledger.flows.engines import prefect_is_configured, silence_telemetry

_START_TIMEOUT_S = 180


@contextmanager
def prefect_server() -> Iterator[None]:
    """Flows inside this block have a server. Blocks can be nested, and then share it."""
    silence_telemetry()
    if "prefect" not in sys.modules:
        # Failures reach the caller as exceptions, so Prefect need not print their tracebacks too.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if prefect_is_configured():
        yield
        return
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.server.api.server import SubprocessASGIServer
    from prefect.settings import get_current_settings, temporary_settings

    if get_current_settings().api.url:
        yield
        return
    # A database of its own: two first runs on one Prefect home race on its migrations.
    with tempfile.TemporaryDirectory(prefix="redledger-prefect-", ignore_cleanup_errors=True) as home:
        database = {"server.database.connection_url": f"sqlite+aiosqlite:///{home}/prefect.db", "home": home}
        with temporary_settings(database):
            server = SubprocessASGIServer()
            try:
                server.start(timeout=_START_TIMEOUT_S)
                with temporary_settings({"api.url": server.api_url}):  # type: ignore[dict-item]
                    yield
                    APILogWorker.drain_all(timeout=5)
                    EventsWorker.drain_all(timeout=5)
            finally:
                server.stop()
