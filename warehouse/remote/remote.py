"""What the rest of the code asks of a store in a bucket. It is reached as `Store.remote`."""

import json
import logging
import random
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from redledger.spec.errors import StoreError
from redledger.warehouse.additions import FOLDER as SET_ASIDE
from redledger.warehouse.integrity import chain
from redledger.warehouse.integrity.files import MANIFEST, PRUNED, PRUNING, UNPUBLISHED, hash_if_readable
from redledger.warehouse.integrity.sign_offs import FOLDER as SIGN_OFFS
from redledger.warehouse.integrity.signatures import KEY_VARIABLE, check_signing_key
from redledger.warehouse.location import COPY_SUFFIX, WORK_VARIABLE, Address, address_of
from redledger.warehouse.manifest import FORMAT_VERSION, RunStatus
from redledger.warehouse.remote import unfinished
from redledger.warehouse.remote.bucket import Bucket, BucketError, in_parallel
from redledger.warehouse.remote.holding import Hold, Record, Replaced, wait_for_silence
from redledger.warehouse.remote.queries import runs_read_by
from redledger.warehouse.remote.working_copy import INCOMING, SYNC, WorkingCopy
from redledger.warehouse.store import MARKER, Run, Store, check_format, replacing

if TYPE_CHECKING:
    from redledger.warehouse.integrity.chain import Link

T = TypeVar("T")
_MOST_TURNS = 100
_MARKER = (json.dumps({"format_version": FORMAT_VERSION}) + "\n").encode()
_log = logging.getLogger(__name__)
_remotes: dict[Path, "Remote"] = {}


def attached(folder: Path) -> "Remote | None":
    """The bucket of which this folder is a working copy, if it is one."""
    if folder not in _remotes and (file := folder / SYNC / "address").is_file():
        address = address_of(file.read_text(encoding="utf-8"))
        assert address
        _remotes[folder] = Remote(address, folder)
    return _remotes.get(folder)


def at_address(address: Address) -> "Remote":
    return _remotes.setdefault(address.working_copy, Remote(address, address.working_copy))


@contextmanager
def fresh_copy(address: Address) -> Iterator[Store]:
    """A working copy that starts empty and is then deleted, so that all that is read in it comes from the bucket."""
    parent = _made(address.working_copy.parent)
    with tempfile.TemporaryDirectory(COPY_SUFFIX, "verifying-", parent) as name:
        remote = _remotes[Path(name)] = Remote(address, Path(name), is_fresh=True)
        try:
            yield remote.open(create=False)
        finally:
            del _remotes[Path(name)]


def _made(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        problem = f"cannot hold a working copy of the store ({error.strerror})"
        raise StoreError(problem, file=folder, fix=f"Name a writable folder in {WORK_VARIABLE}.") from None
    return folder


class Remote:
    """Its methods raise BucketError if the bucket cannot be reached or refuses."""

    def __init__(self, address: Address, folder: Path, *, is_fresh: bool = False) -> None:
        self.address, self._store, self._is_fresh = address, Store(folder), is_fresh
        self._opened: WorkingCopy | None = None
        self._holds: dict[str, Hold] = {}
        self._marker: bytes | None = None
        self._may_write = False
        self._reported: set[str] | None = None

    def open(self, *, create: bool) -> Store:
        """Connects with the environment's present settings, and learns what the bucket holds."""
        folder = self._store.path
        if self._is_fresh and self._opened:
            return self._store
        if not self._is_fresh and folder.name != self.address.working_copy.name:
            problem = f"is a working copy of {self.address} at another endpoint"
            raise StoreError(problem, file=folder, fix="Set AWS_ENDPOINT_URL as it was, and give the address.")
        bucket = Bucket(self.address)
        found = bucket.read(MARKER)
        if not found and not create:
            bucket.list("chain", shallow=True)  # tells a missing bucket from a missing store
            fix = "Give the store's address with --store."
            raise StoreError("is not an evidence store", file=str(self.address), fix=fix)
        self._marker, self._may_write = found.content if found else None, False
        _made(folder)
        for path, content in ((SYNC + "/address", str(self.address).encode()), (MARKER, self._marker or _MARKER)):
            with replacing(folder / path) as scratch:
                scratch.write_bytes(content)
        check_format(folder / MARKER)
        (copy := WorkingCopy(self._store, bucket)).refresh()
        self._opened, self._reported = copy, None
        if create:
            self._writable()
        if self._is_fresh:
            for run in self._store.runs():
                if run.id in self._copy.states and run.id in self._copy.history.sealed:
                    (run.path / UNPUBLISHED).touch()
        return self._store

    @property
    def _copy(self) -> WorkingCopy:
        if not self._opened:
            self.open(create=False)
        assert self._opened
        return self._opened

    @property
    def passed_over(self) -> list[str]:
        return sorted(self._copy.bucket.passed_over)

    def _writable(self) -> Bucket:
        """The bucket, once it is known to honour conditions and to be marked with this release's format."""
        bucket = self._copy.bucket
        if not self._may_write:
            if not self._marker or json.loads(self._marker)["format_version"] < FORMAT_VERSION:
                bucket.put(MARKER, _MARKER)
            bucket.require_conditions(MARKER, _MARKER)
            self._may_write = True
        return bucket

    def refresh(self) -> None:
        self._copy.refresh()
        self._reported = None

    # A process that has not opened the store, such as a Dask worker, reads what the one that did has fetched.

    def fetch_run(self, run: Run, folder: str = "") -> None:
        if self._opened:
            self._opened.fetch_run(run, folder)

    def fetch(self, path: Path) -> None:
        if self._opened:
            self._opened.fetch_object(path)

    def fetch_folder(self, folder: Path) -> None:
        with self._copy.locked():
            self._copy.pull(self._copy.bucket.list(self._copy.name_of(folder)))

    def fetch_for_query(self, sql: str) -> None:
        self.fetch(self._store.warehouse_path)
        for run in runs_read_by(sql, self._store):
            self.fetch_run(run)

    def has_report(self, run: Run) -> bool:
        if self._reported is None:
            self._reported = set(self._copy.bucket.list("reports"))
        return self._copy.name_of(run.report_path) in self._reported

    def share(self, path: Path) -> None:
        """Publishes a file that no two writers would write differently."""
        with path.open("rb") as file:
            self._writable().put(self._copy.name_of(path), file)

    def turns(self) -> Iterator[None]:
        """For a write that another writer may get in before. Each turn comes after a longer wait, by chance."""
        for turn in range(_MOST_TURNS):
            time.sleep(random.uniform(0, min(turn / 4, 3)))
            yield
        raise StoreError("is being written by too many at once", file=str(self.address), fix="Try again.")

    def rewrite(self, path: Path, write: Callable[[], T], run: Run | None) -> T:
        """Writes a file that sums up the store, from the newest one and all that the bucket holds by then."""
        copy, bucket = self._copy, self._writable()
        with copy.file_lock(path):
            for _ in self.turns():
                etag = copy.fetch_object(path, again=True)
                if run and (hold := self._holds.get(run.id)):
                    hold.publish()  # what it says of a run is in the bucket first, and the run is still ours
                self.refresh()
                waiting = [name for name in copy.incoming if name.startswith(f"{SIGN_OFFS}/")]
                earlier = set(self._store.path.glob(f"{SET_ASIDE}/*.duckdb"))
                result = write()
                for added in set(self._store.path.glob(f"{SET_ASIDE}/*.duckdb")) - earlier:
                    self.share(added)
                with path.open("rb") as file:
                    if etag := bucket.put_if(copy.name_of(path), file, etag):
                        break
            copy.versions.note({copy.name_of(path): etag})
        if path == self._store.warehouse_path:
            self._move_in({name: name.removesuffix(".pending") + ".json" for name in waiting})
        return result

    def publish_report(self, run: Run, page: bytes, link: "Link | None") -> None:
        """Unless the run has had a later entry than `link`, whose writer then writes the page."""
        copy, bucket, name = self._copy, self._writable(), self._copy.name_of(run.report_path)
        for _ in self.turns():
            etag = bucket.etag(name)
            self.refresh()
            if chain.newest_link(run) != link or bucket.put_if(name, page, etag):
                break
        self._reported = None
        self._owed_path(run).unlink(missing_ok=True)
        if run.id in copy.states and run.id in copy.history.sealed:
            self._drop_unfinished(run)

    def _drop_unfinished(self, run: Run) -> None:
        bucket, state = self._copy.bucket, unfinished.state_name(run.id)
        bucket.delete([state])
        bucket.delete(bucket.list(f"{unfinished.FOLDER}/{run.id}"))

    def add_entry(self, run: Run, link: "Link", document: Path, signature: bytes | None) -> bool:
        """Whether the entry joined the chain. It does not if another writer has taken its number.

        What it needs is uploaded first, under its hash, so that no loser of a race can overwrite the winner's.
        """
        assert link.entry
        copy, bucket, name = self._copy, self._writable(), self._copy.name_of(link.path)
        beside: dict[str, bytes] = {copy.name_of(link.signature_path): signature} if signature else {}
        if link.entry.event == "sealed":
            self._put_in_place(run)
        elif link.entry.event == "signed_off":
            beside[copy.name_of(document)] = document.read_bytes()
        else:
            staged = [copy.name_of(file) for file in document.parent.rglob("*") if file.is_file()]
            folder = f"{INCOMING}/{link.entry.sha256}"
            in_parallel(lambda each: bucket.put(f"{folder}/{each}", (self._store.path / each).read_bytes()), staged)
        for each, content in beside.items():
            bucket.put(f"{INCOMING}/{link.hash}/{each}", content)
        if link.entry.event == "signed_off":
            self._owe_report(run)
        # A request that is sent again, since its reply was lost, is refused for what it wrote itself.
        if bucket.put_if(name, link.content, None) or ((found := bucket.read(name)) and found.content == link.content):
            return True
        bucket.delete(f"{INCOMING}/{link.hash}/{each}" for each in beside)
        if link.entry.event == "signed_off":
            document.unlink()
        return False

    def place_signatures(self) -> None:
        """Ours, and any that a writer left behind."""
        self.refresh()
        self._move_in({name: name for name in self._copy.incoming if name.startswith("chain/")})

    def _move_in(self, places: Mapping[str, str]) -> None:
        copy = self._copy
        sources = {copy.incoming[name]: place for name, place in places.items() if name in copy.incoming}
        in_parallel(lambda source: copy.bucket.copy(source, sources[source]), sources)
        copy.bucket.delete(sources)

    def _put_in_place(self, run: Run) -> None:
        """Copies a sealed run to runs/. Once its state holds the seal, any writer would copy the very same files."""
        copy, bucket, root = self._copy, self._copy.bucket, self._copy.name_of(run.path)
        there = bucket.list(root)
        if hold := self._holds.get(run.id):
            hold.stop()
            files = hold.publish(at_work=False).files
            del self._holds[run.id]
        elif seen := unfinished.read_state(bucket, run.id):
            files = seen.state.files
        elif f"{root}/{MANIFEST}" in there:  # it was copied into the bucket as it is
            return
        else:
            raise Replaced(run)
        if [sha256 for sha256, _ in files.get(MANIFEST, ())] != [hash_if_readable(run.manifest_path)]:
            raise Replaced(run)
        seal = run.manifest().seal
        assert seal
        pieces = {f"{root}/{name}": files.get(name, [("", 0)])[0][0] for name in (*seal.files, MANIFEST)}
        known = copy.versions.known(list(pieces))

        def place(name: str) -> tuple[str, str | None]:
            if name in there and known.get(name) == there[name]:
                return name, there[name]
            if not (etag := bucket.copy(piece := unfinished.piece_name(run.id, pieces[name]), name)):
                raise unfinished.damaged(bucket, piece, f"is missing, and held {name}")
            return name, etag

        copy.versions.note(dict(in_parallel(place, pieces)))
        bucket.delete(there.keys() - pieces.keys())

    def replace_pruned(self, run: Run) -> None:
        """Puts the pruned files, which the chain now fixes, over those with the text."""
        copy, staged = self._copy, self._copy.name_of(run.path / PRUNING)
        names = sorted(name for name in copy.incoming if name.startswith(f"{staged}/"))
        for name in sorted(names, key=lambda name: not name.endswith(f"/{PRUNED}")):
            self._writable().copy(copy.incoming[name], name.replace(f"/{PRUNING}/", "/", 1))
        bucket, wins = self._writable(), copy.name_of(run.report_path.with_suffix(".regressions"))
        bucket.delete([f"{wins}.yaml", *bucket.list(f"{wins}-files")])
        self._drop_unfinished(run)

    def finish_pruning(self, run: Run) -> None:
        staged = self._copy.name_of(run.path / PRUNING)
        bucket, incoming = self._writable(), self._copy.incoming
        bucket.delete([*bucket.list(staged), *(incoming[name] for name in incoming if name.startswith(f"{staged}/"))])

    def _owed_path(self, run: Run) -> Path:
        return self._store.path / SYNC / "owed" / run.id

    def _owe_report(self, run: Run) -> None:
        _made(self._owed_path(run).parent)
        self._owed_path(run).touch()

    def unpublished(self) -> list[Run]:
        """The runs of which this machine has something that the bucket may lack. It asks nothing of the bucket."""
        names = {path.name for kind in ("held", "owed") for path in self._store.path.glob(f"{SYNC}/{kind}/[!.]*")}
        return [Run(self._store.path / "runs" / name) for name in sorted(names)]

    def is_at_work(self, run: Run) -> bool:
        """Whether some machine has shown a sign of life on it lately."""
        seen = self._copy.states.get(run.id)
        try:
            if seen:
                wait_for_silence(self._copy.bucket, run, seen)
        except Replaced:
            return True
        return False

    @contextmanager
    def holding(self, run: Run) -> Iterator[None]:
        """Publishes the run before the block, during it and after it. The caller has the run's local lock."""
        record = self._copy.record_path(run.id)
        try:
            self._take(run, record)
            try:
                yield
            except BaseException as ending:
                try:
                    self._release(run, record, is_whole=False)
                except BucketError as outage:
                    if not isinstance(ending, StoreError):
                        _log.warning("Not published: %s", self._kept(run, outage))
                raise
            self._release(run, record, is_whole=True)
        except Replaced as error:
            raise self._set_aside(run, record, error) from None
        except StoreError as error:
            # A sender only repeats what the publisher told it, so the record says whether all is in the bucket.
            if record.exists() and (isinstance(error, BucketError) or not run.manifest().decisions):
                raise self._kept(run, error) from None
            raise
        finally:
            if hold := self._holds.pop(run.id, None):
                hold.stop()

    def _take(self, run: Run, record: Path) -> None:
        copy, bucket, has_key = self._copy, self._writable(), bool(check_signing_key())
        if entry := copy.history.sealed.get(run.id):
            if record.exists() and hash_if_readable(run.manifest_path) != entry.sha256:
                raise Replaced(run, "was finished by another machine")
            return
        if not record.exists():
            copy.fetch_run(run)
            if seen := copy.states.get(run.id):
                wait_for_silence(bucket, run, seen)
            etag = seen.etag if seen else None
            if parent := run.manifest().parent:  # a Dask worker may read it
                copy.fetch_run(Run(run.path.with_name(parent)))
            with copy.locked():
                Record(token=secrets.token_hex(8), etag=etag, is_signed=has_key).save(record)
        elif run.manifest().seal and Record.model_validate_json(record.read_bytes()).is_signed and not has_key:
            fix = f"Set {KEY_VARIABLE} as it was for the run, and give any command this store."
            raise StoreError("waits to join the chain, and is to be signed", file=run.path, fix=fix)
        hold = self._holds[run.id] = Hold(bucket, run, record)
        hold.start(may_send=run.manifest().status is not RunStatus.FINISHED)

    def _release(self, run: Run, record: Path, *, is_whole: bool) -> None:
        if hold := self._holds.get(run.id):
            hold.stop()
            hold.publish(at_work=False)
            assert hold.seen
            self._copy.states[run.id] = hold.seen
        # A run that was decided is still owed its place in the chain and the warehouse, and its report.
        if is_whole or not run.manifest().decisions:
            with self._copy.locked():
                record.unlink(missing_ok=True)

    def _kept(self, run: Run, error: StoreError) -> StoreError:
        decision = run.manifest().decision
        state = f"came out {decision}, but is not published" if decision else "was stopped, and is not all published"
        return BucketError(
            f"{error.problem}. The run {run.id} {state}. Its evidence is kept in {run.path}",
            file=str(self.address),
            fix=f"Keep that folder. The next command publishes it, such as `redledger runs --store {self.address}`.",
        )

    def _set_aside(self, run: Run, record: Path, error: Replaced) -> StoreError:
        """What a replaced writer saw can no longer join the run, and is not thrown away either."""
        if not record.exists():
            return error
        place = _made(self._store.path / SET_ASIDE) / f"{run.id}-{secrets.token_hex(2)}"
        with self._copy.locked():
            run.path.rename(place)
            record.unlink()
        with suppress(BucketError):  # what it uploaded in vain holds text, which no later step would delete
            if not self._copy.bucket.etag(unfinished.state_name(run.id)):
                self._drop_unfinished(run)
        problem = f"{error.problem}. What this machine had of it is in {place}, with any replies that were never judged"
        return StoreError(problem, fix=error.fix)
