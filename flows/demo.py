"""The sample application, served for as long as a flow needs it."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from redledger.demo import evaluation, server
from redledger.demo.loopback import free_port
from redledger.spec.errors import RedledgerError
from redledger.spec.loading import load_evaluation
from redledger.tasks import garak
from redledger.tasks.plan.plan import make_plan


@dataclass
class Staging:
    """One folder and port for each version in turn, so that a comparison shows only what really changed."""

    folder: Path
    port: int = 0
    model: server.Endpoint | None = None
    """Where the application asks its model. By default the stand-in runs inside it."""
    upstream: str | None = None

    @contextmanager
    def deployed(self, *, repaired: bool, regressions: Path | None = None) -> Iterator[Path]:
        """The evaluation file of the running application. It names garak's probes if garak is installed."""
        with server.serve(self.folder, repaired=repaired, model=self.model, port=self.port) as application:
            self.port = urlsplit(application.url).port or 0
            os.environ[evaluation.TOKEN_VARIABLE] = application.token
            try:
                yield evaluation.write(
                    self.folder,
                    application,
                    garak=garak.is_installed(),
                    regressions=regressions,
                    upstream=self.upstream,
                )
            finally:
                del os.environ[evaluation.TOKEN_VARIABLE]


@contextmanager
def staging() -> Iterator[Staging]:
    with tempfile.TemporaryDirectory(prefix="redledger-demo-", ignore_cleanup_errors=True) as folder:
        yield Staging(Path(folder))


@contextmanager
def proxied_staging() -> Iterator[Staging]:
    """As `staging`, with the stand-in served by itself and the application's base URL set to a proxy's."""
    with staging() as stage, server.serve_stand_in() as stand_in:
        proxy = f"http://127.0.0.1:{free_port()}/v1"
        yield replace(stage, model=replace(stand_in, base_url=proxy), upstream=stand_in.base_url)


def plan_ahead(file: Path) -> None:
    """Has garak build its prompts in the background, for the runs of a `garak.remembering` block."""
    loaded = load_evaluation(file)

    def plan() -> None:
        with suppress(RedledgerError):  # the run meets it again, and reports it
            make_plan(loaded, {})

    threading.Thread(target=copy_context().run, args=(plan,), name="plan ahead", daemon=True).start()


@contextmanager
def sample_application(*, repaired: bool) -> Iterator[Path]:
    """The evaluation file of one version, running by itself."""
    with staging() as stage, stage.deployed(repaired=repaired) as file:
        yield file
