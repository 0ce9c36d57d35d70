"""What the ledger's tests do to a store."""

import json
from pathlib import Path

import duckdb
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from redledger.warehouse import integrity
from redledger.warehouse.publish import rebuild

RAW = "QUOKKA"
"""In every prompt, reply, collected row and fault of the sample store, and nowhere else."""
KEY = "REDLEDGER_SIGNING_KEY"


def make_key(path, key=None, encryption=None):
    """Writes the private key there, and returns the path of its public key."""
    key, pem = key or Ed25519PrivateKey.generate(), serialization.Encoding.PEM
    path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, encryption or serialization.NoEncryption())
    )
    public = path.with_suffix(".pub")
    public.write_bytes(key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo))
    return public


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def edit_json(path, edit):
    document = json.loads(path.read_text())
    edit(document)
    path.write_text(json.dumps(document))


def edit_result(run, table, columns):
    file = run.path / "results" / f"{table}.parquet"
    with duckdb.connect() as db:
        db.execute(f"create table edited as select {columns} from read_parquet(?)", [str(file)])
        db.table("edited").write_parquet(str(file))


def entry_of(run):
    return next(path for path in sorted(run.store.path.glob("chain/*.json")) if run.id in path.read_text())


def seal_again(run, **changes):
    """What someone who can rewrite the chain does to its newest run, after editing it."""
    entry_of(run).unlink()
    integrity.seal(run, run.manifest().model_copy(update=changes))
    rebuild(run.store)


def spare_recomputation(store):
    """Damages every run, which saves a second each where a test is about something else."""
    for run in store.runs():
        (run.path / "added").touch()


def codes(findings):
    return {finding.code for finding in findings}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".lock"}
