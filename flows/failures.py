"""An exception in words that may leave the process, for Prefect's server or a Dask scheduler."""

import traceback

from redledger.spec.errors import RedledgerError


def in_safe_words(error: BaseException) -> str:
    """Our own messages hold no secret. Any other could quote a request, so only its type and frames are given."""
    if isinstance(error, RedledgerError):
        return str(error)
    cause = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"redledger failed with {type(error).__name__}{cause}. Its message is withheld.\n{frames}"
