"""The commands that read a store."""

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from redledger.cli.options import (
    DEFAULT_STORE,
    JsonOption,
    JunitOption,
    MarkdownOption,
    OscalOption,
    RunArgument,
    SarifOption,
    StoreOption,
    output_option,
)
from redledger.cli.terminal import as_text, complain, print_json, print_table, say
from redledger.reports.text import spreadsheet_cell
from redledger.spec.errors import StoreError

if TYPE_CHECKING:
    from redledger.warehouse.store import Store


def _opened(store: str) -> "Store":
    """The flows are slow to import, so only a store with something left to publish waits for them."""
    from redledger.warehouse.store import Store, remote_at

    if (remote := remote_at(store)) and remote.unpublished():
        from redledger.flows.stores import open_store

        return open_store(store)
    return Store.open(store)


def runs(store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False) -> None:
    """List the runs, oldest first."""
    from redledger.warehouse.integrity.history import History
    from redledger.warehouse.integrity.intact import altered_runs

    opened = _opened(store)
    for run_id in altered_runs(opened, History.read(opened)):
        complain(f"The chain records the run {run_id}, which is gone or changed. Run `redledger verify`.", "yellow")
    rows = [
        {
            "run_id": manifest.run_id,
            "name": manifest.name,
            "kind": manifest.kind,
            "started_at": manifest.started_at.replace(microsecond=0),
            "status": manifest.status,
            "trials": sum(batch.trials for batch in manifest.batches),
            "decision": manifest.decision,
        }
        for manifest in (run.manifest() for run in opened.runs())
    ]
    if as_json:
        print_json(rows)
    elif rows:
        print_table(list(rows[0]), ([value or "-" for value in row.values()] for row in rows))
    else:
        say("The store has no runs.")


def report(
    run: RunArgument = "latest",
    output: Annotated[Path | None, output_option("HTML", "Write here, and not in the store.")] = None,
    transcripts: Annotated[bool, typer.Option(help="Include prompts and replies.")] = True,
    holdout: Annotated[bool, typer.Option("--show-holdout", help="Include the text of holdout cases.")] = False,
    junit: JunitOption = None,
    markdown: MarkdownOption = None,
    sarif: SarifOption = None,
    oscal: OscalOption = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Write a run's HTML report again."""
    from redledger.cli.exports import write_exports
    from redledger.reports.html import write_report
    from redledger.warehouse.integrity.history import History
    from redledger.warehouse.integrity.intact import require_intact

    found = _opened(store).find(run)
    if not found.manifest().decisions:
        raise StoreError("is not finished", file=found.path, fix=f"Run `redledger run FILE --resume {found.id}`.")
    # The page shows the chain's head, which must not seem to vouch for edited results.
    require_intact(found, History.read(found.store))
    path = write_report(found, transcripts=transcripts, holdout=holdout, path=output)
    write_exports(found, junit, markdown, sarif, oscal)
    if as_json:
        print_json({"report": str(path)})
    else:
        say(str(path))


def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One select statement, or - for standard input.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")] = False,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Query the warehouse, read-only."""
    from redledger.warehouse import query as warehouse

    columns, rows = warehouse.query(_opened(store), sys.stdin.read() if query == "-" else query)
    if as_json:
        names = [name if name not in columns[:index] else f"{name}_{index + 1}" for index, name in enumerate(columns)]
        print_json([dict(zip(names, row, strict=True)) for row in rows])
    elif as_csv:
        cells = (
            ["" if value is None else spreadsheet_cell(as_text(value)) for value in row] for row in [columns, *rows]
        )
        csv.writer(sys.stdout, lineterminator="\n").writerows(cells)
    else:
        print_table(columns, rows)
