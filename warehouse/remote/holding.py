"""This machine's hold on an unfinished run: it publishes the run as it goes, until another machine takes it."""

import threading
import time
from pathlib import Path

from pydantic import BaseModel

from redledger.spec.errors import StoreError
from redledger.warehouse import claims
from redledger.warehouse.remote.bucket import Bucket
from redledger.warehouse.remote.unfinished import Seen, State, Uploader, read_state, state_name
from redledger.warehouse.store import Run, replacing

HEARTBEAT_S = 5
SILENCE_S = 20
"""A holder that has published nothing for this long is taken to be gone. If it is not, it is stopped."""
_TRIES = 5


class Replaced(StoreError):
    """Another machine has the run."""

    def __init__(self, run: Run, problem: str = "was taken over by another machine") -> None:
        super().__init__(f"the run {run.id} {problem}", fix="Go by its result there, which `redledger runs` shows.")


class Record(BaseModel, frozen=True):
    """Kept on disk for as long as this machine may have something of the run that the bucket lacks."""

    token: str
    etag: str | None
    """Of a state that the local files descend from."""
    is_signed: bool

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            scratch.write_text(self.model_dump_json())


def wait_for_silence(bucket: Bucket, run: Run, seen: Seen) -> None:
    """Returns once the run's last holder has let go or is gone. Raises Replaced if it shows a sign of life."""
    began = time.monotonic()
    while (now := read_state(bucket, run.id)) and now.etag == seen.etag:
        if not now.state.at_work or max(now.age_s, time.monotonic() - began) >= SILENCE_S:
            return
        time.sleep(1)
    raise Replaced(run, "is being run on another machine")


class Hold:
    def __init__(self, bucket: Bucket, run: Run, path: Path) -> None:
        """`path` holds the record. Raises Replaced if another machine has written since."""
        self._bucket, self._run, self._path = bucket, run, path
        self._record = Record.model_validate_json(path.read_bytes())
        self._etag = self._record.etag
        self.seen = self._require_ours()
        self._uploader = Uploader(bucket, run, self.seen.state.files if self.seen else {})
        self._mutex, self._ended = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_publishing, name="redledger-publisher", daemon=True)

    def start(self, *, may_send: bool) -> None:
        """Publishes the run as it is, and from then on every few seconds and for each claim."""
        # The journals here hold all that this machine sent. Another machine's claims stay, to be counted as lost.
        for claim in claims.folder(self._run).glob(f"{self._record.token}.*"):
            claim.unlink()
        if may_send:
            with replacing(claims.holder_path(self._run)) as scratch:
                scratch.write_text(self._record.token)
        self.publish()
        self._record.model_copy(update={"etag": self._etag}).save(self._path)
        self._thread.start()

    def stop(self) -> None:
        self._ended.set()
        if self._thread.is_alive():
            self._thread.join()

    def publish(self, *, at_work: bool = True) -> State:
        with self._mutex:
            state = State(holder=self._record.token, at_work=at_work, files=self._uploader.upload())
            for _ in range(_TRIES):
                if etag := self._bucket.put_if(state_name(self._run.id), state.model_dump_json().encode(), self._etag):
                    self._etag, self.seen = etag, Seen(state, etag)
                    return state
                self._require_ours()  # a write of ours may have arrived though its reply did not
            raise Replaced(self._run)

    def _require_ours(self) -> Seen | None:
        seen = read_state(self._bucket, self._run.id)
        if seen and seen.state.holder == self._record.token:
            self._etag = seen.etag
        elif (seen.etag if seen else None) != self._etag:
            raise Replaced(self._run)
        return seen

    def _keep_publishing(self) -> None:
        last, mine = time.monotonic(), f"{self._record.token}.*{claims.CLAIM}"
        while not self._ended.wait(claims.POLL_S):
            asked = [each for each in claims.folder(self._run).glob(mine) if not claims.answer_path(each).exists()]
            if not asked and time.monotonic() - last < HEARTBEAT_S:
                continue
            answer = ""
            try:
                self.publish()
            except Exception as error:  # a sender must not wait for ever, and the end of the hold meets it again
                answer = error.problem if isinstance(error, StoreError) else type(error).__name__
            last = time.monotonic()
            for claim in asked:
                claims.answer(claim, answer)
