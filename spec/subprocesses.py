"""What redledger's own subprocesses are told of the user's environment."""

import os

_NEEDED_BY_PYTHON = (
    "PATH HOME USERPROFILE SYSTEMROOT TMPDIR TEMP TMP LD_LIBRARY_PATH DYLD_LIBRARY_PATH PYTHONPATH PYTHONHOME "
    "PYTHONUSERBASE PYTHONNOUSERSITE PYTHONDONTWRITEBYTECODE PYTHONPYCACHEPREFIX"
)


def inherited_variables(*others: str) -> dict[str, str]:
    """Only those that are listed, so that no secret of the user's is there to be logged or sent."""
    return {name: os.environ[name] for name in (*_NEEDED_BY_PYTHON.split(), *others) if name in os.environ}
