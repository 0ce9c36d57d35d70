"""The `redledger` command: its subcommands, and how each way of ending becomes an exit code."""

import io
import os
import sys
import traceback
from collections.abc import Callable
from importlib import metadata
from typing import Annotated, NoReturn

import typer

from redledger.cli import (
    auditing,
    comparing,
    deriving,
    draft,
    minimizing,
    reading,
    review,
    running,
    scheduling,
    schemas,
    signing_off,
    starting,
    techniques,
)
from redledger.cli.interrupts import Interrupts
from redledger.cli.terminal import complain
from redledger.expectations import process as quality_process
from redledger.spec.errors import RedledgerError

BAD_INPUT, OUR_FAULT, INTERRUPTED = 2, 4, 130
_COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "Start": {
        "demo": starting.demo,
        "init": starting.init,
        "draft": draft.draft,
        "schema": schemas.schema,
        "techniques": techniques.techniques,
    },
    "Evaluate": {
        "check": running.check,
        "run": running.run,
        "import": running.import_results,
        "rescore": deriving.rescore,
        "review": review.review,
        "minimize": minimizing.minimize,
        "serve": scheduling.serve,
    },
    "Read": {"runs": reading.runs, "report": reading.report, "compare": comparing.compare, "sql": reading.sql},
    "Audit": {
        "verify": auditing.verify,
        "sign-off": signing_off.sign_off,
        "export": auditing.export,
        "rebuild": auditing.rebuild,
        "prune": auditing.prune,
    },
}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"redledger {metadata.version('redledger')}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Audit-grade security evidence for LLM applications.

    Exit codes: 0 accepted, 1 blocked, 3 inconclusive, 2 bad input, 4 a fault of ours, 130 interrupted.
    """


def application() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for panel, commands in _COMMANDS.items():
        for name, command in commands.items():
            app.command(name, rich_help_panel=panel)(command)
    return app


def main() -> NoReturn:
    interrupts = Interrupts()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a scheduler's locale may be ASCII
    code = _exit_code(interrupts)
    interrupts.heeded = interrupts.received
    if code == INTERRUPTED:
        # What must be kept is on disk, and Python would wait for threads that are in the middle of a step.
        quality_process.stop()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)


def _exit_code(interrupts: Interrupts) -> int:
    """Python's own code for an exception is 1, which here would mean that the release is blocked."""
    try:
        application()(prog_name="redledger")
    except SystemExit as ended:
        return ended.code if isinstance(ended.code, int) else 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except RedledgerError as error:
        complain(f"Error: {error}")
        return BAD_INPUT
    except OSError as error:
        complain(f"Error: {error}\n  Fix: Check the path, its permissions and the free space on its disk.")
        return BAD_INPUT
    except Exception as error:
        if interrupts.received:
            return INTERRUPTED
        # The frames alone: a message could quote a request, and so a secret.
        frames = "".join(traceback.format_tb(error.__traceback__))
        shown = f": {error}" if os.environ.get("REDLEDGER_DEBUG") else ". Set REDLEDGER_DEBUG=1 to see its message."
        complain(f"{frames}redledger failed with {type(error).__name__}{shown}\nThis is a fault of ours, not a result.")
        return OUR_FAULT
    return 0
