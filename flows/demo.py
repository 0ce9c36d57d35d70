"""The sample application, served for as long as a flow needs it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from redledger.demo import evaluation, server
from redledger.tasks import garak


@contextmanager
def sample_application(*, repaired: bool) -> Iterator[Path]:
    """The evaluation file of a running sample application. It names garak's probes if garak is installed."""
    with (
        tempfile.TemporaryDirectory(prefix="redledger-demo-", ignore_cleanup_errors=True) as folder,
        server.serve(Path(folder), repaired=repaired) as application,
    ):
        os.environ[evaluation.TOKEN_VARIABLE] = application.token
        try:
            yield evaluation.write(Path(folder), application, garak=garak.is_installed())
        finally:
            del os.environ[evaluation.TOKEN_VARIABLE]
