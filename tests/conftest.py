import os
import signal

import pytest


@pytest.fixture(autouse=True, scope="session")
def isolated_settings(tmp_path_factory):
    """No test sees the developer's Prefect server, signing key or proxy."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("PREFECT_") or name == "REDLEDGER_SIGNING_KEY" or name.upper().endswith("_PROXY"):
                patch.delenv(name)
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        yield


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
