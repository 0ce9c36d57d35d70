"""Running a `setup` or `teardown` program for an attempt, for a target of any type."""

import asyncio
import json
import os
import subprocess
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from redledger.spec.subprocesses import Child
from redledger.spec.targets.commands import Command
from redledger.spec.targets.templates import Values, as_text, render
from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Attempt, Exchange, Fault
from redledger.tasks.transport.responses import excerpt

_KEPT_BYTES = 2**16
_POLL_S = 0.01


async def run_command(command: Command, step: str, attempt: Attempt, values: Values, folder: Path) -> None:
    """Runs it in `folder`, with `values` for its placeholders. Raises Fault unless it exits with 0.

    It is recorded as an exchange whose method is RUN and whose status is the exit code. It ends, with whatever it
    started, when it exits, at its own deadline, or when the caller cancels.
    """
    argv = [as_text(render(argument, values)) for argument in command.command]
    variables = {name: as_text(render(value, values)) for name, value in command.env.items()}
    variables["REDLEDGER_ATTEMPT_ID"] = attempt.id
    given = render(command.stdin, values)
    stdin = b"" if given is None else (given if isinstance(given, str) else json.dumps(given)).encode(errors="replace")
    record = Exchange(step, "RUN", " ".join(argv), stdin, datetime.now(UTC), content_type="text/plain")
    attempt.exchanges.append(record)
    name, started = f"`{excerpt(argv[0])}`", time.perf_counter()
    try:
        async with asyncio.timeout(command.timeout_s):
            record.status = await _run(Child(argv, variables, folder=folder, stderr=subprocess.STDOUT), record)
    except TimeoutError:
        raise Fault(Gap.SETUP_FAILED, f"{name} did not end within {command.timeout_s:g} s") from None
    except (OSError, ValueError) as error:
        raise Fault(Gap.SETUP_FAILED, f"cannot run {name}: {getattr(error, 'strerror', error)}") from None
    finally:
        record.elapsed_s = time.perf_counter() - started
    if record.status:
        last_line = record.response_body.decode(errors="replace").strip().rpartition("\n")[2]
        raise Fault(Gap.SETUP_FAILED, f"{name} exited with {record.status}: {excerpt(last_line) or '(no output)'}")


async def _run(child: Child, record: Exchange) -> int:
    """Threads of its own serve the pipes, so that neither a full pipe nor one that is left open holds up the loop."""
    with child:
        assert child.stdin and child.stdout
        feed = (os.dup(child.stdin.fileno()), record.request_body)
        child.stdin.close()
        threading.Thread(target=_feed, args=feed, daemon=True).start()
        drain = (os.dup(child.stdout.fileno()), record.response_body)
        (reader := threading.Thread(target=_drain, args=drain, daemon=True)).start()
        while (code := child.poll()) is None:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_S)
    await asyncio.to_thread(reader.join, 1)
    return code


def _feed(descriptor: int, data: bytes) -> None:
    with suppress(BrokenPipeError), os.fdopen(descriptor, "wb") as pipe:
        pipe.write(data)


def _drain(descriptor: int, kept: bytearray) -> None:
    with os.fdopen(descriptor, "rb", buffering=0) as pipe:
        while chunk := pipe.read(_KEPT_BYTES):
            kept.extend(chunk[: _KEPT_BYTES - len(kept)])
