"""The folder that stands for a bucket on this machine, and how it learns what the bucket holds."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from redledger.spec.errors import StoreError
from redledger.warehouse.integrity import chain
from redledger.warehouse.integrity.files import MANIFEST, PRUNING, UNCHAINED, hash_if_readable
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.sign_offs import FOLDER as SIGN_OFFS
from redledger.warehouse.remote import unfinished
from redledger.warehouse.remote.bucket import Bucket, BucketError, in_parallel
from redledger.warehouse.remote.unfinished import Seen
from redledger.warehouse.remote.versions import Versions
from redledger.warehouse.store import Run, Store

SYNC = ".sync"
"""The folder of what a working copy knows about itself."""
INCOMING = "incoming"


class WorkingCopy:
    """Any number of processes may share one. What it holds of a run that this machine has yet to publish is left be."""

    def __init__(self, store: Store, bucket: Bucket) -> None:
        self.store, self.bucket = store, bucket
        self.versions = Versions(store.path, store.path / SYNC / "versions.sqlite")
        self.history = History([], {}, {}, {})
        self.states: dict[str, Seen] = {}
        self.incoming: dict[str, str] = {}
        """For each file that an entry of the chain needs and that may not be in its place, the object that holds it."""
        self._listed: set[str] = set()
        self._fetched: set[str] = set()
        self._lock = FileLock(store.path / SYNC / "lock")

    def record_path(self, run_id: str) -> Path:
        return self.store.path / SYNC / "held" / run_id

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except OSError as error:
            problem = f"cannot hold a copy of {self.bucket.address} ({error})"
            raise StoreError(problem, file=self.store.path, fix="Free some space, or make it writable.") from None

    def refresh(self) -> None:
        """Fetches what is new of the chain, the sign-offs and the manifests.

        A run is unfinished, then in the chain, and then no longer unfinished. Asking in that order misses none.
        """
        with self.locked():
            ids = [name.partition("/")[2] for name in self.bucket.list(unfinished.FOLDER, shallow=True)]
            states = in_parallel(lambda run_id: unfinished.read_state(self.bucket, run_id), ids)
            self.states = {run_id: seen for run_id, seen in zip(ids, states, strict=True) if seen}
            self._refresh_chain()
            self._refresh_runs()
            self._fetched = set()

    def _refresh_chain(self) -> None:
        known = chain.links(self.store)
        listed = {
            name: etag
            for name, etag in self.bucket.list("chain", shallow=True).items()
            if name.endswith((".json", ".sig")) and etag
        }
        self._require_entries(known, listed)
        self.pull(listed)
        self.history = History.read(self.store)
        hashes = {each for link in self.history.links if link.entry for each in (link.hash, link.entry.sha256)}
        waiting = (name.split("/", 2) for name in self.bucket.list(INCOMING) if name.count("/") > 1)
        self.incoming = {
            name: f"{INCOMING}/{sha256}/{name}"
            for _, sha256, name in waiting
            if sha256 in hashes and self._may_come_in(name)
        }
        self.pull(self.bucket.list(SIGN_OFFS))
        # An object that has left `incoming` since it was listed, or left before, is in its place.
        for link in self.history.links:
            if link.entry and link.entry.public_key and not link.signature_path.exists():
                self._download_first(self.name_of(link.signature_path))
        for name in self.incoming:
            if name.startswith(f"{SIGN_OFFS}/") and not (self.store.path / name).with_suffix(".json").exists():
                self._download_first(name, name.removesuffix(".pending") + ".json")

    def _may_come_in(self, name: str) -> bool:
        """Nothing that would stand in for an entry, or for a sealed file."""
        parts = name.split("/")
        if parts[0] == "runs":
            return len(parts) > 3 and parts[1] in self.history.pruned and parts[2] == PRUNING
        return (parts[0], Path(name).suffix) in (("chain", ".sig"), (SIGN_OFFS, ".pending"))

    def _download_first(self, name: str, later: str | None = None) -> None:
        if not (name in self.incoming and self.bucket.download(self.incoming[name], self.store.path / name)):
            self.bucket.download(later or name, self.store.path / (later or name))

    def _require_entries(self, known: list[chain.Link], listed: Mapping[str, str]) -> None:
        """Nothing is added to a chain that has lost what this machine saw of it, and that proof is kept."""
        current = self.versions.known(listed)
        for link in known:
            if (name := self.name_of(link.path)) in listed and current.get(name) == listed[name]:
                continue
            if not (found := self.bucket.read(name)) or found.content != link.content:
                raise StoreError(
                    f"no longer holds {name} as this machine saw it",
                    file=str(self.bucket.address),
                    fix=f"Run `redledger verify --head {known[-1].hash}`. "
                    f"If the store was replaced on purpose, delete {self.store.path}.",
                )

    def _refresh_runs(self) -> None:
        self._listed = {name[5:] for name in self.bucket.list("runs", shallow=True)}
        in_bucket = self._listed | self.states.keys()
        runs = [Run(self.store.path / "runs" / run_id) for run_id in sorted(in_bucket)]
        runs = [run for run in runs if not self.record_path(run.id).exists()]
        known = self.versions.known([self.name_of(run.manifest_path) for run in runs])

        def refresh(run: Run) -> tuple[str, str | None]:
            name, entry = self.name_of(run.manifest_path), self.history.sealed.get(run.id)
            if entry:
                (run.path / UNCHAINED).unlink(missing_ok=True)
                if hash_if_readable(run.manifest_path) == entry.sha256:
                    return name, known.get(name)
            elif seen := self.states.get(run.id):
                if known.get(name) != seen.etag:
                    return name, self._fetch_manifest(run, seen)
                return name, seen.etag
            return name, self.bucket.download(name, run.manifest_path)

        self.versions.note(dict(in_parallel(refresh, runs)))
        for run_id in {name.split("/")[1] for name in self.incoming if name.startswith("runs/")}:
            (self.store.path / "runs" / run_id / PRUNING).mkdir(parents=True, exist_ok=True)
        # One that came from the bucket and has left it. One that never came from it is about to be published.
        gone = [run for run in self.store.runs() if run.id not in in_bucket and not self.record_path(run.id).exists()]
        for name in self.versions.known([self.name_of(run.manifest_path) for run in gone]):
            (self.store.path / name).unlink()

    def _fetch_manifest(self, run: Run, seen: Seen) -> str | None:
        """One damaged run must not stop every command, and nor must one that has been sealed since it was `seen`."""
        try:
            for file in (UNCHAINED, MANIFEST):
                if file in seen.state.files:
                    unfinished.fetch_file(self.bucket, run, file, seen.state.files[file])
        except BucketError:
            raise
        except StoreError:
            if unfinished.read_state(self.bucket, run.id):
                self.bucket.pass_over(unfinished.state_name(run.id), "names a manifest that is missing or has changed")
            return None
        return seen.etag

    def fetch_run(self, run: Run, folder: str = "") -> None:
        """Makes the run's folder, or one folder of it, what the bucket holds."""
        name = self.name_of(run.path / folder)
        if {name, self.name_of(run.path)} & self._fetched or self.record_path(run.id).exists():
            return
        with self.locked():
            if self.record_path(run.id).exists():
                return
            seen = self.states.get(run.id)
            if seen and run.id not in self.history.sealed:
                files = [file for file in seen.state.files if not folder or file.startswith(f"{folder}/")]
                in_parallel(lambda file: unfinished.fetch_file(self.bucket, run, file, seen.state.files[file]), files)
                self._keep_only(run.path / folder, (run.path / file for file in files))
            elif run.id in self._listed or run.id in self.history.sealed:
                listed = {each: etag for each, etag in self.bucket.list(name).items() if not each.endswith("/run.lock")}
                self.pull(listed)
                staged = [each for each in self.incoming if each.startswith(f"{name}/")]
                in_parallel(self._download_first, staged)
                self._keep_only(run.path / folder, (self.store.path / each for each in (*listed, *staged)))
            self._fetched.add(name)

    def _keep_only(self, root: Path, files: Iterable[Path]) -> None:
        kept = set(files)
        for path in [Path(folder, name) for folder, _, names in os.walk(root) for name in names]:
            if path not in kept and not unfinished.is_only_here(path):
                path.unlink(missing_ok=True)

    def fetch_object(self, path: Path, *, again: bool = False) -> str | None:
        """Makes the file what the bucket holds. With `again`, asks even if it has since the last refresh.

        Returns its ETag, if it asked and there is one.
        """
        name = self.name_of(path)
        if name in self._fetched and not again:
            return None
        with self.file_lock(path), self.locked():
            if (etag := self.bucket.etag(name)) and self.versions.known([name]).get(name) != etag:
                self.versions.note({name: (etag := self.bucket.download(name, path))})
            if not etag:
                path.unlink(missing_ok=True)
            self._fetched.add(name)
            return etag

    def file_lock(self, path: Path) -> FileLock:
        """Held from the fetching of a shared file until its publishing, so that no other process here replaces it."""
        return FileLock(self.store.path / SYNC / f"{path.suffix[1:] or 'other'}.lock", is_singleton=True)

    def pull(self, listed: Mapping[str, str]) -> None:
        """Downloads those of these objects that are not here as listed."""
        known = self.versions.known(listed)
        names = [name for name, etag in listed.items() if known.get(name) != etag]
        etags = in_parallel(lambda name: self.bucket.download(name, self.store.path / name), names)
        self.versions.note(dict(zip(names, etags, strict=True)))

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.store.path).as_posix()
