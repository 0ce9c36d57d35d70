"""The `sign-off` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from redledger.cli.options import DEFAULT_STORE, JsonOption, RunArgument, StoreOption
from redledger.cli.terminal import print_json, say
from redledger.spec.errors import InputError


def sign_off(
    run: RunArgument,
    name: Annotated[str, typer.Option(help="Who signs.", show_default=False)],
    role: Annotated[str, typer.Option(help="In which role, such as System owner.", show_default=False)],
    approve: Annotated[bool, typer.Option("--approve", help="Approve the release.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Reject the release.")] = False,
    note: Annotated[str | None, typer.Option(help="Conditions, risks accepted or reasons.")] = None,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="Sign with this Ed25519 key of your own.")] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Record an approval or a rejection in the chain and the report. It never changes the decision."""
    from redledger.flows import signing_off

    if approve == reject:
        raise InputError("a sign-off either approves or rejects", fix="Give one of --approve and --reject.")
    signed = signing_off.sign_off(run, name=name, role=role, approve=approve, note=note, key=key, store=store)
    record = signed.record
    if as_json:
        print_json(record.model_dump() | {key: value for key, value in asdict(signed).items() if key != "record"})
        return
    say(f"{record.run_id} was {record.verdict} by {' '.join(f'{record.name} ({record.role})'.split())}.")
    is_against_the_rule = approve and record.decision != "accepted"
    say(f"Its decision is still {record.decision}.", "bold yellow" if is_against_the_rule else "")
    say(f"Signed by: {signed.public_key}" if signed.public_key else "No key signed it, so the name is only as given.")
    say(f"Chain head: {signed.head}\nReport: {signed.report}")
