"""Rows from a user's function."""

import inspect
from collections.abc import AsyncIterable, Iterable, Mapping
from pathlib import Path
from typing import Any

from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import PythonCollector
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.collectors.base import Collector, Row
from redledger.tasks.collectors.rows import as_row
from redledger.tasks.functions import in_thread, load_function
from redledger.tasks.targets.http.values import attempt_values, bindings
from redledger.tasks.transport.responses import excerpt


class _Values(dict[str, Any]):
    """Notes which names are looked up."""

    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(values)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        self.read.add(name)
        return super().get(name, default)


class FunctionReader(Collector):
    Settings = PythonCollector
    settings: PythonCollector

    def __init__(self, name: str, settings: PythonCollector, target: BaseTarget, folder: Path) -> None:
        super().__init__(name, settings, target, folder)
        self._function = load_function(settings.function, folder)

    async def read(self, attempt: Attempt, rows: list[Row]) -> None:
        """Calls again for each other value of the names that the function read, as when each session has a thread."""
        first = _Values(attempt_values(self.target, attempt))
        await self._call(first, rows)
        for values in bindings(self.target, attempt, first.read):
            if any(values.get(name) != dict.get(first, name) for name in first.read):
                await self._call(values, rows)

    async def _call(self, values: dict[str, Any], rows: list[Row]) -> None:
        found: list[Row] = []  # not the caller's list: a thread that outlives its deadline may still append

        def call() -> Any:
            result = self._function(values, **self.settings.options)
            if inspect.isawaitable(result) or isinstance(result, AsyncIterable):
                return result
            return _take(result, found)

        try:
            result = await in_thread(call)
            if isinstance(result, AsyncIterable):
                async for item in result:
                    found.append(as_row(item))
            elif result is not None:
                _take(await result, found)
        except Fault:
            raise
        except (Exception, SystemExit) as error:  # a user's function can raise anything
            detail = f"{self.settings.function} raised {type(error).__name__}: {excerpt(str(error))}"
            raise Fault(Gap.COLLECTOR_FAILED, detail) from None
        finally:
            rows.extend(found)


def _take(result: Any, rows: list[Row]) -> None:
    if not isinstance(result, Iterable) or isinstance(result, str | bytes | Mapping):
        raise Fault(Gap.COLLECTOR_MALFORMED, f"the function returned {type(result).__name__}, not a list of rows")
    for item in result:
        rows.append(as_row(item))
