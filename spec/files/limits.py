"""Limits on what a file may hold, set well above real use and checked before the costly work."""

import stat
import zipfile
import zlib
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.hashing import file_hash

MIB = 2**20
MAX_FILE_BYTES = 2048 * MIB
MAX_NESTING = 100
# Aliases may add this many values, and a further multiple of the values that the file spells out.
ALIAS_VALUES = 1_000_000
ALIAS_RATIO = 100
# They may also add this much text, and a further multiple of the file's length.
ALIAS_CHARACTERS = 32 * MIB
ALIAS_CHARACTER_RATIO = 200
MAX_ALIAS_CHARACTERS = 256 * MIB
MAX_ARCHIVE_BYTES = 8192 * MIB
MAX_ARCHIVE_MEMBERS = 2_000_000
# An archive may unpack to this many bytes, and a further multiple of its own size.
ARCHIVE_BYTES = 64 * MIB
ARCHIVE_RATIO = 200
# A sheet's rows, counted up to their last cell, may span this many cells, and so many more for each row.
SHEET_CELLS = 5_000_000
SHEET_CELLS_PER_ROW = 500

DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


def checked_size(path: Path) -> int:
    """The size in bytes of an ordinary file that is within the limit."""
    try:
        status = path.stat()
    except FileNotFoundError:
        raise InputError("there is no such file", file=path, fix="Check the path and its spelling.") from None
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or device"
        raise InputError(f"this is {kind}, not a file", file=path, fix="Give the path of a file.")
    if status.st_size > MAX_FILE_BYTES:
        raise InputError(
            f"the file is too large: {status.st_size // MIB:,} MiB, and the limit is {MAX_FILE_BYTES // MIB:,} MiB",
            file=path,
            fix="Split it into several files.",
        )
    return status.st_size


def checked_hash(path: Path) -> str:
    """The SHA-256 of an ordinary file that is within the limit."""
    checked_size(path)
    try:
        return file_hash(path)
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: Path, error: Exception) -> InputError:
    """The error for a file that the operating system will not open."""
    reason = getattr(error, "strerror", None) or error
    return InputError(f"the file cannot be read ({reason})", file=path, fix="Check the path and its permissions.")


def open_archive(path: Path) -> zipfile.ZipFile:
    """An open zip archive whose members unpack to a size within the limits. The caller closes it.

    The declared sizes are enough to go by, since `zipfile` returns no more than a member declares.
    """
    size = checked_size(path)
    try:
        archive = zipfile.ZipFile(path)
    except PermissionError as error:
        raise unreadable(path, error) from None
    except DAMAGED_ARCHIVE:
        raise InputError(
            f"the file is damaged, password-protected or not really a {path.suffix or 'zip'} file",
            file=path,
            fix="Save or export it again, without a password.",
        ) from None
    members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    allowed = min(MAX_ARCHIVE_BYTES, ARCHIVE_BYTES + ARCHIVE_RATIO * size)
    fix = "Split the data into several files."
    if len(members) > MAX_ARCHIVE_MEMBERS:
        problem = f"the archive has {len(members):,} members, and the limit is {MAX_ARCHIVE_MEMBERS:,}"
    elif unpacked > allowed:
        problem = (
            f"the archive unpacks to {unpacked // MIB:,} MiB, and the limit for its size is {allowed // MIB:,} MiB"
        )
    elif any(member.flag_bits & 1 for member in members):
        problem, fix = "the archive is password-protected", "Save it without a password."
    else:
        return archive
    archive.close()
    raise InputError(problem, file=path, fix=fix)
