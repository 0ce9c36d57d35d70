"""People's approvals and rejections of a sealed run. Each is a file, which an entry of the chain fixes."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from redledger.warehouse.connections import Connection
from redledger.warehouse.integrity.chain import Link
from redledger.warehouse.integrity.history import History
from redledger.warehouse.store import Run, Store

TABLE = "sign_offs"
FOLDER = "sign-offs"
_COLUMNS = (
    "run_id varchar, sequence bigint, name varchar, role varchar, verdict varchar, note varchar, decision varchar,"
    " signed_at timestamptz, public_key varchar, head varchar"
)


class SignOff(BaseModel, frozen=True):
    run_id: str
    name: str
    role: str
    verdict: Literal["approved", "rejected"]
    note: str | None
    decision: str
    """The run's decision by rule, which the signer saw."""


def settled_path(run: Run, sequence: int) -> Path:
    return run.store.path / FOLDER / run.id / f"{sequence:08}.json"


def pending_path(run: Run, sequence: int) -> Path:
    """Where the file waits until both the chain and the warehouse hold it."""
    return settled_path(run, sequence).with_suffix(".pending")


def settled_files(store: Store) -> list[Path]:
    return sorted(store.path.glob(f"{FOLDER}/*/*.json"))


def read(run: Run, link: Link) -> SignOff | None:
    """None unless the file is the one that the entry fixes."""
    settled = settled_path(run, link.number)
    for path in (settled, pending_path(run, link.number), settled):  # it may be renamed meanwhile
        try:
            content = path.read_bytes()
            record = SignOff.model_validate_json(content)
        except FileNotFoundError:
            continue
        except (OSError, ValueError):
            return None
        is_fixed = link.entry and hashlib.sha256(content).hexdigest() == link.entry.sha256
        return record if is_fixed and record.run_id == run.id else None
    return None


def changed(run: Run, history: History) -> Iterator[tuple[str, str]]:
    for link in history.sign_offs.get(run.id, ()):
        if read(run, link) is None:
            name = settled_path(run, link.number).relative_to(run.store.path).as_posix()
            yield "sign_off_changed", f"{name} is missing, or is not the sign-off that the chain records."


def create_table(connection: Connection, runs: list[Run], history: History | None) -> None:
    """Makes `sign_offs` anew, with those of these runs."""
    connection.execute(f"create or replace table {TABLE} ({_COLUMNS})")
    for run in runs:
        for link in history.sign_offs.get(run.id, ()) if history else ():
            if link.entry and (record := read(run, link)):
                given = (record.name, record.role, record.verdict, record.note, record.decision)
                row = [run.id, link.number, *given, link.entry.at.isoformat(), link.entry.public_key, link.hash]
                connection.execute(f"insert into {TABLE} values ({', '.join('?' * len(row))})", row)


def settle(run: Run, history: History) -> None:
    """For a run whose sign-offs the warehouse now holds."""
    for link in history.sign_offs.get(run.id, ()):
        if (pending := pending_path(run, link.number)).exists():
            pending.replace(settled_path(run, link.number))
