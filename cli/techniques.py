"""Listing the techniques that a goal can be written through."""

from pathlib import Path
from typing import Annotated

import typer

from redledger.cli.options import DEFAULT_STORE, JsonOption, StoreOption
from redledger.cli.terminal import print_json, print_table, say


def techniques(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Techniques of your own.")] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """List the built-in techniques, and validate and list those of your files."""
    from redledger.spec.vocabulary import Channel
    from redledger.tasks.attacks.techniques.library import builtin_library

    listed = builtin_library().with_files([(str(path), path) for path in files or ()]).techniques.values()
    if as_json:
        print_json({"techniques": [technique.model_dump(mode="json") for technique in listed]})
        return
    rows = (
        [each.id, each.family, each.part, "all" if set(each.channels) == set(Channel) else ", ".join(each.channels)]
        for each in listed
    )
    print_table(["technique", "family", "part", "channels"], rows)
    say(f"{len(listed)} techniques in {len({each.family for each in listed})} families.", "bold")
