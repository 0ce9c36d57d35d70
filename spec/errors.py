"""The exceptions that redledger raises on purpose."""

from pathlib import Path


class RedledgerError(Exception):
    """A problem that is explained to the user in words, with no traceback."""


class InputError(RedledgerError):
    """Bad input: says what is wrong, where, and how to fix it."""

    def __init__(
        self, problem: str, *, file: Path | str | None = None, place: str | None = None, fix: str | None = None
    ) -> None:
        self.problem, self.file, self.place, self.fix = problem, file, place, fix
        where = ", ".join(str(part) for part in (file, place) if part)
        super().__init__((f"{where}: {problem}" if where else problem) + (f"\n  Fix: {fix}" if fix else ""))


class StoreError(InputError):
    """The evidence store cannot be read or written as asked."""
