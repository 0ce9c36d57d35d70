"""The `compare` command."""

from pathlib import Path
from typing import Annotated

import typer

from redledger.cli.changes import print_details, print_overview
from redledger.cli.options import DEFAULT_STORE, JsonOption, StoreOption, output_option
from redledger.cli.terminal import print_json, say

_ROWS = 20


def compare(
    base: Annotated[
        str, typer.Argument(metavar="BASE", help="The earlier run or `last-accepted`. RUN:TARGET picks one target.")
    ],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The later run, or RUN:TARGET.")],
    html: Annotated[Path | None, output_option("HTML", "Also write the comparison as a page.")] = None,
    tables: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write its tables as Parquet.")] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two runs, or two targets. Exits 1 on a regression, 3 if a target was not compared."""
    from redledger import flows

    comparison = flows.compare(base, new, store=store)
    if html:
        comparison.write_html(html)
    if tables:
        comparison.save(tables)
    if as_json:
        print_json(comparison.summary())
    else:
        summary = comparison.summary(_ROWS)
        for target in summary["targets"]:
            print_overview(target)
            print_details(target)
        if dropped := summary["base_only_targets"]:
            say(f"Tested only before, and so not compared: {', '.join(dropped)}", "yellow")
        for label, value in (("Before", comparison.base.id), ("After", comparison.new.id)):
            say(f"{label + ':':7} {value}")
        for label, path in (("Page", html), ("Tables", tables)):
            if path:
                say(f"{label + ':':7} {path}")
    raise typer.Exit(comparison.exit_code)
