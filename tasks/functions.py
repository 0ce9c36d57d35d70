"""Users' functions: finding one by its import path, and calling it off the event loop."""

import asyncio
import pkgutil
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, cast

from redledger.spec.errors import InputError


def load_function(path: str, folder: Path) -> Callable[..., Any]:
    """The function at `module:name`. The evaluation file's folder is searched after the installed packages."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        function = pkgutil.resolve_name(path)
    except Exception as error:  # a user's module can raise anything as it is imported
        raise InputError(
            f"cannot import `{path}` ({type(error).__name__}: {error})",
            fix=f"Put the module in {folder}, or install it.",
        ) from None
    if not callable(function):
        raise InputError(f"`{path}` is not a function", fix="Name a function as package.module:function.")
    return cast(Callable[..., Any], function)


async def in_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls on a daemon thread. An executor's threads are joined at exit, so a call that hangs would hang the exit."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def call() -> None:
        try:
            future.set_result(function(*arguments))
        except StopIteration:  # an asyncio future cannot carry this one
            future.set_exception(RuntimeError("StopIteration"))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return await asyncio.wrap_future(future)
