"""What compressed data holds, wherever it stands among other bytes, and within a limit on its size."""

import binascii
import bz2
import lzma
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

MOST_BYTES = 4 * 2**20
_MOST_DEPTH, _MOST_MEMBERS, _CHUNK_BYTES, _XZ_MEMORY = 4, 5000, 1024, 2**27
_START = re.compile(
    rb"(?P<zip>PK\x03\x04[\x00-\x3f][\x00-\x14].{24})|(?P<gzip>\x1f\x8b\x08[\x00-\x1f])|(?P<bzip2>BZh[1-9]1AY&SY)"
    rb"|(?P<xz>\xfd7zXZ\x00)|(?P<zlib>\A\x78[\x01\x5e\x9c\xda])"
    rb"|(?P<other>7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|(?:\A|(?<=\r\n\r\n))(?:\x28\xb5\x2f\xfd|\x04\x22\x4d\x18))",
    re.DOTALL,
)
_DIGIT = "[A-Za-z0-9+/_-]"
_MARKS = ("H4sI", "UEsDB", "QlpoO", "/Td6WF", "_Td6WF", "N3q8ryc", "UmFyIRo", "KLUv", "eJ", "eN")
"""How each kind of archive begins in base64."""
_BASE64 = re.compile(
    rf"(?<![A-Za-z0-9+])(?:{'|'.join(_MARKS)})(?={_DIGIT}{{16}})"
    rf"(?:{_DIGIT}{{56,76}}+\r?\n(?!H4sI|UEsDB))*+{_DIGIT}*+"
)
_BYTE_ARRAY = re.compile(r"\[\s*+(\d{1,3}(?:,\s*+\d{1,3}){3,}+)\s*+\]")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


@dataclass(slots=True)
class Unpacked:
    room: int = MOST_BYTES
    members: list[bytes] = field(default_factory=list)
    unread: str | None = None
    """Why some of it could not be read. Data that only stops short has been read for all that it holds."""
    _opened: int = 0

    def add(self, data: bytes, depth: int = 0) -> None:
        at = 0
        while found := _START.search(data, at):
            at, kind = found.end(), found.lastgroup
            self._opened += 1
            if self.room < 0 or depth == _MOST_DEPTH or self._opened > _MOST_MEMBERS:
                self.unread = self.unread or "it holds too many archives"
                return
            if kind == "other":
                self.unread = "it is not gzip, zip, bzip2 or xz"
            elif kind == "zip":
                flags, method, name, extra = struct.unpack_from("<6xHH16xHH", data, found.start())
                if flags & 1 or method not in (0, 8):
                    self.unread = "it is encrypted, or compressed in an unusual way"
                elif method:  # a stored member is in the data as it is
                    at = self._inflate(zlib.decompressobj(-zlib.MAX_WBITS), data, at + name + extra, depth, True)
            else:
                # So short a mark may stand in an image by chance.
                is_sure = kind != "zlib" and (not found.start() or data.endswith(b"\r\n\r\n", 0, found.start()))
                at = max(at, self._inflate(_decompressor(kind), data, found.start(), depth, is_sure))

    def _inflate(self, stream: Any, data: bytes, at: int, depth: int, is_sure: bool) -> int:
        """Adds the member that begins at this place. Returns where to look for the next."""
        plain, start = bytearray(), at
        try:
            while at < len(data) and not stream.eof and len(plain) <= self.room:
                plain += stream.decompress(data[at : at + _CHUNK_BYTES], self.room + 1 - len(plain))
                at += _CHUNK_BYTES
            at = min(at, len(data)) - len(stream.unused_data)
        except (zlib.error, lzma.LZMAError, OSError):
            self.unread, at = "it is damaged" if is_sure else self.unread, start
        self.room -= len(plain)
        if self.room < 0:
            self.unread = "it unpacks to more than can be searched"
        if plain:
            self.members.append(member := bytes(plain))
            self.add(member, depth + 1)
        return at

    @property
    def text(self) -> str:
        return "\n".join(member.decode(errors="replace") for member in self.members)


def _decompressor(kind: str | None) -> Any:
    if kind == "xz":
        return lzma.LZMADecompressor(memlimit=_XZ_MEMORY)
    return bz2.BZ2Decompressor() if kind == "bzip2" else zlib.decompressobj(32 + zlib.MAX_WBITS)


def unpacked(data: bytes, most: int = MOST_BYTES) -> Unpacked:
    """The members of each archive in a file or a request's body, and of the archives within those."""
    found = Unpacked(most)
    found.add(data)
    return found


def embedded(text: str) -> Unpacked:
    """The same for archives that a text holds as base64, with its arrays of bytes, whether or not they are archives."""
    found = Unpacked()
    for run in _BASE64.findall(text) if any(mark in text for mark in _MARKS) else ():
        digits = run.encode().translate(_URL_SAFE, b"\r\n")
        found.add(binascii.a2b_base64(digits + b"A" * (len(digits) % 4 == 1) + b"=="))
    for data in _byte_arrays(text):
        found.members.append(data)
        found.add(data)
    return found


def _byte_arrays(text: str) -> Iterator[bytes]:
    for listed in _BYTE_ARRAY.findall(text) if "[" in text else ():
        if max(numbers := list(map(int, listed.split(",")))) < 256:
            yield bytes(numbers)
