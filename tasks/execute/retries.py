"""Bounding a step that may hang or raise, and how long to wait before trying again."""

import asyncio
import random
from collections.abc import Awaitable, Callable

from redledger.spec.errors import StoreError
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault

MAX_RETRY_AFTER_S = 120.0
_FIRST_BACKOFF_S, _MAX_BACKOFF_S = 0.5, 30.0


def backoff_s(failures: int) -> float:
    """Doubles with each failure. The jitter keeps trials that failed together from returning together."""
    return min(_MAX_BACKOFF_S, _FIRST_BACKOFF_S * 2.0 ** (failures - 1)) * random.uniform(0.5, 1)


async def fault_of(work: Callable[[], Awaitable[None]], timeout_s: float) -> Fault | None:
    """What went wrong with the work, whatever it was. Only a cancellation or a failing store passes through."""
    deadline = asyncio.timeout(timeout_s)
    try:
        async with deadline:
            await work()
    except Fault as fault:
        return fault.with_traceback(None)
    except StoreError:
        raise
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        task = asyncio.current_task()
        if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
            raise
        if deadline.expired():
            return Fault(Gap.TIMEOUT, f"no reply within {timeout_s:g} s", retry=True)
        return Fault(Gap.TARGET_ERROR, f"{type(error).__name__}: {error}")
    return None
